// Hard and heavy things on light cloth that lies on a floor. The cloth must pass their forces on unchanged.

#include <gtest/gtest.h>

#include "geometry/calculus/rotation.h"
#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

/// The sheet has 32 g.
constexpr const char* spread_cloth = R"toml(
  time.duration = 0.12
  contact.friction = 0.3
  obstacles.floor.plane = {}
  [cloths.sheet]
  grid = { size = [0.4, 0.4], cells = [12, 12] }
  translate = [0, 0.001, 0]
  thickness = 0.002
  material = { young = 5e4, poisson = 0.3, density = 100 }
)toml";

/// It has 18 g.
constexpr const char* second_layer =
    "cloths.cover={ grid = { size = [0.3, 0.3], cells = [9, 9] }, translate = [0, 0.003, 0], rotate = { axis "
    "= "
    "[0, 1, 0], degrees = 20 }, thickness = 0.002, material = { young = 5e4, poisson = 0.3, density = 100 } "
    "}";

/// The greatest relative error of the floor's force, from this step on.
double force_error(const History& run, double mass, Index first_step) {
  const Vector forces = run["floor.fy"];
  return (forces.tail(forces.size() - first_step).array() / (mass * g) - 1).abs().maxCoeff();
}

TEST(OnCloth, ARigidBoxComesToRest) {
  const History run = simulate(
      spread_cloth, {"time.duration=0.2",
                     "rigids.box={ box.size = [0.1, 0.1, 0.1], mass = 1, translate = [0.003, 0.056, 0] }"});
  EXPECT_THAT(run.warnings, ::testing::IsEmpty());
  EXPECT_LT(force_error(run, 1.032, 6), 0.005);
  EXPECT_NEAR(run.last("floor.fy"), 1.032 * 9.81, 0.05);
  EXPECT_NEAR(run.last("box.y"), 0.052, 1e-5);
}

TEST(OnCloth, FlatSidesOfAnyWeightRestOnTwoLayers) {
  for (const std::string shape :
       {"box.size = [0.1, 0.1, 0.1]", "cylinder = { radius = 0.06, length = 0.1 }"}) {
    for (const double mass : {1.0, 100.0}) {
      const History run = simulate(
          spread_cloth,
          {second_layer,
           fmt::format("rigids.weight={{ {}, mass = {}, translate = [0.003, 0.056, 0] }}", shape, mass)});
      EXPECT_THAT(run.warnings, ::testing::IsEmpty()) << shape << mass;
      EXPECT_LT(force_error(run, mass + 0.05, 6), 0.005) << shape << mass;
      EXPECT_NEAR(run.last("weight.y"), 0.054, 1e-5) << shape << mass;
    }
  }
}

TEST(OnCloth, RoundBodiesRollWithoutFeelingTheMesh) {
  for (const double radius : {0.02, 0.06, 0.2}) {
    for (const std::string shape :
         {"sphere = { radius = 'r' }", "capsule = { radius = 'r', length = 0.1 }"}) {
      const History run =
          simulate(spread_cloth, {fmt::format("parameters.r={}", radius), "time.step=0.004",
                                  "cloths.sheet.rotate={ axis = [0, 1, 0], degrees = 17 }",
                                  "rigids.roller={ " + shape +
                                      ", mass = 1, rotate = { axis = [1, 0, 0], degrees = 90 }, translate = "
                                      "[-0.03, 'r + 0.002', 0.003], "
                                      "velocity = [0.5, 0, 0], angular_velocity = [0, 0, '-0.5 / r'] }"});
      EXPECT_THAT(run.warnings, ::testing::IsEmpty()) << shape << radius;
      EXPECT_LT(force_error(run, 1.032, 1), 0.01) << shape << radius;
      EXPECT_NEAR(run.last("roller.vx"), 0.5, 2e-4) << shape << radius;
    }
  }
}

// Newmark looks half a step ahead, where the vertices in front of a body head into its tangent planes.
TEST(OnCloth, NothingCatchesUnderNewmark) {
  const double slope = 25 * degree;
  const double sliding = g * (std::sin(slope) - 0.3 * std::cos(slope));
  for (const auto& [shape, acceleration] : {std::pair{"box.size = [0.08, 0.04, 0.06]", sliding},
                                            {"cylinder = { radius = 0.04, length = 0.04 }", sliding},
                                            {"sphere.radius = 0.02", 5 * g * std::sin(slope) / 7}}) {
    const History run =
        simulate(spread_cloth,
                 {"time.integrator=newmark", "time.duration=0.3", "contact.friction=1",
                  "contact.pairs=[{ between = ['body', 'sheet'], friction = 0.3 }]",
                  "world.gravity=" + toml(Vector3(g * std::sin(slope), -g * std::cos(slope), 0)),
                  fmt::format("rigids.body={{ {}, mass = 0.5, translate = [-0.1, 0.022, 0.004] }}", shape)});
    EXPECT_NEAR(run.last("body.vx") / (0.3 * acceleration), 1, 1e-3) << shape;
  }
}

TEST(OnCloth, AHeavyPuckStaysOnASlopeInStatics) {
  const History run = simulate(spread_cloth, {"time.integrator=static", "cloths.sheet.material.young=1e6",
                                              "world.gravity=[0.9, -9.81, 0]",
                                              "rigids.puck={ cylinder = { radius = 0.05, length = 0.04 }, "
                                              "mass = 50, translate = [0, 0.022, 0.004] }"});
  EXPECT_TRUE(run.converged());
  EXPECT_LT(force_error(run, 50.032, 1), 1e-3);
  EXPECT_LT(run["puck.tilt"].maxCoeff(), 0.01);
  EXPECT_LT(run["puck.x"].cwiseAbs().maxCoeff(), 1e-5);
  EXPECT_NEAR(run.last("puck.y"), 0.022, 1e-6);
}

TEST(OnCloth, ABoxRestsOnASheetThatIsRemeshed) {
  const History run = simulate(
      spread_cloth, {"cloths.sheet.remesh.size=[0.02, 0.15]",
                     "rigids.box={ box.size = [0.1, 0.1, 0.1], mass = 1, translate = [0.003, 0.052, 0] }"});
  EXPECT_LT(run.last("sheet.elements"), 288);
  EXPECT_LT(force_error(run, 1.032, 6), 0.005);
}

// Loose tolerances take the solver without a matrix, and tight ones a factorisation.
TEST(OnCloth, ABoxSlidesByCoulombWithEverySolver) {
  for (const auto& [method, tolerance, solver] : {std::tuple{"auto", 1e-4, "multipliers"},
                                                  {"auto", 1e-8, "newton"},
                                                  {"multipliers", 1e-7, "multipliers"}}) {
    const History run =
        simulate(spread_cloth,
                 {fmt::format("contact.method={}", method), fmt::format("contact.tolerance={}", tolerance),
                  "time.duration=0.06", "contact.pairs=[{ between = ['box', 'sheet'], friction = 0.1 }]",
                  "rigids.box={ box.size = [0.1, 0.04, 0.1], mass = 1, translate = [0.003, 0.022, 0] }",
                  "rigids.box.velocity=[0.3, 0, 0.4]"});
    EXPECT_TRUE(run.converged()) << method << tolerance;
    EXPECT_EQ(run.solvers.at(solver), 6);
    EXPECT_NEAR(run.last("box.vx"), 0.6 * (0.5 - 0.1 * g * 0.06), 1e-4) << method << tolerance;
    EXPECT_NEAR(run.last("box.vz"), 0.8 * (0.5 - 0.1 * g * 0.06), 1e-4) << method << tolerance;
  }
}

TEST(OnCloth, ALoadedPinWithAFreeAxisPressesItsSheetOnAnother) {
  const History run =
      simulate(spread_cloth,
               {second_layer, "pins.pad={ body = 'cover', where = 'x * x + z * z < 0.01', free = ['y'] }",
                "loads.push={ body = 'cover', where = 'x * x + z * z < 0.01', force = [0, -2, 0] }"});
  EXPECT_EQ(run.solvers.at("multipliers"), 12);
  EXPECT_LT(force_error(run, 0.05 + 2 / g, 2), 0.002);
}

/// The thickness obeys Hooke's law, so the force grows by the same amount in every step.
TEST(OnCloth, APunchLoadsTwoLayersSteadily) {
  const History run =
      simulate(spread_cloth, {second_layer, "time.duration=0.08",
                              "obstacles.punch={ box.size = [0.2, 0.02, 0.2], translate = [0, "
                              "0.014, 0], motion.translate = [0, '-0.008 * t', 0] }"});
  const Vector forces = run["floor.fy"];
  const double rise = (forces[8] - forces[2]) / 6;
  for (Index step = 3; step <= 8; ++step)
    EXPECT_NEAR((forces[step] - forces[step - 1]) / rise, 1, 0.01) << step;
  // The squeezed area is uncertain by half an element along its rim.
  EXPECT_NEAR(rise / (5e4 * 0.2 * 0.2 * 0.008 * 0.01 / 0.004), 1, 0.2);
  EXPECT_GT(run["numerical_loss"].minCoeff(), -1e-3 * run.last("external_work"));
}

}  // namespace
}  // namespace slipstick::testing
