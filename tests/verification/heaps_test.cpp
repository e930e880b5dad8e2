// Many rigid bodies alone, which `auto` solves by sweeps.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/history.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

constexpr const char* bin_scene = R"toml(
time = { step = 0.01, duration = 0.6 }
contact.friction = 0.5
[obstacles]
floor.plane = {}
left = { plane.normal = [1, 0, 0], translate = [-0.2, 0, 0] }
right = { plane.normal = [-1, 0, 0], translate = [0.2, 0, 0] }
back = { plane.normal = [0, 0, 1], translate = [0, 0, -0.2] }
front = { plane.normal = [0, 0, -1], translate = [0, 0, 0.2] }
)toml";

TEST(Heaps, GiveTheBinTheImpulseOfTheirWeightInEveryConvergedStep) {
  constexpr int count = 27;
  Random random(3);
  Overrides bodies;
  for (int k = 0; k < count; ++k) {
    const Vector3 place =
        0.125 * Eigen::Vector3i(k % 3 - 1, k / 9, k / 3 % 3 - 1).cast<double>() + Vector3(0, 0.07, 0);
    bodies.push_back(
        fmt::format("rigids.b{}={{ {}, mass = 1, translate = {}, rotate = {{ axis = {}, degrees = 40 }} }}",
                    k, k % 2 == 0 ? "box.size = [0.07, 0.06, 0.07]" : "sphere.radius = 0.055", toml(place),
                    toml(random.vector())));
  }
  const History run = simulate(bin_scene, bodies);
  EXPECT_TRUE(run.converged());
  EXPECT_GT(run.solvers.at("gauss-seidel"), 5);
  double momentum = 0;
  for (int k = 0; k < count; ++k) momentum += run.last(fmt::format("b{}.vy", k));
  double borne = 0;
  for (const std::string wall : {"floor", "left", "right", "back", "front"})
    borne += 0.01 * run[wall + ".fy"].sum();
  EXPECT_NEAR(std::abs(borne), count * g * 0.6 + momentum, 1e-5);
}

// Held axes leave a body fewer than six unknowns, so that the blocks of neighbours overlap.
TEST(Heaps, OfBodiesWithHeldAxesSlideAsCoulombSays) {
  Overrides boxes{"obstacles={ floor.plane = {} }", "world.gravity=[6, -8, 0]", "time.duration=0.1"};
  const std::array axes{"['x', 'y']", "['x', 'y', 'rz']", "['x', 'y', 'z', 'rx', 'ry', 'rz']"};
  for (int k = 0; k < 18; ++k) {
    boxes.push_back(
        fmt::format("rigids.b{}={{ box.size = [0.3, 0.1, 0.2], mass = {}, free = {}, translate = {} }}", k,
                    1 + k % 4, axes.at(k % 3), toml(Vector3(0, 0.05 + 0.1 * (k % 2), 0.15 * (k - k % 2)))));
  }
  const History run = simulate(bin_scene, boxes);
  EXPECT_TRUE(run.converged());
  EXPECT_TRUE(run.solvers.contains("gauss-seidel"));
  for (int k = 0; k < 18; ++k)
    EXPECT_NEAR(run.last(fmt::format("b{}.vx", k)), 0.1 * (6 - 0.5 * 8), 1e-6) << k;
}

}  // namespace
}  // namespace slipstick::testing
