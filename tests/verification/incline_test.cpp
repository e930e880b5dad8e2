// Coulomb's block on a slope.

#include <gtest/gtest.h>

#include "geometry/calculus/rotation.h"
#include "src/scene/examples.h"
#include "src/studies/rigid_block.h"
#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

const double sliding_acceleration = g * (std::sin(25 * degree) - 0.3 * std::cos(25 * degree));

TEST(Incline, AStuckBlockDoesNotCreepAndTheGroundBearsItsWeight) {
  for (const char* young : {"young=1e6", "young=2e11"}) {
    const History run = simulate(block_scene, {"angle=15", "mu=0.4", young, "time.duration=4"});
    EXPECT_EQ(run.outcome, "stick");
    EXPECT_LT(std::abs(run.late_rate("base.x")), 1e-12);
    EXPECT_NEAR(run.last("ground.fx"), -2 * g * std::sin(15 * degree), 1e-6);
    EXPECT_NEAR(run.last("ground.fy"), 2 * g * std::cos(15 * degree), 1e-6);
    const double moment =
        run.last("block.x") * run.last("ground.fy") - run.last("block.y") * run.last("ground.fx");
    EXPECT_NEAR(run.last("ground.tz"), moment, 1e-7);
  }
}

TEST(Incline, SlidesAtCoulombsAccelerationInAnyDirectionByAnyIntegrator) {
  for (const std::string integrator : {"backward-euler", "bdf2", "newmark"}) {
    for (const double heading : {0.0, 33.0}) {
      const History run = simulate(
          block_scene, {"angle=25", fmt::format("heading={}", heading), "time.integrator=" + integrator});
      // Newmark never loses the vibration that sudden gravity starts.
      const double allowed = integrator == "newmark" ? 1e-3 : 1e-6;
      const Vector2 found(run.late_rate("block.vx"), run.late_rate("block.vz"));
      EXPECT_NEAR(found.norm(), sliding_acceleration, allowed) << integrator;
      // Shearing at the start gives a soft block a slight sideways speed, which friction then wears down.
      EXPECT_NEAR(std::atan2(found[1], found[0]), heading * degree, 10 * allowed) << integrator;
      EXPECT_EQ(run.outcome, "slide");
    }
  }
}

TEST(Incline, TheSparseSolverGivesTheSameAcceleration) {
  const History run = simulate(block_scene, {"angle=25", "contact.newton.dense_limit=0"});
  EXPECT_NEAR(run.late_rate("block.vx"), sliding_acceleration, 1e-6);
  EXPECT_TRUE(run.converged());
}

TEST(Incline, FrictionTakesTheWorkThatDoesNotBecomeMotion) {
  const History run = simulate(block_scene, {"angle=25", "time.integrator=bdf2", "time.step=0.002"});
  const double distance = sliding_acceleration / 2;
  EXPECT_NEAR(run.last("external_work"), 2 * g * std::sin(25 * degree) * distance, 2e-3);
  EXPECT_NEAR(run.last("friction_loss"), 0.3 * 2 * g * std::cos(25 * degree) * distance, 2e-3);
  EXPECT_NEAR(run.last("block.slip"), distance, 1e-3);
  EXPECT_NEAR(run.last("numerical_loss"), 0, 2e-3);
}

TEST(Incline, TopplesAtTheRigidPace) {
  const RigidBlock rigid{0.1, 0.2, 35 * degree, 0.9, g};
  // An independent integration of the rigid block's equation gives 0.2724 s.
  EXPECT_NEAR(rigid.time_to_tilt(30 * degree), 0.2724, 1e-4);
  const History run =
      simulate(block_scene, {"angle=35", "mu=0.9", "young=1e9", "time.step=0.002724", "time.duration=0.2724",
                             "time.integrator=bdf2", "solids.block.box.cells=[6, 12, 2]"});
  EXPECT_NEAR(run.last("block.tilt"), 30, 0.5);
}

TEST(Incline, BlocksSideBySideEachFollowTheirOwnFriction) {
  Overrides scene{"angle=20", "time.duration=0.4"};
  std::string pairs;
  const std::array frictions{0.0, 0.1, 0.2, 0.3, 0.6};
  for (std::size_t k = 0; k < frictions.size(); ++k) {
    scene.push_back(fmt::format(
        "solids.b{}={{ box = {{ size = [0.1, 0.05, 0.1], cells = [2, 1, 2] }}, translate = [0, 0.025, {}], "
        "material = {{ young = 1e7, poisson = 0.3, density = 1e{} }} }}",
        k, k + 1, k));
    pairs += fmt::format("{{ between = ['b{}', 'ground'], friction = {} }},", k, frictions[k]);
  }
  scene.push_back("contact.pairs=[" + pairs + "]");
  const History run = simulate(block_scene, scene);
  EXPECT_TRUE(run.converged());
  for (std::size_t k = 0; k < frictions.size(); ++k) {
    const double coulomb = g * std::max(0.0, std::sin(20 * degree) - frictions[k] * std::cos(20 * degree));
    EXPECT_NEAR(run.late_rate(fmt::format("b{}.vx", k)), coulomb, 1e-7) << k;
  }
}

TEST(Incline, OutcomesChangeAtTheRigidThresholds) {
  const auto outcome = [](double angle, double mu) {
    return simulate(std::string(example("incline").text),
                    {fmt::format("angle={}", angle), fmt::format("mu={}", mu), "world.gravity_ramp=0.3",
                     "time.duration=2"})
        .outcome;
  };
  EXPECT_EQ(outcome(21.7, 0.4), "stick");
  EXPECT_EQ(outcome(21.9, 0.4), "slide");
  EXPECT_EQ(outcome(26.2, 0.8), "stick");
  EXPECT_EQ(outcome(26.8, 0.8), "topple");
  EXPECT_EQ(outcome(38, 0.485), "slide");
  EXPECT_EQ(outcome(38, 0.515), "topple");
}

TEST(Incline, StaticFrictionHoldsWhatKineticFrictionCannotStop) {
  const Overrides slope{"angle=25", "contact.friction={ static = 0.9, kinetic = 0.3 }",
                        "solids.block.box.size=[0.8, 0.2, 0.1]"};
  EXPECT_EQ(simulate(block_scene, slope).outcome, "stick");
  Overrides nudged = slope;
  nudged.emplace_back("solids.block.velocity=[0.05, 0, 0]");
  EXPECT_NEAR(simulate(block_scene, nudged).late_rate("block.vx"), sliding_acceleration, 1e-6);
}

TEST(Incline, APairHasItsOwnFrictionAndColumns) {
  const History run = simulate(
      block_scene, {"angle=5", "mu=2", "contact.pairs=[{ between = ['ground', 'block'], friction = 0.05 }]"});
  const double normal_force = 2 * g * std::cos(5 * degree);
  EXPECT_NEAR(run.last("ground.block.normal_force"), normal_force, 1e-6);
  EXPECT_NEAR(run.last("ground.block.tangential_force"), 0.05 * normal_force, 1e-6);
  EXPECT_NEAR(run.last("ground.block.area"), 0.01, 1e-5);
  EXPECT_EQ(run.last("ground.block.stuck_area"), 0);
}

TEST(Incline, AThrownBlockStopsWhereCoulombSaysAndCountsAsStuck) {
  const History run =
      simulate(block_scene, {"solids.block.velocity=[1.5, 0, 2]", "time.integrator=bdf2", "time.step=0.002"});
  EXPECT_NEAR(std::hypot(run.last("block.x"), run.last("block.z")), 2.5 * 2.5 / (2 * 0.3 * g), 1e-3);
  EXPECT_EQ(run.outcome, "stick");
}

TEST(Units, MillimetresGiveTheSameMotion) {
  const Overrides topple{"angle=35", "mu=0.9", "time.duration=0.6"};
  Overrides scaled = topple;
  // Millimetres, kilograms and seconds.
  scaled.insert(scaled.end(), {"solids.block.scale=1000", "solids.block.translate=[0, 100, 0]", "young=1e4",
                               "solids.block.material.density=1e-6", "contact.stick_speed=0.1",
                               "world.gravity=['1000 * slope', '-9810 * cos(angle*deg)', 0]"});
  const History metres = simulate(block_scene, topple);
  const History millimetres = simulate(block_scene, scaled);
  ASSERT_GT(metres.last("block.tilt"), 80);
  EXPECT_LT((millimetres["block.x"] / 1000 - metres["block.x"]).cwiseAbs().maxCoeff(), 1e-8);
  EXPECT_TRUE(millimetres.converged());
}

TEST(Units, TenKilometresFromTheOriginGiveTheSameMotion) {
  for (const char* angle : {"angle=15", "angle=35"}) {
    const Overrides near{angle, "mu=0.9", "time.duration=0.6"};
    Overrides far = near;
    far.insert(far.end(), {"solids.block.translate=[1e4, 10000.1, -1e4]",
                           "obstacles.ground.translate=[0, 1e4, 0]", "probes.base.where=y < 10000.001"});
    const History here = simulate(block_scene, near);
    const History there = simulate(block_scene, far);
    EXPECT_LT(((there["block.x"] - here["block.x"]).array() - 1e4).abs().maxCoeff(), 1e-8);
    EXPECT_EQ(there.outcome, here.outcome);
    EXPECT_TRUE(there.converged());
  }
}

}  // namespace
}  // namespace slipstick::testing
