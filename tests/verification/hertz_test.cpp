#include <numbers>

#include "geometry/io/scanner.h"
#include "tests/support/files.h"
#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

constexpr double patch = 0.02;

History press_sphere(const Overrides& overrides) {
  return simulate(read_file(source_file("experiments/hertz/scene.toml")), overrides);
}

TEST(Hertz, TheForceIsWithinFivePercentForSteelsRatioAndForRubbers) {
  for (const auto& [poisson, volume] : {std::pair(0.3, "element"), {0.49, "nodal"}}) {
    const History run = press_sphere({"resolution=6", fmt::format("poisson={}", poisson),
                                      fmt::format("solids.dome.material.volume={}", volume)});
    const double force = 4e6 / 3 / (1 - poisson * poisson) * std::pow(patch, 3);
    EXPECT_NEAR(run.last("floor.fy"), force, 0.05 * force) << poisson;
    EXPECT_NEAR(std::sqrt(run.last("dome.floor.area") / std::numbers::pi), patch, patch / 6);
    EXPECT_TRUE(run.converged());
  }
}

TEST(Hertz, TheStickRadiusIsCattaneoAndMindlinsWithinAnElement) {
  const History run =
      press_sphere({"resolution=3", "poisson=0.49", "solids.dome.material.volume=nodal", "mu=0.5",
                    "time.duration=3000", "pins.top.motion.translate.0=0.25 * depth * max(t / 1000 - 1, 0)"});
  const double share = -run.last("floor.fx") / (0.5 * run.last("floor.fy"));
  ASSERT_GT(share, 0.7);
  EXPECT_NEAR(std::sqrt(run.last("dome.floor.stuck_area") / std::numbers::pi), patch * std::cbrt(1 - share),
              patch / 6);
}

}  // namespace
}  // namespace slipstick::testing
