#include "geometry/calculus/rotation.h"
#include "tests/support/files.h"
#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

constexpr const char* two_layers = R"toml(
world.gravity = [0, 0, 0]
time = { integrator = "static", step = 0.5, duration = 1 }
contact = { mortar = true, friction = 0.3, tolerance = 1e-10 }
pins.base = { body = "lower", where = "y < 1e-9" }
loads.top = { body = "upper", where = "y > 1 - 1e-9", pressure = "100 * t" }
[solids.lower]
box = { size = [1, 0.5, 1], cells = [2, 1, 3] }
translate = [0, 0.25, 0]
material = { young = 1e6, poisson = 0, density = 1000 }
[solids.upper]
box = { size = [1, 0.5, 1], cells = [3, 1, 4] }
translate = [0, 0.75, 0]
material = { young = 3e5, poisson = 0, density = 1000 }
)toml";

constexpr const char* ball_on_slab = R"toml(
time = { step = 0.01, duration = 0.3 }
contact = { mortar = true, friction = 0.4 }
pins.base = { body = "slab", where = "y < -0.049" }
[solids.slab]
box = { size = [0.4, 0.05, 0.2], cells = [6, 1, 3] }
translate = [0, -0.025, 0]
material = { young = 2e5, poisson = 0.3, density = 1000 }
[solids.ball]
sphere = { radius = 0.05, cells = 2 }
translate = [0, 0.06, 0]
material = { young = 1e5, poisson = 0.3, density = 1000 }
)toml";

TEST(Mortar, PassesThePatchTestOnMeshesThatDoNotMatch) {
  for (const auto& [lower, upper] : {std::pair(1, 1), {1, 2}, {2, 1}, {2, 2}}) {
    const History run = simulate(two_layers, {fmt::format("solids.lower.order={}", lower),
                                              fmt::format("solids.upper.order={}", upper)});
    for (const Body& body : run.end.mesh->bodies) {
      for (const ElementStress& element : body.stresses(run.end.displacement, nullptr))
        ASSERT_NEAR(element.cauchy(1, 1), -100, 0.02) << lower << upper;
    }
  }
}

/// The ball is pressed 4 mm into the slab without friction, and dragged over two of its cells.
History drag(int order, int ball_cells) {
  const char* holder =
      "pins.holder={ body = 'ball', where = 'y > 0.049', motion.translate = ['0.08 * t', "
      "'-0.004 * min(20 * t, 1)', 0] }";
  return simulate(
      ball_on_slab,
      {"world.gravity=[0, 0, 0]", "time={ integrator = 'static', step = 0.05, duration = 1 }",
       "contact.friction=0", "solids.ball.translate.1=0.05",
       fmt::format("solids.ball.sphere.cells={}", ball_cells), fmt::format("solids.slab.order={}", order),
       fmt::format("solids.ball.order={}", order), holder});
}

TEST(Mortar, ASoftTipFeelsNoFacetsOfASoftSlab) {
  for (const int order : {1, 2}) {
    const History run = drag(order, 8 / order);
    ASSERT_TRUE(run.converged());
    // Without friction, nothing but facets could resist the drag.
    EXPECT_LT(run["holder.fx"].cwiseQuotient(run["holder.fy"]).tail(20).cwiseAbs().maxCoeff(), 0.02) << order;
  }
}

TEST(Mortar, AStiffBlockOnACoarsePadTipsAtItsOwnAngle) {
  const char* pad =
      "solids.pad={ box = { size = [0.6, 0.05, 0.5], cells = [3, 1, 3] }, translate = "
      "[0.01, -0.025, 0.02], material = { young = 1e8, poisson = 0.3, density = 1000 } }";
  // It should tip at atan(1 / 4) = 14°.
  const auto outcome_at = [&](int angle) {
    return simulate(block_scene, {fmt::format("angle={}", angle), "mu=1", "young=2e11", "obstacles={}",
                                  "world.gravity_ramp=0.2", "solids.block.order=2",
                                  "solids.block.box={ size = [0.05, 0.2, 0.05], cells = [1, 2, 1] }", pad,
                                  "pins.foot={ body = 'pad', where = 'y < -0.049' }"})
        .outcome;
  };
  EXPECT_EQ(outcome_at(13), "stick");
  EXPECT_EQ(outcome_at(16), "topple");
}

/// A tilted cube is pressed on a plate with 10 N, and dragged along it.
constexpr const char* cube_on_edge = R"toml(
parameters = { tilt = 10, height = "0.01 * (sin(tilt * deg) + cos(tilt * deg))", speed = 0.01 }
world.gravity = [0, 0, 0]
time = { step = 0.02, duration = 0.2 }
contact.friction = 0.3
pins.base = { body = "plate", where = "y < -0.0099" }
[pins.holder]
body = "cube"
where = "(y - height) * cos(tilt * deg) - x * sin(tilt * deg) > 0.0099"
free = ["y"]
force = [0, -10, 0]
motion.translate = ["speed * t", 0, 0]
[solids.cube]
box = { size = [0.02, 0.02, 0.02], cells = [1, 1, 1] }
rotate.degrees = "tilt"
translate = [0, "height", 0]
order = 2
material = { young = 2e11, poisson = 0.3, density = 1000 }
[solids.plate]
box = { size = [0.04, 0.01, 0.03], cells = [3, 1, 2] }
translate = [0, -0.005, 0]
order = 2
material = { young = 2e11, poisson = 0.3, density = 1000 }
)toml";

void expect_coulomb_drag(const History& run, double coefficient, double allowed_depth) {
  ASSERT_TRUE(run.converged());
  EXPECT_LT((run["holder.fx"].tail(8).array() / 10 - coefficient).abs().maxCoeff(), 1e-3);
  EXPECT_LT(run["penetration"].maxCoeff(), allowed_depth);
}

TEST(Mortar, AnEdgeOnAFlatPlateFeelsOnlyItsFriction) {
  // The cube is the slave of the coarse plate, and the master of the fine one.
  for (const char* plate : {"solids.plate.box.cells=[3, 1, 2]", "solids.plate.box.cells=[12, 1, 8]"}) {
    for (const auto& [tilt, speed] : {std::pair(3, 0.01), {10, -0.01}, {25, 0.01}, {45, -0.01}}) {
      SCOPED_TRACE(fmt::format("{} at {}", plate, tilt));
      const History run =
          simulate(cube_on_edge, {plate, fmt::format("tilt={}", tilt), fmt::format("speed={}", speed)});
      expect_coulomb_drag(run, std::copysign(0.3, speed), 1e-7);
      EXPECT_NEAR(run.last("cube.y"), run["cube.y"][0], 1e-6);
    }
  }
}

TEST(Mortar, ATiltOfHalfADegreeOrAFacetedBallAddsNoDrag) {
  // Mean gaps hold both. The edge may sink by a hundredth of an element, and the ball by its sag.
  expect_coulomb_drag(simulate(cube_on_edge, {"tilt=0.5", "contact.friction=0"}), 0, 1e-4);
  constexpr const char* ball =
      "solids.cube={ sphere = { radius = 0.01, cells = 4 }, rotate.degrees = 5, translate = [0, 0.01, 0], "
      "order = 2, material = { young = 2e11, poisson = 0.3, density = 1000 } }";
  expect_coulomb_drag(simulate(cube_on_edge, {"tilt=5", "height=0.01", "contact.friction=0",
                                              "pins.holder.where='y > 0.012'", ball}),
                      0, 3e-4);
}

/// The wall is smooth. The ladder slips where (tan(lean) − 0.02) / 2 exceeds 0.3, from 31.8° on.
constexpr const char* ladder = R"toml(
parameters.lean = 25
time = { integrator = "static", step = 1, duration = 1 }
contact = { friction = 0.3, pairs = [{ between = ["ladder", "wall"], friction = 0 }] }
pins.base = { body = "floor", where = "y < -0.099" }
pins.back = { body = "wall", where = "x < -0.099" }
[solids.ladder]
box = { size = [0.02, 1, 0.1], cells = [1, 10, 2] }
rotate.degrees = "lean"
translate = ["0.5 * sin(lean * deg) + 0.01 * cos(lean * deg)", "0.5 * cos(lean * deg) + 0.01 * sin(lean * deg)", 0]
order = 2
material = { young = 2e11, poisson = 0.3, density = 1000 }
[solids.floor]
box = { size = [1, 0.1, 0.3], cells = [7, 1, 3] }
translate = [0.55, -0.05, 0]
material = { young = 2e11, poisson = 0.3, density = 1000 }
[solids.wall]
box = { size = [0.1, 1, 0.3], cells = [1, 7, 3] }
translate = [-0.05, 0.6, 0]
material = { young = 2e11, poisson = 0.3, density = 1000 }
)toml";

TEST(Mortar, ALadderPushesASmoothWallAsStaticsSays) {
  // Moments about the foot. The ladder weighs 2 kg, and is 0.02 m thick.
  const double push = 2 * 9.81 * (std::tan(25 * degree) - 0.02) / 2;
  for (const char* floor : {"solids.floor.box.cells.0=7", "solids.floor.box.cells=[56, 1, 24]"}) {
    const History run = simulate(ladder, {floor});
    EXPECT_NEAR(run.last("back.fx") / push, 1, 1e-3) << floor;
    EXPECT_NEAR(run.last("back.fy"), 30 * 9.81, 1e-4) << floor;
  }
}

TEST(Mortar, ALadderFallsInStaticsJustBeyondItsAngle) {
  EXPECT_LT(simulate(ladder, {"lean=31.5"}).last("ladder.tilt"), 0.01);
  for (const char* order : {"solids.ladder.order=1", "solids.ladder.order=2"}) {
    const History run = simulate(ladder, {"lean=33", order});
    EXPECT_GT(run.last("ladder.tilt"), 20) << order;
    EXPECT_THAT(run.warnings, ::testing::Contains(HasSubstr("no equilibrium near by"))) << order;
  }
}

TEST(Mortar, AWheelRollsOffAnEdgeAsARigidOneDoes) {
  constexpr const char* table = R"toml(
    time = { step = 0.002, duration = 0.15 }
    contact.friction = 0.5
    pins.base = { body = "plate", where = "y < -0.0199" }
    [solids.plate]
    box = { size = [0.06, 0.02, 0.06], cells = [3, 1, 3] }
    translate = [-0.03, -0.01, 0]
    order = 2
    material = { young = 1e9, poisson = 0.3, density = 1000 }
  )toml";
  const std::string wheel =
      "wheel={ cylinder = { radius = 0.02, length = 0.02 }, rotate = { axis = [1, 0, 0], degrees = 90 }, "
      "translate = [-0.004, 0.02, 0.001], "
      "velocity = [0.2, 0, 0], angular_velocity = [0, 0, -10], ";
  const History rigid = simulate(table, {"rigids." + wheel + "density = 1000 }"});
  const History solid = simulate(
      table, {"solids." + wheel + "order = 2, material = { young = 1e9, poisson = 0.3, density = 1000 } }",
              "solids.wheel.cylinder.cells=[6, 2]"});
  EXPECT_NEAR(solid.last("wheel.vx") / rigid.last("wheel.vx"), 1, 0.04);
  EXPECT_LT(solid["penetration"].maxCoeff(), 1e-4);
}

TEST(Mortar, ASmallOverlapIsRefusedOrPushedApartGradually) {
  Overrides fit{"loads={}", "solids.upper.translate.1=0.74", "pins.lid={ body = 'upper', where = 'y > 0.9' }",
                "contact.pairs=[{ between = ['lower', 'upper'] }]"};
  EXPECT_THAT(refusal([&] { simulate(two_layers, fit); }), HasSubstr("contact.interference"));
  fit.emplace_back("contact.interference=1");
  const History run = simulate(two_layers, fit);
  const double force = 0.01 / (0.5 / 1e6 + 0.5 / 3e5);
  EXPECT_NEAR(run.last("base.fy") / force, 1, 0.03);
  EXPECT_NEAR(run["base.fy"][1] / force, 0.5, 0.1);
  EXPECT_NEAR(run.last("lower.upper.area"), 1, 0.01);
}

TEST(Mortar, AFastBallDoesNotPassIntoTheSlab) {
  for (const char* order : {"solids.ball.order=1", "solids.ball.order=2"}) {
    const History run = simulate(ball_on_slab, {order, "solids.ball.velocity=[0.2, -4, 0]"});
    EXPECT_TRUE(run.converged());
    EXPECT_GT(run["ball.y"].minCoeff(), 0.01);
    // The skins of the two are a twentieth of their elements.
    EXPECT_LT(run["penetration"].maxCoeff(), 0.05 * (0.05 + 0.07));
    EXPECT_GT(run["ball.vy"].maxCoeff(), 0.3);
  }
}

}  // namespace
}  // namespace slipstick::testing
