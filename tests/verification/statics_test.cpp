// Loads, pressure, pins and probes. Long steps make each run static.

#include <gtest/gtest.h>

#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

// E A = 1e4 N and the mass is 10 kg.
const char* const bar = R"toml(
world.gravity = [0, 0, 0]
time = { step = 1000, duration = 2000 }
pins.root = { body = "bar", where = "x < 1e-9" }
probes.inner = { body = "bar", at = [0.33, 0.01, -0.02] }

[solids.bar]
box = { size = [1, 0.1, 0.1], cells = [10, 2, 2] }
translate = [0.5, 0, 0]
material = { model = "corotated", young = 1e6, poisson = 0, density = 1000 }
)toml";

TEST(Loads, AForceOnAFaceStretchesABarEvenly) {
  const History run =
      simulate(bar, {"loads.pull={ body = 'bar', where = 'x > 0.999', force = ['0.5 * t', 0, 0] }"});
  EXPECT_NEAR(run.last("inner.x"), 0.33 * 1.1, 1e-8);
  EXPECT_NEAR(run.last("inner.y"), 0.01, 1e-8);
  EXPECT_NEAR(run.last("root.fx"), -1000, 1e-5);
  EXPECT_NEAR(run.last("elastic_energy"), 50, 1e-5);
}

TEST(Loads, PressureFollowsTheShrinkingSurface) {
  // With a stretch s in all directions, the nominal stress E (s − 1) balances −p s², so s = 0.8.
  const History run = simulate(bar, {"pins={}", "time={ step = 1, duration = 8 }",
                                     "loads.deep={ body = 'bar', where = '1', pressure = 312500 }"});
  EXPECT_NEAR(run.last("inner.x"), 0.5 - 0.17 * 0.8, 1e-7);
}

TEST(Pins, ReactWithTheWeightAndItsMoment) {
  const History run = simulate(bar, {"world.gravity=[0, -9.81, 0]", "solids.bar.material.young=1e7"});
  EXPECT_NEAR(run.last("root.fy"), 10 * g, 1e-5);
  EXPECT_NEAR(run.last("root.tz"), 10 * g * run.last("bar.x"), 1e-5);
}

TEST(Pins, AreDrivenByMotionOrByForce) {
  const History moved = simulate(
      bar, {"pins.end={ body = 'bar', where = 'x > 0.999', motion.translate = ['1e-4 * t', 0, 0] }"});
  EXPECT_NEAR(moved.last("end.fx"), 2000, 1e-4);
  EXPECT_NEAR(moved.last("end.x"), 1.2, 1e-14);
  const History pulled =
      simulate(bar, {"pins.end={ body = 'bar', where = 'x > 0.999', free = ['x'], force = [2000, 0, 0] }"});
  EXPECT_NEAR(pulled.last("end.x"), 1.2, 1e-8);
  EXPECT_NEAR(pulled.last("end.fx"), 2000, 1e-4);
}

TEST(Pins, LetGoAtTheirTime) {
  const History run =
      simulate(bar, {"world.gravity=[-9.81, 0, 0]", "time={ step = 0.01, duration = 1, integrator = 'bdf2' }",
                     "pins.root.until=0.4", "solids.bar.material.young=1e9"});
  EXPECT_NEAR(run["root.fx"][40], 10 * g, 1e-3);
  EXPECT_EQ(run["root.fx"][41], 0);
  EXPECT_NEAR(run.last("bar.vx"), -0.6 * g, 1e-6);
}

TEST(Beam, ConvergesToTimoshenkosDeflection) {
  const auto tip = [](int n) {
    return simulate(bar, {fmt::format("solids.bar.box.cells=[{}, {}, {}]", 10 * n, n, n),
                          "solids.bar.material.model=linear",
                          "loads.tip={ body = 'bar', where = 'x > 0.999', force = [0, 1, 0] }",
                          "probes.inner.at=[1, 0, 0]"})
        .last("inner.y");
  };
  const double exact = 1 / (3 * 1e6 * 1e-4 / 12) + 1.2 / (5e5 * 0.01);
  EXPECT_NEAR((4 * tip(8) - tip(4)) / 3, exact, 0.015 * exact);
}

TEST(Beam, NodalVolumeDoesNotLock) {
  const auto tip = [](const std::string& poisson, const std::string& volume) {
    return simulate(bar, {"solids.bar.box.cells=[30, 4, 4]", "solids.bar.material.poisson=" + poisson,
                          "solids.bar.material.volume=" + volume,
                          "loads.tip={ body = 'bar', where = 'x > 0.999', force = [0, 0.1, 0] }",
                          "probes.inner.at=[1, 0, 0]"})
        .last("inner.y");
  };
  // A slender beam's deflection hardly depends on Poisson's ratio.
  EXPECT_NEAR(tip("0.4999", "nodal") / tip("0.3", "nodal"), 1, 0.1);
}

}  // namespace
}  // namespace slipstick::testing
