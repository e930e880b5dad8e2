// The models of rubber and Prony series, against the closed forms of uniform tension.

#include "tests/support/files.h"
#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

/// A unit cube on three rollers, so that the grip's force is the nominal stress.
constexpr const char* pulled_cube = R"toml(
parameters = { stretch = 2, rise = 1 }
world.gravity = [0, 0, 0]
time = { integrator = "static", step = 0.1, duration = 1 }
[solids.cube]
box = { size = [1, 1, 1], cells = [1, 1, 1] }
translate = [0.5, 0.5, 0.5]
[pins]
left = { body = "cube", where = "x < 0.1", axes = ["x"] }
floor = { body = "cube", where = "y < 0.1", axes = ["y"] }
back = { body = "cube", where = "z < 0.1", axes = ["z"] }
grip = { body = "cube", where = "x > 0.9", axes = ["x"], motion.translate = ["(stretch - 1) * min(t / rise, 1)", 0, 0] }
)toml";

History pull(const std::string& material, Overrides overrides = {}) {
  overrides.insert(overrides.begin(),
                   "solids.cube.material={ density = 1000, volume = 'nodal', " + material + " }");
  return simulate(pulled_cube, overrides);
}

TEST(Rubber, EachModelGivesItsDataSheetsStress) {
  for (const double stretch : {0.6, 2.5}) {
    const double gaussian = 2 * (stretch - 1 / (stretch * stretch));
    const double excess = stretch * stretch + 2 / stretch - 3;
    const auto power = [&](double mu, double alpha) {
      return 2 * mu / alpha * (std::pow(stretch, alpha - 1) - std::pow(stretch, -alpha / 2 - 1));
    };
    const std::map<std::string, double> stresses{
        {"model = 'mooney-rivlin', c10 = 2e5, c01 = 5e4", gaussian * (2e5 + 5e4 / stretch)},
        {"model = 'yeoh', c10 = 2e5, c20 = -3e3, c30 = 1e2",
         gaussian * (2e5 - 6e3 * excess + 3e2 * excess * excess)},
        {"model = 'ogden', mu = [4e5, 3e3], alpha = [1.5, 4]", power(4e5, 1.5) + power(3e3, 4)}};
    for (const auto& [constants, stress] : stresses) {
      for (const char* order : {"solids.cube.order=1", "solids.cube.order=2"}) {
        const History run = pull(constants + ", bulk = 1e10", {order, fmt::format("stretch={}", stretch)});
        EXPECT_NEAR(run.last("grip.fx") / stress, 1, 5e-4) << constants << order;
        EXPECT_THAT(run.warnings, ::testing::IsEmpty());
      }
    }
  }
}

TEST(Rubber, UnstableConstantsAreNamedOnceARunReachesThem) {
  // The true stress 2 (λ² − 1/λ) (c10 + 2 c20 (I₁ − 3)) peaks at λ = 1.9.
  const std::string softening = "model = 'yeoh', c10 = 1e5, c20 = -1.3e4, bulk = 1e8";
  EXPECT_THAT(pull(softening, {"stretch=1.6"}).warnings, ::testing::IsEmpty());
  EXPECT_THAT(pull(softening, {"stretch=2.1"}).warnings, ::testing::Contains(HasSubstr("was unstable")));
}

TEST(Rubber, ConstantsThatDoNotFitTheModelAreRefused) {
  const std::map<std::string, std::string> causes{
      {"model = 'yeoh', bulk = 1e8", "lacks 'c10'"},
      {"model = 'yeoh', c10 = 1e5", "either `bulk` or `poisson`"},
      {"model = 'yeoh', c10 = 1e5, young = 1e6, poisson = 0.4", "young does not apply"},
      {"young = 1e6, poisson = 0.4, c10 = 1e5", "c10 does not apply"},
      {"model = 'ogden', mu = [1e5, 1e3], alpha = 2, bulk = 1e8", "same number"},
      {"young = 1e6, poisson = 0.4, prony = [{ g = 0.6, tau = 1 }, { g = 0.4, tau = 2 }]", "100%"}};
  for (const auto& cause : causes) EXPECT_THAT(refusal([&] { pull(cause.first); }), HasSubstr(cause.second));
}

TEST(Prony, AHeldStretchRelaxesByItsSeriesAndTheLossIsBooked) {
  for (const std::string model :
       {"model = 'yeoh', c10 = 1e5, c20 = 1e4, bulk = 1e10", "young = 1e6, poisson = 0.49999"}) {
    const Overrides held{"stretch=1.5", "rise=0.002", "time.step=0.002", "time.duration=0.4",
                         "solids.cube.order=2"};
    const History elastic = pull(model, held);
    const History run = pull(model + ", prony = [{ g = 0.3, tau = 0.05 }, { g = 0.2, tau = 1 }]", held);
    for (const int step : {25, 200}) {
      const double time = 0.002 * (step - 0.5);
      EXPECT_NEAR(run["grip.fx"][step] / elastic.last("grip.fx"),
                  0.5 + 0.3 * std::exp(-time / 0.05) + 0.2 * std::exp(-time), 2e-3)
          << model;
    }
    // While it is held, whatever leaves the elastic energy is the loss.
    const double released = run["elastic_energy"][1] - run.last("elastic_energy");
    EXPECT_GT(released, 0.3 * elastic.last("elastic_energy"));
    EXPECT_NEAR((run.last("damping_loss") - run["damping_loss"][1]) / released, 1, 1e-3);
  }
}

TEST(Prony, ACycleLosesWhatTheLossModulusGives) {
  // At ω τ = 1 the loss modulus is g E / 2, and a cycle loses π times that times the amplitude squared.
  const History run =
      pull("young = 1e6, poisson = 0.49999, prony = [{ g = 0.4, tau = 1 }]",
           {"pins.grip.motion.translate.0='1e-3 * sin(t)'", "time.step='pi / 50'", "time.duration='6 * pi'"});
  EXPECT_NEAR((run.last("damping_loss") - run["damping_loss"][200]) / (std::numbers::pi * 0.2e6 * 1e-6), 1,
              2e-3);
}

}  // namespace
}  // namespace slipstick::testing
