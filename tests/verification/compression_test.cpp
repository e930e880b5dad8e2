// Cloth between rigid jaws, against Hooke's and Coulomb's laws.

#include "geometry/mesh/primitives.h"
#include "tests/support/history.h"
#include "tests/support/program.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;

class Jaws : public Program {
 protected:
  /// Their rims lie halfway between the rows of vertices, so the squeezed area is exact.
  static constexpr const char* scene = R"toml(
    parameters = { gap = 0.0008, travel = 0.0005, rub = 0 }
    time = { step = 0.01, duration = 0.4 }
    world.gravity = [0, "-9.81 * smoothstep(0.1, 0.15, t)", 0]
    contact.friction = 0.5
    output.fps = 0
    [cloths.strip]
    grid = { size = [0.06, 0.08], cells = [6, 8] }
    rotate = { axis = [1, 0, 0], degrees = 90 }
    thickness = 0.001
    material = { young = 1e6, poisson = 0.3, density = 200, compression = 2e4 }
    damping.mass = 0
    [obstacles.front]
    box.size = [0.03, 0.03, 0.01]
    translate = [0, 0.02, "0.005 + gap / 2 + travel"]
    motion.translate = ["rub * max(t - 0.2, 0)", 0, "-travel * smoothstep(0, 0.1, t)"]
    [obstacles.back]
    box.size = [0.03, 0.03, 0.01]
    translate = [0, 0.02, "-0.005 - gap / 2 - travel"]
    motion.translate = ["-rub * max(t - 0.2, 0)", 0, "travel * smoothstep(0, 0.1, t)"]
  )toml";

  static constexpr double force = 2e4 * 0.2 * 0.03 * 0.03;
  static constexpr double weight = 200 * 0.001 * 0.06 * 0.08 * g;

  static void expect_held(const Overrides& overrides) {
    const History run = simulate(scene, overrides);
    EXPECT_TRUE(run.converged());
    EXPECT_THAT(run.warnings, ::testing::Each(HasSubstr("on the rim")));
    EXPECT_NEAR(run.last("back.fz") / force, 1, 1e-3);
    EXPECT_NEAR(run.last("back.fy") / weight, 0.5, 0.05);
    EXPECT_NEAR(run.last("elastic_energy") / (force * 0.0002 / 2), 1, 0.01);
    EXPECT_GT(run.last("numerical_loss"), -1e-6);
    EXPECT_GT(run.last("strip.y"), -2e-5);
    EXPECT_LT(run.last("penetration"), 1e-5);
  }
};

TEST_F(Jaws, WarnIfTheySpanFewVerticesOrPinnedOnes) {
  EXPECT_THAT(simulate(scene, {"time.duration=0.1"}).warnings, Contains(HasSubstr("on the rim")));
  EXPECT_THAT(simulate(scene, {"time.duration=0.1", "cloths.strip.grid.cells=[10, 12]"}).warnings, IsEmpty());
  EXPECT_THAT(
      simulate(scene, {"time.duration=0.1", "pins.top={ body = 'strip', where = 'y > 0.025' }"}).warnings,
      Contains(HasSubstr("squeeze pinned vertices")));
}

TEST_F(Jaws, HoldClothWithTheForceOfItsThickness) {
  for (const std::string setting : {"time.integrator=backward-euler", "time.integrator=newmark",
                                    "contact.method=multipliers", "contact.method=staggered", "travel=0"}) {
    SCOPED_TRACE(setting);
    expect_held({setting});
  }
}

TEST_F(Jaws, MayBeMeshes) {
  const std::string mesh = folder.write("jaw.obj", obj_text(box_surface({0.03, 0.03, 0.01}))).string();
  const auto jaw = [&](const char* name, int side) {
    return fmt::format(
        "obstacles.{0}={{ mesh = '{1}', translate = [0, 0.02, {2}], motion.translate = [0, 0, '{3} * "
        "smoothstep(0, 0.1, t)'] }}",
        name, mesh, side * 0.0059, -side * 0.0005);
  };
  expect_held({jaw("front", 1), jaw("back", -1)});
}

TEST_F(Jaws, SqueezeLayersInSeries) {
  const History run =
      simulate(scene, {"gap=0.0016", "time.duration=0.2", "cloths.strip.translate=[0, 0, 0.00055]",
                       "cloths.lining={ grid = { size = [0.06, 0.08], cells = [6, 8] }, rotate = { axis = "
                       "[1, 0, 0], degrees = 90 }, translate = [0, 0, -0.00055], thickness = 0.001, material "
                       "= { young = 1e6, poisson = 0.3, density = 200, compression = 2e4 } }"});
  EXPECT_TRUE(run.converged());
  EXPECT_NEAR(run.last("back.fz") / force, 1, 1e-3);
  EXPECT_NEAR(run.last("elastic_energy") / (force * 0.0004 / 2), 1, 0.01);
  EXPECT_GT(run.last("lining.y"), -2e-5);
}

TEST_F(Jaws, LetClothSlipByCoulombsLaw) {
  const double mu = 0.9 * weight / (2 * force);
  const History run = simulate(scene, {fmt::format("contact.friction={}", mu), "time.duration=0.2",
                                       "world.gravity=[0, '-9.81 * (t > 0.155)', 0]"});
  const Vector speeds = run["strip.vy"];
  EXPECT_NEAR((speeds[19] - speeds[20]) / 0.01, 0.1 * g, 0.02 * g);
}

/// The shear of the thickness is G times the jaws' relative move over the thickness, until they slip.
TEST_F(Jaws, ShearClothElastically) {
  const History run = simulate(scene, {"rub=0.0002", "world.gravity=[0, 0, 0]"});
  EXPECT_NEAR(run.last("front.fx") / (1e4 * 2 * 0.0002 * 0.2 / 0.001 * 0.03 * 0.03), 1, 0.01);
  EXPECT_NEAR(simulate(scene, {"rub=0.002", "world.gravity=[0, 0, 0]"}).last("front.fx") / (0.5 * force), 1,
              0.01);
}

TEST_F(Jaws, TellOfAnAssumedModulus) {
  EXPECT_THAT(simulate(scene, {"cloths.strip.material={ fabric = 'wool' }", "time.duration=0.12"}).warnings,
              Contains(HasSubstr("material.compression")));
}

TEST_F(Jaws, ResumeToTheSameBitsAndRefuseWhatCannotFollow) {
  folder.write("jaws.toml", scene);
  ASSERT_EQ(
      shell("slipstick run jaws.toml -o whole && slipstick run jaws.toml -o part --set time.duration=0.13 && "
            "slipstick run jaws.toml -o part --resume"),
      0)
      << err;
  EXPECT_EQ(folder.read("part/history.csv"), folder.read("whole/history.csv"));
  EXPECT_NE(shell("slipstick run jaws.toml -o flat --set gap=0.00005"), 0);
  EXPECT_THAT(err, HasSubstr("90% of its thickness"));
  EXPECT_NE(shell("slipstick run jaws.toml -o other --set contact.method=geometric"), 0);
  EXPECT_THAT(err, HasSubstr("geometric method cannot compress"));
  EXPECT_NE(shell("slipstick gradient jaws.toml --set 'loss.targets=[{ column = \"strip.y\", value = 1 }]' "
                  "--wrt contact.friction"),
            0);
  EXPECT_THAT(err, HasSubstr("has no gradient"));
}

/// Its triangles are a third as long as it is thick. The pin ends two thicknesses above the floor's layer,
/// since it could otherwise crush a chance wrinkle of that layer.
TEST(ThickCloth, FoldsWithoutStretching) {
  const History run = simulate(R"toml(
    time = { step = 0.01, duration = 0.5 }
    obstacles.floor.plane = {}
    [cloths.strip]
    grid = { size = [0.12, 0.008], cells = [30, 2] }
    translate = [0, 0.006, 0]
    thickness = 0.012
    material = { young = 1e4, poisson = 0.3, density = 500, bending = 1e-9 }
    strain_limits = [0, 1.05]
    damping.mass = 5
    [pins.left]
    body = "strip"
    where = "x < -0.059"
    [pins.right]
    body = "strip"
    where = "x > 0.059"
    motion.translate = ["-0.11 * smoothstep(0.1, 0.4, t)", "0.04 * smoothstep(0, 0.15, t) - 0.015 * smoothstep(0.3, 0.5, t)", 0]
  )toml");
  EXPECT_TRUE(run.converged());
  EXPECT_LT(run["strip.max_stretch"].maxCoeff(), 1.051);
}

}  // namespace
}  // namespace slipstick::testing
