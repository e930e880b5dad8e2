// What `auto` chooses, and that the choice leaves the answer as it is.

#include <gmock/gmock.h>

#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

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

}  // namespace
}  // namespace slipstick::testing
