// What `auto` chooses, and that the choice leaves the answer as it is.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "src/step/step.h"
#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

/// Each step has a new workspace, as after a checkpoint.
State step_afresh(const RunningScene& start, int steps) {
  State state = start.state();
  Stopwatch stopwatch;
  for (int k = 0; k < steps; ++k) {
    Workspace fresh(start.model(), stopwatch);
    step(start.model(), state, fresh);
  }
  return state;
}

constexpr const char* soft_landing = R"toml(
[time]
duration = 0.02
[contact]
friction = 0.5
[solids.block]
box = { size = [0.2, 0.1, 0.2], cells = [18, 9, 18] }
translate = [0, 0.05, 0]
velocity = [0.3, -0.5, 0]
material = { young = 2e4, poisson = 0.3, density = 1000 }
[obstacles.ground]
plane = {}
)toml";

TEST(LargeSolids, ASoftOneLandsWithoutAMatrixAsUnderNewton) {
  const History chosen = simulate(soft_landing);
  const History newton = simulate(soft_landing, {"contact.method=newton"});
  EXPECT_TRUE(chosen.converged());
  EXPECT_TRUE(chosen.solvers.contains("multipliers"));
  EXPECT_LT((chosen.end.velocity - newton.end.velocity).cwiseAbs().maxCoeff(), 1e-6);
  EXPECT_NEAR(chosen.last("ground.fx") / newton.last("ground.fx"), 1, 1e-6);
  EXPECT_EQ(chosen["sliding"], newton["sliding"]);
}

TEST(LargeSolids, ASoftOneIsFactoredOnlyOnceThatPays) {
  const auto hanging = [](int cells, double duration) {
    return Overrides{"obstacles={}", "pins.top={ body = 'block', where = 'y > 0.0999' }",
                     "contact.tolerance=1e-3", fmt::format("solids.block.box.cells=[{0}, {0}, {0}]", cells),
                     fmt::format("time.duration={}", duration)};
  };
  EXPECT_FALSE(simulate(soft_landing, hanging(4, 0.01)).end.linearisations.empty());
  EXPECT_TRUE(simulate(soft_landing, hanging(16, 0.01)).end.linearisations.empty());
  const History held = simulate(soft_landing, hanging(16, 0.1));
  EXPECT_FALSE(held.end.linearisations.empty());
  // The count of that work is part of the state.
  const RunningScene start(parse_scene(soft_landing, "test.toml", {}, hanging(16, 0.1)));
  EXPECT_EQ(step_afresh(start, 10).displacement, held.end.displacement);
}

constexpr const char* stiff_curtain = R"toml(
[parameters]
cells = 20
[time]
duration = 0.03
[cloths.sheet]
grid = { size = [0.3, 0.3], cells = ["cells", "cells"] }
rotate = { axis = [1, 0, 0], degrees = 90 }
thickness = 0.0002
material = { young = 5e5, poisson = 0.3, density = 500 }
[pins.rail]
body = "sheet"
where = "y > 0.1499"
)toml";

TEST(StiffCloth, NeedsHardlyMoreIterationsOnAFinerMesh) {
  const History coarse = simulate(stiff_curtain);
  const History fine = simulate(stiff_curtain, {"cells=40"});
  EXPECT_THAT(fine.solvers, ::testing::ElementsAre(std::pair<const std::string, long>("multipliers", 3)));
  // With diagonal blocks alone they would double.
  EXPECT_LT(fine["inner_iterations"].sum(), 1.3 * coarse["inner_iterations"].sum());
  const double acceleration = (fine["sheet.vy"][3] - fine["sheet.vy"][2]) / 0.01;
  EXPECT_NEAR(fine.last("rail.fy") / (0.09 * 0.0002 * 500 * (g + acceleration)), 1, 1e-3);
}

// The sheet must compress to wrap the ball. Soft penalties would swing there, and the steps be halved.
TEST(StiffCloth, WrapsABallInLongStepsForFewerIterationsThanInShortOnes) {
  const char* scene = R"toml(
    time = { step = "1/30", duration = 0.3 }
    contact.friction = 0.5
    obstacles.ball = { sphere.radius = 0.3, translate = [0, -0.2, 0] }
    [cloths.sheet]
    grid = { size = [0.4, 0.4], cells = [30, 30] }
    translate = [0, 0.101, 0]
    material.fabric = "cotton"
  )toml";
  // Wrinkling makes one run's count vary twofold by chance, so several meshes are summed.
  double long_iterations = 0;
  double short_iterations = 0;
  for (const int cells : {24, 30, 36}) {
    const std::string mesh = fmt::format("cloths.sheet.grid.cells=[{0}, {0}]", cells);
    const History long_steps = simulate(scene, {mesh});
    const History short_steps = simulate(scene, {mesh, "time.step=0.005"});
    EXPECT_TRUE(long_steps.converged()) << cells;
    EXPECT_NEAR(long_steps.last("sheet.y"), short_steps.last("sheet.y"), 1e-3) << cells;
    long_iterations += long_steps["iterations"].sum();
    short_iterations += short_steps["iterations"].sum();
  }
  EXPECT_LT(long_iterations, 0.6 * short_iterations);
}

/// Its passes go to one solver or the other by their number of contacts.
TEST(StiffCloth, ContinuesFromItsStateAloneWhileTheSolverChanges) {
  const char* scene = R"toml(
    time = { step = 0.02, duration = 0.2 }
    contact = { tolerance = 1e-6, friction = 0.8 }
    obstacles = { ball.sphere.radius = 0.04, floor.plane = {} }
    [cloths.sheet]
    grid = { size = [0.3, 0.3], cells = [10, 10] }
    thickness = 0.001
    rotate = { axis = [1, 0, 0.3], degrees = 80 }
    translate = [0, 0.2, 0]
    material = { young = 2e6, poisson = 0.3, density = 300, bending = 1e-7 }
  )toml";
  const RunningScene start(parse_scene(scene, "test.toml", {}, {}));
  EXPECT_EQ(step_afresh(start, 10).displacement, simulate(scene).end.displacement);
}

}  // namespace
}  // namespace slipstick::testing
