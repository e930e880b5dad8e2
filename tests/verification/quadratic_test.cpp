// Quadratic elements against beam theory and exact solutions.

#include <gmock/gmock.h>

#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

/// With Poisson's ratio 0, the clamp disturbs nothing.
constexpr const char* slender_beam = R"toml(
world.gravity = [0, 0, 0]
time = { integrator = "static", step = 1, duration = 1 }
pins.root = { body = "beam", where = "x < 1e-9" }
loads.tip = { body = "beam", where = "x > 1 - 1e-9", force = [0, -1e-3, 0] }
probes = { end = { body = "beam", where = "x > 1 - 1e-9" }, inside = { body = "beam", at = [0.53, 0, 0.004] } }
[solids.beam]
box = { size = [1, 0.04, 0.04], cells = [16, 1, 1] }
translate = [0.5, 0, 0]
order = 2
material = { young = 1e7, poisson = 0, density = 1000 }
)toml";

constexpr const char* round_ball = R"toml(
world.gravity = [0, 0, 0]
time = { step = 100, duration = 100 }
loads.sea = { body = "ball", where = "1", pressure = 10 }
[solids.ball]
sphere = { radius = 1, cells = 4 }
order = 2
material = { young = 1e6, poisson = 0.3, density = 1000 }
damping.mass = 1
)toml";

TEST(Quadratic, OneCellThroughABeamBendsAsBeamTheorySays) {
  const double stiffness = 1e7 * std::pow(0.04, 4) / 12;
  const auto sag = [&](double x) { return -1e-3 * x * x * (3 - x) / (6 * stiffness); };
  const History run = simulate(slender_beam);
  EXPECT_NEAR(run.last("end.y") / sag(1), 1, 0.005);
  EXPECT_NEAR(run.last("inside.y") / sag(0.53), 1, 0.005);
  EXPECT_THAT(run.warnings, ::testing::IsEmpty());
  // Near incompressibility the clamp stiffens it a little, and nothing locks.
  EXPECT_NEAR(simulate(slender_beam, {"solids.beam.material.poisson=0.4999"}).last("end.y") / sag(1), 1,
              0.03);
}

TEST(Quadratic, LinearElementsSayThatTheyLockOnlyWhereTheyBend) {
  EXPECT_THAT(simulate(slender_beam, {"solids.beam.order=1"}).warnings,
              ::testing::ElementsAre(::testing::HasSubstr("order = 2")));
  EXPECT_THAT(simulate(slender_beam, {"solids.beam.order=1", "loads.tip.force=[1, 0, 0]"}).warnings,
              ::testing::IsEmpty());
}

TEST(Quadratic, ARoundBodyKeepsItsVolumeAndShrinksEvenlyUnderPressure) {
  const History run = simulate(round_ball);
  const double volume = run["sea.volume"][0];
  EXPECT_NEAR(volume / (4 * std::numbers::pi / 3), 1, 0.002);
  EXPECT_NEAR(run.end.mesh->bodies[0].mass / (1000 * volume), 1, 1e-3);
  EXPECT_NEAR((1 - run.last("sea.volume") / volume) / (10 * 3 * (1 - 2 * 0.3) / 1e6), 1, 2e-3);
  EXPECT_LT(simulate(round_ball, {"solids.ball.order=1"})["sea.volume"][0], 0.95 * volume);
}

TEST(Quadratic, ABlockSlidesByCoulombsLawUnderEachMethodAndIntegrator) {
  const double sliding = g * (std::sin(25 * degree) - 0.3 * std::cos(25 * degree));
  for (const char* choice :
       {"contact.method=auto", "contact.method=multipliers", "contact.method=lcp", "contact.method=pd",
        "contact.method=geometric", "time.integrator=bdf2", "time.integrator=newmark"}) {
    const bool is_geometric = std::string(choice).ends_with("geometric");
    const History run =
        simulate(block_scene, {"angle=25", "solids.block.order=2", "solids.block.box.cells=[1, 2, 1]", choice,
                               "time.duration=0.4", is_geometric ? "time.substeps=auto" : "time.substeps=1"});
    EXPECT_NEAR(run.late_rate("block.vx") / sliding, 1, 1e-3) << choice;
  }
}

}  // namespace
}  // namespace slipstick::testing
