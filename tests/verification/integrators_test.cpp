#include <gtest/gtest.h>

#include <complex>
#include <numbers>

#include "src/diagnostics/vibration.h"
#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

// A cube of one cell, held below and with a lid that moves along y only, is a mass on a spring: m = 0.5 kg
// and k = E A / L = 200 N/m, so ω = 20 rad/s.
const char* const oscillator = R"toml(
world.gravity = [0, 0, 0]
pins.floor = { body = "cube", where = "y < 0" }
pins.lid = { body = "cube", where = "y > 0", free = ["y"], force = [0, 0.2, 0] }
contact.tolerance = 1e-12

[solids.cube]
box = { size = [0.1, 0.1, 0.1], cells = [1, 1, 1] }
material = { model = "linear", young = 2000, poisson = 0, density = 1000 }
)toml";

constexpr double omega = 20;
constexpr double static_lift = 1e-3;

History swing(const std::string& integrator, double step, double duration, Overrides more = {}) {
  more.insert(more.end(), {"time.integrator=" + integrator, fmt::format("time.step={}", step),
                           fmt::format("time.duration={}", duration)});
  return simulate(oscillator, more);
}

const std::vector<std::pair<std::string, double>> orders{{"backward-euler", 1}, {"bdf2", 2}, {"newmark", 2}};

TEST(Integrators, ConvergeToTheDampedOscillatorAtTheirOrder) {
  const double zeta = (0.5 / omega + 0.004 * omega) / 2;
  const double damped = omega * std::sqrt(1 - zeta * zeta);
  for (const auto& [integrator, order] : orders) {
    const auto error = [&, &name = integrator](double step) {
      const History run = swing(name, step, 0.5, {"solids.cube.damping={ mass = 0.5, stiffness = 0.004 }"});
      const Eigen::ArrayXd t = run["time"];
      const Eigen::ArrayXd decay =
          (-zeta * omega * t).exp() * ((damped * t).cos() + zeta * omega / damped * (damped * t).sin());
      return (run["lid.y"].array() - 0.05 - static_lift * (1 - decay)).abs().maxCoeff();
    };
    EXPECT_NEAR(std::log2(error(1e-3) / error(5e-4)), order, 0.06) << integrator;
  }
}

TEST(Integrators, KeepTheirOrderUnderLargeStrainAndMovingPins) {
  for (const auto& [integrator, order] : orders) {
    const auto top = [&, &name = integrator](double step) {
      return swing(name, step, 0.2,
                   {"solids.cube.material.model=stable-neo-hookean", "solids.cube.damping.stiffness=0.01",
                    "pins.floor.motion.rotate={ axis = [1, 0, 1], degrees = '3000 * t^3' }",
                    "pins.lid.free=['x', 'y']", "pins.lid.force=['3 * sin(9 * t)', 2, 0]"})
          .last("lid.x");
    };
    EXPECT_NEAR(std::log2((top(1e-3) - top(5e-4)) / (top(5e-4) - top(2.5e-4))), order, 0.1) << integrator;
  }
}

TEST(Integrators, DampAsTheirAmplificationFactorsSay) {
  const double x = omega * 0.01;
  const std::complex<double> z(0, x);
  const std::map<std::string, double> factors{
      {"backward-euler", 1 / std::hypot(1, x)},
      {"bdf2", std::abs((2.0 + std::sqrt(1.0 + 2.0 * z)) / (3.0 - 2.0 * z))},
      {"newmark", 1}};
  for (const auto& [integrator, factor] : factors) {
    const History run = swing(integrator, 0.01, 1);
    // The lid has half of the mass.
    const Vector amplitude =
        ((run["lid.y"].array() - 0.05 - static_lift).square() + (2 * run["cube.vy"].array() / omega).square())
            .sqrt();
    EXPECT_NEAR(amplitude[100] / amplitude[50], std::pow(factor, 50), 1e-8) << integrator;
  }
}

TEST(Integrators, NewmarkClosesTheEnergyBudget) {
  const History run = swing("newmark", 0.01, 3, {"solids.cube.damping={ mass = 2, stiffness = 0.02 }"});
  EXPECT_LT(run["numerical_loss"].cwiseAbs().maxCoeff(), 1e-14);
  EXPECT_NEAR(run.last("damping_loss"), 0.2 * static_lift / 2, 1e-9);
}

TEST(Integrators, NoneGainsEnergyAtAnImpact) {
  for (const auto& [integrator, order] : orders) {
    for (const char* young : {"young=1e5", "young=1e9"}) {
      for (const double height : {0.1, 0.103, 0.108, 0.15}) {
        const History run =
            simulate(block_scene, {"time.integrator=" + integrator, young, "world.gravity=[0, 0, 0]",
                                   "solids.block.damping.stiffness=0", "solids.block.velocity=[0, -1, 0]",
                                   fmt::format("solids.block.translate.1={}", height), "probes={}"});
        EXPECT_GT(run["contacts"].maxCoeff(), 0);
        EXPECT_LE((run["kinetic_energy"] + run["elastic_energy"]).maxCoeff(), 1 + 1e-9)
            << integrator << height;
      }
    }
  }
}

TEST(Vibration, APinnedCubeAndAFreeBarHaveTheirFrequencies) {
  const RunningScene cube(parse_scene(oscillator, "", {}));
  EXPECT_NEAR(2 * std::numbers::pi * natural_modes(cube.model(), cube.state(), 1).frequencies[0], omega,
              1e-10);

  const RunningScene bar(parse_scene(
      oscillator, "", {}, {"pins={}", "solids.cube.box={ size = [1, 0.2, 0.2], cells = [40, 2, 2] }"}));
  const Vector frequencies = natural_modes(bar.model(), bar.state(), 16).frequencies;
  EXPECT_TRUE(frequencies.head(6).isZero(0));
  EXPECT_GT(frequencies[6], 0.1);
  const double axial = std::sqrt(2000.0 / 1000) / 2;
  EXPECT_LT((frequencies.array() - axial).abs().minCoeff(), 1e-3 * axial);
}

TEST(Newmark, AStiffBlockLeavesATurntableAtCoulombsLimit) {
  constexpr const char* turntable = R"toml(
    parameters.young = 2e11
    time = { duration = 1.44, integrator = "newmark" }
    contact.friction = 0.3
    pins.drive = { body = "table", where = "y < -0.0099", motion.rotate = { axis = [0, 1, 0], degrees = "2 * t^2 / deg" } }
    [solids.block]
    box = { size = [0.01, 0.004, 0.01], cells = [2, 1, 2] }
    translate = [0.1, 0.002, 0]
    material = { young = "young", poisson = 0.3, density = 1000 }
    [solids.table]
    cylinder = { radius = 0.2, length = 0.01, cells = [8, 1] }
    translate = [0, -0.005, 0]
    material = { young = "young", poisson = 0.3, density = 1000 }
  )toml";
  // 0.1 m × hypot(4, 16 t²) reaches μg at 1.35 s.
  for (const auto& [young, step] : {std::pair("young=2e11", 0.01), {"young=1e10", 0.015}}) {
    const History run = simulate(turntable, {young, fmt::format("time.step={}", step)});
    const Vector radius = (run["block.x"].cwiseAbs2() + run["block.z"].cwiseAbs2()).cwiseSqrt();
    EXPECT_NEAR(radius[std::lround(1.32 / step)], 0.1, 1e-6) << young;
    EXPECT_GT(radius[radius.size() - 1], 0.1 + 1e-4) << young;
  }
}

TEST(Newmark, ABodyThatSquirtsOutOfASqueezeGainsUnderOnePercent) {
  const History run = simulate(R"toml(
    time = { step = 0.001, duration = 0.19, integrator = "newmark" }
    contact.friction = 0
    obstacles.floor.plane = {}
    [solids.pad]
    box = { size = [0.0603, 0.056, 0.118], cells = [2, 2, 3] }
    material = { young = 36100, poisson = 0.49, density = 691, volume = "nodal" }
    damping.stiffness = 0.000123
    translate = [-0.0056, 0.0292, 0]
    [solids.peg]
    cylinder = { radius = 0.0315, length = 0.0826, cells = [4, 3] }
    material = { young = 2.51e7, poisson = 0.49, density = 524, volume = "nodal" }
    damping.stiffness = 0.000943
    translate = [-0.0059, 0.0997, -0.0036]
    [obstacles.platen]
    box.size = [0.4, 0.04, 0.4]
    translate = [0, 0.162, 0]
    motion.translate = [0, "-0.0156 * smoothstep(0, 0.15, t)", 0]
  )toml");
  EXPECT_GT(std::abs(run.last("peg.z")), 0.02);
  EXPECT_GT(run["numerical_loss"].minCoeff(), -0.01 * run["external_work"].maxCoeff());
}

}  // namespace
}  // namespace slipstick::testing
