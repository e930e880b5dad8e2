#include <slipstick/errors.h>

#include "src/step/failure.h"
#include "tests/support/files.h"
#include "tests/support/history.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

const char* const press = R"toml(
parameters.depth = 0.09
world.gravity = [0, 0, 0]
time.duration = 2
obstacles.floor.plane = {}

[solids.cube]
box = { size = [0.1, 0.1, 0.1], cells = [4, 4, 4] }
translate = [0, 0.05, 0]
material = { young = 1e5, poisson = 0.3, density = 1000 }
damping = { mass = 5, stiffness = 0.01 }

[obstacles.plate]
plane.normal = [0, -1, 0]
translate = [0, 0.1, 0]
motion.translate = [0, "-depth * smoothstep(0, 0.5, t) + 2 * smoothstep(0.6, 1.5, t)", 0]
)toml";

TEST(Crush, ACubeRecoversFromATenthOfItsHeight) {
  for (const std::string model : {"stable-neo-hookean", "neo-hookean", "corotated", "arap"}) {
    const History run = simulate(press, {"solids.cube.material.model=" + model});
    EXPECT_TRUE(run.converged()) << model;
    EXPECT_LT(run["cube.y"].minCoeff(), 0.01) << model;
    EXPECT_LT(run.last("elastic_energy"), 1e-8 * run["elastic_energy"].maxCoeff()) << model;
    EXPECT_NEAR(run.end.mesh->bodies[0].elements->least_volume_ratio(run.end.displacement), 1, 1e-3) << model;
  }
}

TEST(Collapse, IsNamedOnlyWhenNextToNoVolumeIsLeft) {
  const RunningScene running(parse_scene(press, "test.toml", {}, {}));
  const auto squashed_to = [&](double share) {
    State state = running.state();
    state.displacement.row(1) = (share - 1) * state.mesh->rest.row(1);
    fail_if_collapsed(running.model(), state);
  };
  EXPECT_NO_THROW(squashed_to(0.3));
  EXPECT_THAT([&] { squashed_to(0.02); }, ::testing::ThrowsMessage<SimulationError>(
                                              HasSubstr("'cube' was squashed flat, to 2% of its volume")));
}

TEST(Crush, ObstaclesThatLeaveNoRoomEndTheRun) {
  EXPECT_THAT([] { simulate(press, {"depth=0.12"}); },
              ::testing::ThrowsMessage<SimulationError>(HasSubstr("no room")));
}

TEST(Crush, IsNotBlamedOnLightClothBesideAHeavyLoad) {
  const char* scene = R"toml(
    time = { duration = 0.47, halving = false }
    obstacles.floor.plane = {}
    [cloths.sheet]
    grid = { size = [0.4, 0.4], cells = [10, 10] }
    translate = [0, 0.0005, 0]
    thickness = 0.001
    material = { young = 1e6, poisson = 0.3, density = 300 }
    [solids.punch]
    box = { size = [0.1, 0.1, 0.1], cells = [2, 2, 2] }
    translate = [0, 0.053, 0]
    material = { young = 1e8, poisson = 0.3, density = 8000 }
    [pins.top]
    body = "punch"
    where = "y > 0.1"
    motion.translate = [0, "-0.02 * t", 0]
  )toml";
  for (const int cells : {7, 10, 13, 14}) {
    const History run = simulate(scene, {fmt::format("cloths.sheet.grid.cells=[{0}, {0}]", cells)});
    EXPECT_TRUE(run.converged()) << cells;
    EXPECT_THAT(run.warnings, ::testing::IsEmpty()) << cells;
  }
}

TEST(Drops, ASheetThatCrumplesEdgeFirstGainsNoEnergy) {
  const History run = simulate(R"toml(
    time.duration = 0.1
    contact.friction = 0.3
    obstacles.floor.plane = {}
    [cloths.sheet]
    grid = { size = [0.5, 0.5], cells = [16, 16] }
    translate = [0, 0.3, 0]
    thickness = 0.001
    material = { young = 5e4, poisson = 0.3, density = 100 }
    rotate = { axis = [1, 0, 0.1], degrees = 81.9 }
    velocity = [0, -7.1, 0]
  )toml");
  // Its 25 g start with ½ m v², and can fall by 0.3 m.
  const double supply = 0.025 * (7.1 * 7.1 / 2 + 9.81 * 0.3);
  EXPECT_LT((run["kinetic_energy"] + run["elastic_energy"]).maxCoeff(), supply);
}

TEST(Drops, FiftySpinningBodiesConvergeAndGainNoEnergy) {
  const std::vector<std::string> shapes{"box={ size = [0.1, 0.2, 0.1], cells = [4, 8, 4] }",
                                        "sphere={ radius = 0.07, cells = 4 }",
                                        "cylinder={ radius = 0.05, length = 0.15, cells = [4, 4] }"};
  for (unsigned seed = 0; seed < 50; ++seed) {
    Random random(seed);
    const History run =
        simulate(block_scene, {"solids.block." + shapes[seed % 3], "probes={}",
                               fmt::format("young={}", std::pow(10, random.between(5, 8))),
                               fmt::format("mu={}", random.between(0, 1.5)),
                               fmt::format("solids.block.damping.stiffness={}", seed % 2 * 0.005),
                               fmt::format("solids.block.translate.1={}", random.between(0.15, 0.5)),
                               "solids.block.rotate.axis=" + toml(random.vector()),
                               fmt::format("solids.block.rotate.degrees={}", random.between(0, 180)),
                               "solids.block.velocity=" + toml(random.vector()),
                               "solids.block.angular_velocity=" + toml(12 * random.vector())});
    SCOPED_TRACE(seed);
    EXPECT_TRUE(run.converged());
    EXPECT_LE(run["residual"].maxCoeff(), 1e-8);
    EXPECT_GT(run["contacts"].maxCoeff(), 0);
    EXPECT_LT(run["penetration"].maxCoeff(), 1e-9);
    const Vector total =
        run["kinetic_energy"] + run["elastic_energy"] + run.end.mesh->bodies[0].mass * g * run["block.y"];
    EXPECT_LE(total.maxCoeff(), total[0] * (1 + 1e-12));
    EXPECT_GE(run["numerical_loss"].minCoeff(), 0);
  }
}

TEST(LargeSteps, ALimpBeamHangsTheSameAfterOneStepAsAfterMany) {
  const Overrides beam{"obstacles={}",
                       "young=1e5",
                       "solids.block.box={ size = [1, 0.1, 0.1], cells = [20, 2, 2] }",
                       "solids.block.translate=[0.5, 0, 0]",
                       "pins.root={ body = 'block', where = 'x < 1e-9' }",
                       "solids.block.damping={ mass = 10 }"};
  const auto sag = [&](const char* step, const char* duration) {
    Overrides overrides = beam;
    overrides.insert(overrides.end(), {step, duration});
    return simulate(block_scene, overrides).last("block.y");
  };
  EXPECT_NEAR(sag("time.step=1e7", "time.duration=1e7"), sag("time.step=0.05", "time.duration=20"), 1e-5);
}

TEST(LargeSteps, APinMayLeadABarByManyElementsInOneStep) {
  // The pin moves five elements a step. Backward Euler's steady state is a translation without strain.
  const Overrides scene{
      "time={ step = 0.1, duration = 1, max_halvings = 0 }", "world.gravity=[0, 0, 0]",
      "solids.bar.box={ size = [0.1, 0.02, 0.02], cells = [5, 1, 1] }",
      "solids.bar.material={ model = 'neo-hookean', young = 1e6, poisson = 0.3, density = 1000 }",
      "pins.end={ body = 'bar', where = 'x < -0.049', motion.translate = ['t', 0, 0] }"};
  const History run = simulate("", scene);
  EXPECT_TRUE(run.converged());
  EXPECT_NEAR(run.last("bar.x"), 1, 1e-9);
  EXPECT_NEAR(run.last("bar.vx"), 1, 1e-8);
}

TEST(LargeSteps, AStarvedSolveSaysSo) {
  const History run = simulate(block_scene, {"angle=35", "mu=0.9", "contact.max_iterations=1",
                                             "time.max_halvings=0", "time.duration=0.2"});
  EXPECT_FALSE(run.converged());
  EXPECT_GT(run["residual"].maxCoeff(), 1e-8);
}

TEST(LargeSteps, AHalvedStepReportsMeanForces) {
  const History run =
      simulate(block_scene, {"angle=35", "mu=0.9", "contact.max_iterations=4", "time.step=0.02"});
  const double impulse = 0.02 * run["ground.fy"].sum();
  EXPECT_GT(run["iterations"].maxCoeff(), 8);
  EXPECT_NEAR(impulse, 2 * (run.last("block.vy") + g * std::cos(35 * M_PI / 180)), 1e-4);
}

// It buckles in its sixth step, whose solve is slow for a while.
TEST(LargeSteps, ABucklingCurtainChangesSmoothlyWithItsStiffness) {
  const auto swing = [](double young) {
    RunningScene running(
        load_scene(source_file("experiments/wind_fit/scene.toml"), {fmt::format("young={}", young)}));
    for (int step = 0; step < 7; ++step) EXPECT_FALSE(running.step().halved) << young;
    return running.row()[find_column(running.columns(), "curtain.z")];
  };
  EXPECT_NEAR(swing(20000), swing(20001), 1e-6);
}

}  // namespace
}  // namespace slipstick::testing
