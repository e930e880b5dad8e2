// What a run of several bodies reports, and whether it is true.

#include <fmt/format.h>

#include <Eigen/Cholesky>

#include "src/diagnostics/merge_notes.h"
#include "src/fclib/fclib.h"
#include "tests/support/program.h"

namespace slipstick::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Not;

/// Two plates of unequal meshes, which meet at a few hundred points. There is no obstacle.
const std::string two_plates = R"toml(
  time = { step = 0.01, duration = 0.02 }
  contact.friction = 0.4
  solids.lower = { box = { size = [0.1, 0.02, 0.1], cells = [7, 1, 7] }, translate = [0, -0.01, 0], material = { young = 1e6, poisson = 0.3, density = 1000 } }
  solids.upper = { box = { size = [0.09, 0.02, 0.09], cells = [5, 1, 5] }, translate = [0, 0.01, 0], velocity = [0.2, 0, 0], material = { young = 1e6, poisson = 0.3, density = 1000 } }
  pins.bed = { body = "lower", where = "y < -0.019" }
)toml";

TEST_F(Program, ASceneWithoutObstaclesWritesItsContactsAndWarnsOfNothing) {
  folder.write("s.toml", two_plates);
  EXPECT_EQ(json_of("slipstick run s.toml -o out")["warnings"].size(), 0U);
  EXPECT_THAT(folder.read("out/frames.pvd"),
              AllOf(HasSubstr("contacts_000002.vtu"), Not(HasSubstr("obstacles"))));
}

TEST_F(Program, EnergyFromAnOverlapAtTheStartIsBlamedOnIt) {
  folder.write("s.toml", R"toml(
    world.gravity = [0, 0, 0]
    time = { step = 0.0001, duration = 0.003 }
    solids.lower = { box = { size = [0.1, 0.1, 0.1], cells = [1, 1, 1] }, material = { young = 1e6, poisson = 0.3, density = 1000 } }
    solids.upper = { box = { size = [0.08, 0.08, 0.08], cells = [1, 1, 1] }, translate = [0, 0.0895, 0], material = { young = 1e6, poisson = 0.3, density = 1000 } }
  )toml");
  ASSERT_EQ(shell("slipstick run s.toml -o out"), 0);
  EXPECT_THAT(err, AllOf(HasSubstr("gained"), HasSubstr("'lower' starts 0.0005 m inside 'upper'")));
}

TEST_F(Program, ElementsThatInvertForAMomentAreWarnedOf) {
  folder.write("s.toml", R"toml(
    world.gravity = [0, 0, 0]
    time = { step = 0.01, duration = 0.1, integrator = "static" }
    solids.cube = { box = { size = [1, 1, 1], cells = [1, 1, 1] }, material = { model = "corotated", young = 1e4, poisson = 0, density = 1000 } }
    pins.base = { body = "cube", where = "y < 0 || z < 0 || x < 0" }
    pins.tip = { body = "cube", where = "y > 0 && z > 0 && x > 0", motion.translate = [0, "-1.2 * sin(pi * t / 0.1)", 0] }
    contact.self = false
  )toml");
  ASSERT_EQ(shell("slipstick run s.toml -o out"), 0) << err;
  EXPECT_THAT(err, HasSubstr("inside out"));

  // This law's mirror image holds no energy.
  folder.write("mirror.toml", R"toml(
    world.gravity = [0, 0, 0]
    time = { step = 0.01, duration = 0.1, integrator = "static" }
    solids.cube = { box = { size = [1, 1, 1], cells = [1, 1, 1] }, material = { model = "stvk", young = 1e4, poisson = 0, density = 1000 } }
    pins.base = { body = "cube", where = "y < 0" }
    pins.top = { body = "cube", where = "y > 0", motion.translate = [0, "-2 * exp(-((t - 0.03) / 0.002)^2)", 0] }
    contact.self = false
  )toml");
  ASSERT_EQ(shell("slipstick run mirror.toml -o mirror"), 0) << err;
  EXPECT_THAT(err, HasSubstr("inside out"));
}

TEST_F(Program, OnlyTheImpactsOfSolidsAreCalledCoarse) {
  folder.write("s.toml", R"toml(
    parameters = { bar = 0, ball = 0 }
    world.gravity = [0, 0, 0]
    time = { step = 0.001, duration = 0.03, integrator = "newmark" }
    obstacles.floor.plane = {}
    rigids.ball = { sphere.radius = 0.01, mass = 0.04, translate = [1, 0.0103, 0], velocity = [0, "ball", 0] }
    [solids.bar]
    box = { size = [0.02, 0.1, 0.02], cells = [1, 4, 1] }
    translate = [0, 0.0503, 0]
    velocity = [0, "bar", 0]
    material = { young = 1e10, poisson = 0, density = 1000 }
  )toml");
  // Each has half of the energy, and loses it all.
  ASSERT_EQ(shell("slipstick run s.toml -o out --set bar=-0.1 --set ball=-0.1"), 0) << err;
  EXPECT_THAT(err, HasSubstr("impacts took 50%"));
  ASSERT_EQ(shell("slipstick run s.toml -o out --set ball=-0.1"), 0) << err;
  EXPECT_THAT(err, ::testing::Not(HasSubstr("impacts took")));
}

TEST_F(Program, SolveTakesManyRedundantContactsInTheSparseForm) {
  folder.write("s.toml", two_plates);
  ASSERT_EQ(shell("slipstick run s.toml -o out --export-problem 0.02"), 0) << err;
  const auto answer = json_of("slipstick solve out/problem.hdf5 --method newton");
  EXPECT_GT(answer["contacts"], 150);
  EXPECT_EQ(answer["converged"], true);
  // The local form judges it apart from the solver.
  Notes notes;
  const LocalProblem local = read_fclib(folder / "out/problem.hdf5", notes);
  const std::vector<double> reactions = answer["reactions"];
  EXPECT_LT(local.natural_map(Vector::Map(reactions.data(), std::ssize(reactions))),
            2e-8 * local.free_velocity.norm());
}

TEST_F(Program, AColumnPastItsBucklingLoadExportsAPositiveMatrix) {
  // Euler's strain for this column is below 1%, and the platen imposes 3%.
  folder.write("s.toml", R"toml(
    world.gravity = [0, 0, 0]
    time = { step = 1, duration = 1 }
    solids.column = { box = { size = [0.01, 0.4, 0.01], cells = [1, 30, 1] }, translate = [0, 0.2, 0], material = { young = 1e7, poisson = 0, density = 1000 } }
    pins.foot = { body = "column", where = "y < 1e-9" }
    obstacles.platen = { plane.normal = [0, -1, 0], translate = [0, 0.4, 0], motion.translate = [0, "-0.012 * t", 0] }
  )toml");
  ASSERT_EQ(shell("slipstick run s.toml -o out --export-problem 1"), 0) << err;
  Notes notes;
  EXPECT_EQ(Matrix(read_global_fclib(folder / "out/problem.hdf5", notes)->mass).llt().info(), Eigen::Success);
}

TEST_F(Program, AWarningOfPenetrationNamesThePinThatForcesIt) {
  const auto summary = json_of(
      "slipstick run incline --set time.duration=0.05 --set angle=0 "
      "--set \"pins.ram={ body = 'block', where = 'y < 9', motion.translate = [0, '-0.02 * t', 0] }\"");
  EXPECT_THAT(summary["warnings"].dump(),
              AllOf(HasSubstr("went 0.001 m"), HasSubstr("the pin 'ram'"), Not(HasSubstr("converge"))));
}

TEST_F(Program, AFaceThatStartsInsideAShapeIsReported) {
  folder.write("s.toml", R"toml(
    time.duration = 0.02
    solids.slab = { box = { size = [0.1, 0.05, 0.1], cells = [1, 1, 1] }, translate = [0, 0.024, 0], material = { young = 1e7, poisson = 0.3, density = 1000 } }
    obstacles.knob = { sphere.radius = 0.01, translate = [0.02, -0.01, 0] }
  )toml");
  EXPECT_THAT(json_of("slipstick run s.toml -o out")["warnings"].dump(),
              AllOf(HasSubstr("into 'knob'"), HasSubstr("already inside")));
}

TEST_F(Program, CheckCountsSegmentsAndPointsAndTellsOfLinesBesideFaces) {
  const std::string wires = "v 0 -1 0\nv 1 -1 0\nv 0 -1 1\nl 1 2\n";
  const std::string check = "slipstick check incline --set \"obstacles.wire.mesh='w.obj'\"";
  folder.write("w.obj", wires);
  ASSERT_EQ(shell(check), 0) << err;
  EXPECT_THAT(out, HasSubstr("1 segments and 1 points"));
  folder.write("w.obj", wires + "f 1 2 3\n");
  ASSERT_EQ(shell(check), 0) << err;
  EXPECT_THAT(err, HasSubstr("its 1 lines make no contact"));
}

TEST(Warnings, ThatDifferOnlyInANameAreMerged) {
  EXPECT_THAT(
      merge_similar(
          {"'a' is soft", "it rains", "'b' is soft", "it rains", "'a' weighs 2 kg", "'b' weighs 3 kg"}),
      ElementsAre("'a' is soft. The same holds for 'b'", "it rains", "'a' weighs 2 kg", "'b' weighs 3 kg"));
  Notes many;
  for (int k = 0; k < 6; ++k) many.push_back(fmt::format("'c{}' weighs {} kg", k, k));
  EXPECT_THAT(merge_similar(many),
              ElementsAre(AllOf(HasSubstr("'c0' weighs 0 kg"), HasSubstr("'c3' and 2 more"))));
}

}  // namespace
}  // namespace slipstick::testing
