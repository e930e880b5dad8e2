#include <gtest/gtest.h>

#include "tests/support/files.h"
#include "tests/support/history.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

TEST(Obstacles, ABeltDragsABlockUpToItsSpeed) {
  for (const char* shape : {"obstacles.ground={ plane = {} }",
                            "obstacles.ground={ box.size = [9, 1, 1], translate = [0, -0.5, 0] }"}) {
    const History run = simulate(
        block_scene, {shape, "obstacles.ground.motion.translate=['1.2 * t', 0, 0]", "time.step=0.002"});
    EXPECT_NEAR(run["block.vx"][150], 0.3 * g * 0.3, 1e-6);
    EXPECT_NEAR(run.last("block.vx"), 1.2, 1e-6);
    // Half of the belt's work becomes motion, and half heat.
    EXPECT_NEAR(run.last("external_work"), 2 * 1.2 * 1.2, 0.01);
    EXPECT_NEAR(run.last("friction_loss"), 1.2 * 1.2, 0.015);
    EXPECT_EQ(run.outcome, "stick");
  }
}

TEST(Obstacles, ALiftAddsItsAccelerationToTheWeight) {
  for (const std::string integrator : {"backward-euler", "bdf2", "newmark"}) {
    const History run = simulate(block_scene, {"obstacles.ground.motion.translate=[0, '1.5 * t^2', 0]",
                                               "time.integrator=" + integrator});
    EXPECT_NEAR(run["ground.fy"].tail(20).mean(), 2 * (g + 3), 1e-3) << integrator;
    EXPECT_NEAR(run.last("base.y"), 1.5, 1e-4) << integrator;
  }
}

TEST(Obstacles, ATurntableCarriesABlockRoundWithoutSlip) {
  const History run = simulate(
      block_scene, {"obstacles.ground={ cylinder = { radius = 1, length = 0.2 }, translate = [0, -0.1, 0] }",
                    "obstacles.ground.motion.rotate={ axis = [0, 1, 0], degrees = '90 * smoothstep(t / 2)' }",
                    "solids.block.translate.0=0.5", "mu=1", "time.duration=2.5"});
  EXPECT_NEAR(run.last("base.x"), 0, 2e-5);
  EXPECT_NEAR(run.last("base.z"), -0.5, 2e-5);
}

TEST(Obstacles, ATiltingPlaneLetsGoAtTheFrictionAngle) {
  const History run = simulate(
      block_scene, {"obstacles.ground.motion.rotate={ axis = [0, 0, 1], degrees = '20 * smoothstep(t / 8)' }",
                    "time.duration=8", "time.step=0.02"});
  const Vector slip = run["block.slip"];
  const double s = static_cast<double>((slip.array() < 2e-5).count()) / 400;
  EXPECT_NEAR(20 * s * s * (3 - 2 * s), std::atan(0.3) * 180 / M_PI, 0.4);
}

TEST(Obstacles, RoundShapesStopABodyOnTheirSurface) {
  for (const std::string shape : {"sphere.radius = 0.5", "cylinder = { radius = 0.5, length = 1 }",
                                  "capsule = { radius = 0.5, length = 1 }"}) {
    const History run = simulate(
        block_scene, {"obstacles.ground={ " + shape + ", rotate.degrees = 90, translate = [0, -0.52, 0] }",
                      "mu=1", "time.duration=3", "probes.base={ body = 'block', at = [0, 0, 0] }"});
    EXPECT_TRUE(run.converged()) << shape;
    EXPECT_NEAR(run.last("base.y"), -0.02, 1e-8) << shape;
    EXPECT_GT(run["base.y"].minCoeff(), -0.02 - 1e-9) << shape;
    // The faces around that vertex are held to a linearised gap.
    EXPECT_LT(run["penetration"].maxCoeff(), 1e-7) << shape;
  }
}

TEST(Obstacles, ASeamInAFloorDoesNotTripABlock) {
  for (const char* first : {"obstacles.ground={ plane = {} }",
                            "obstacles.ground={ box.size = [0.4, 0.1, 0.4], translate = [0, -0.05, 0] }"}) {
    for (const char* second : {"box.size = [1, 0.1, 0.4]", "cylinder = { radius = 0.9, length = 0.1 }"}) {
      for (const double speed : {0.53, 0.7, 1.0, 1.37}) {
        const History run =
            simulate(block_scene,
                     {first, fmt::format("obstacles.next={{ {}, translate = [0.7, -0.05, 0] }}", second),
                      "mu=0", "time.duration=0.7", fmt::format("solids.block.velocity=[{}, 0, 0]", speed)});
        EXPECT_NEAR(run.last("block.vx"), speed, 1e-7) << first << second;
        EXPECT_LT(run.last("impact_loss"), 1e-12);
      }
    }
  }
}

TEST(Obstacles, AStepInAFloorStopsABlockAndAnEdgeDropsIt) {
  const Overrides thrown{"mu=0", "solids.block.velocity=[0.2, 0, 0]", "time.duration=2"};
  Overrides step = thrown;
  step.emplace_back("obstacles.step={ box.size = [1, 0.1, 1], translate = [0.7, -0.0495, 0] }");
  EXPECT_LT(simulate(block_scene, step)["base.x"].maxCoeff(), 0.151);
  Overrides edge = thrown;
  edge.emplace_back("obstacles.ground={ box.size = [0.2, 0.1, 1], translate = [0, -0.05, 0] }");
  EXPECT_LT(simulate(block_scene, edge).last("block.y"), -1);
}

TEST(Obstacles, AnOpenKerbResistsASqueezedBlockInLongStepsAsInShortOnes) {
  constexpr const char* dragged_block = R"toml(
world.gravity = [0, 0, 0]
time = { step = 0.1, duration = 1 }
contact.friction = 0.1

[solids.block]
box = { size = [0.1, 0.1, 0.1], cells = [2, 2, 2] }
translate = [-0.08, 0.05001, 0.013]
material = { young = 1e5, poisson = 0.3, density = 1000 }

[pins.top]
body = "block"
where = "y > 0.099"
motion.translate = ["0.2 * max(0, t - 0.1)", "-0.003 * min(1, t / 0.1)", 0]
)toml";
  // A floor at y = 0 rises at 45° from x = 0 to a plateau.
  constexpr double rise = 0.00586;
  TriangleMesh kerb = grid_mesh({3, 2}, {3, 1});
  for (auto vertex : kerb.vertices.colwise()) {
    vertex.y() = vertex.x() > 0 ? rise : 0;
    if (std::abs(vertex.x()) < 1) vertex.x() = vertex.y();
  }
  const TempFolder folder;
  const std::string mesh =
      fmt::format("obstacles.kerb.mesh='{}'", folder.write("kerb.obj", obj_text(kerb)).string());
  const History fine = simulate(dragged_block, {mesh, "time.step=0.002"});
  const History coarse = simulate(dragged_block, {mesh});
  EXPECT_TRUE(coarse.converged());
  EXPECT_LT(coarse["kerb.fx"].cwiseAbs().maxCoeff(), 1.2 * fine["kerb.fx"].cwiseAbs().maxCoeff());
  EXPECT_NEAR(coarse.last("kerb.fx") / coarse.last("kerb.fy"), fine.last("kerb.fx") / fine.last("kerb.fy"),
              0.01);
}

TEST(Obstacles, ARimDoesNotCatchABodyThatFallsPastIt) {
  for (const char* shape : {"box.size = [0.2, 0.1, 0.2]", "cylinder = { radius = 0.1, length = 0.1 }"}) {
    const History run = simulate(
        block_scene, {fmt::format("obstacles.ground={{ {}, translate = [0.1505, -0.1, 0] }}", shape)});
    EXPECT_EQ(run["contacts"].maxCoeff(), 0) << shape;
  }
}

TEST(Obstacles, ASlowSlipCountsAsSliding) {
  const History run = simulate(block_scene, {"obstacles.ground.motion.translate=['1e-7 * t', 0, 0]",
                                             "time={ step = 1e4, duration = 3e4 }",
                                             "pins.guide={ body = 'block', where = 'y > 0.19' }"});
  EXPECT_GT(run.last("contacts"), 0);
  EXPECT_EQ(run.last("sticking"), 0);
}

TEST(Obstacles, APlatenOfTheBlocksOwnSizeBearsItsWholeBase) {
  for (const char* mu : {"mu=0", "mu=0.5"}) {
    const History run =
        simulate(block_scene, {"obstacles.ground={ box.size = [0.1, 0.1, 0.1], translate = [0, -0.05, 0] }",
                               mu, "contact.pairs=[{ between = ['block', 'ground'] }]"});
    EXPECT_NEAR(run.last("block.ground.area"), 0.01, 1e-5);
    EXPECT_LT(run.last("impact_loss"), 1e-3 * run.last("external_work"));
  }
}

TEST(Obstacles, ARollerWorksThroughFrictionAlone) {
  for (const std::string integrator : {"backward-euler", "bdf2", "newmark"}) {
    const History run = simulate(
        block_scene,
        {"obstacles.ground={ cylinder = { radius = 0.2, length = 1 }, translate = [0, -0.2, 0] }",
         "obstacles.ground.rotate={ axis = [1, 0, 0], degrees = 90 }", "mu=0.1",
         "obstacles.ground.motion.rotate={ axis = [0, 0, 1], degrees = '360 * t' }",
         "pins.guide={ body = 'block', where = 'y > 0.19', free = ['y'] }", "time.integrator=" + integrator});
    const double work = 0.1 * 2 * g * 2 * M_PI * 0.2;
    EXPECT_NEAR(run.last("external_work"), work, 0.005 * work) << integrator;
    EXPECT_NEAR(run.last("friction_loss"), work, 0.005 * work) << integrator;
    EXPECT_LT(run.first_order_steps, 5) << "only the start is rough";
  }
}

TEST(Obstacles, ASteadyTurntableOrPinDoesNoWork) {
  const std::string turning =
      ".motion.rotate={ axis = [0, 1, 0], degrees = '2 * t / deg', pivot = [-0.3, 0, 0] }";
  for (const Overrides& carrier :
       {Overrides{"obstacles.ground" + turning},
        Overrides{"obstacles={}", "pins.p={ body = 'block', where = 'y < 0.01' }", "pins.p" + turning}}) {
    Overrides scene{"solids.block.velocity=[0, 0, -0.6]", "solids.block.angular_velocity=[0, 2, 0]",
                    "time.integrator=bdf2", "time.duration=5", "mu=1"};
    scene.insert(scene.end(), carrier.begin(), carrier.end());
    const History run = simulate(block_scene, scene);
    EXPECT_NEAR(run.last("external_work"), 0, 0.003 * run.last("kinetic_energy"));
  }
}

TEST(Obstacles, AFastBodyDoesNotPassThroughAThinPlate) {
  const History run =
      simulate(block_scene, {"obstacles.ground={ box.size = [5, 0.001, 5], translate = [0, -0.3, 0] }",
                             "solids.block.velocity=[0, -100, 0]", "time.duration=0.1"});
  EXPECT_GT(run["base.y"].minCoeff(), -0.2995 - 1e-9);
  EXPECT_TRUE(run.converged());
}

TEST(Obstacles, ACylinderRollsDownAtTwoThirdsOfTheFreeAcceleration) {
  const History run =
      simulate(block_scene, {"solids.block.cylinder={ radius = 0.1, length = 0.05, cells = [16, 1] }",
                             "solids.block.rotate={ axis = [1, 0, 0], degrees = 90 }", "probes={}",
                             "angle=30", "mu=1", "young=1e6", "time.step=0.001", "time.duration=0.2",
                             "solids.block.damping.stiffness=0", "time.integrator=bdf2"});
  EXPECT_NEAR(run.last("block.vx"), 2.0 / 3 * g / 2 * 0.2, 0.02);
}

}  // namespace
}  // namespace slipstick::testing
