#include <slipstick/simulation.h>

#include "tests/support/files.h"
#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

TEST(Library, ASlidingBlocksContactsObeyCoulomb) {
  Simulation simulation(
      Scene::from_toml(block_scene).set("angle", 20).set("mu", 0.2).set("time.duration", 0.5));
  while (!simulation.is_finished()) ASSERT_TRUE(simulation.step().converged);
  Vector3 total = Vector3::Zero();
  for (const ContactPoint& contact : simulation.contacts()) {
    EXPECT_EQ(contact.body + " " + contact.other, "block ground");
    EXPECT_TRUE(contact.sliding);
    EXPECT_NEAR(contact.position.y(), 0, 1e-9);
    total += contact.force;
  }
  const double normal = 2 * g * std::cos(20 * std::numbers::pi / 180);
  EXPECT_NEAR(total.y(), normal, 1e-4);
  EXPECT_NEAR(total.x(), -0.2 * normal, 1e-4);
  EXPECT_NEAR(simulation.value("ground.fy"), normal, 1e-4);
  EXPECT_NEAR(simulation.velocities("block").row(0).mean(), simulation.value("block.vx"), 1e-4);
  EXPECT_EQ(simulation.elements("block").maxCoeff() + 1, simulation.positions("block").cols());
}

TEST(Library, SetsForcesStatesAndPinTargets) {
  for (const int order : {1, 2}) {
    Scene scene = Scene::from_toml(block_scene);
    scene.set_toml("obstacles", "{}").set("world.gravity", {0, 0, 0}).set("solids.block.order", order);
    scene.set_toml("solids.block.box.cells", "[1, 2, 1]");
    Simulation free(scene);
    const Points placed = free.positions("block");
    const Index count = placed.cols();
    free.set_state("block", placed.colwise() + Vector3(1, 0, 0), Vector3(0, 3, 0).replicate(1, count));
    free.set_forces("block", Vector3(0, 0, 4.0 / static_cast<double>(count)).replicate(1, count));
    free.step();
    EXPECT_NEAR(free.value("block.x"), 1, 1e-7);
    EXPECT_NEAR(free.value("block.vy"), 3, 1e-6);
    EXPECT_NEAR(free.value("block.vz"), 4 * free.time() / 2, 1e-6);
    EXPECT_THAT(refusal([&] { free.set_forces("block", Points::Zero(3, 2)); }), HasSubstr("2 columns"));

    Simulation held(scene.set_toml("pins.top", "{ body = 'block', where = 'y > 0.199' }"));
    const std::vector<int> top = held.pin_vertices("top");
    Points targets = placed(Eigen::indexing::all, top);
    targets.row(1) += 0.1 * targets.row(0).cwiseAbs2();
    held.set_pin_targets("top", targets);
    held.step();
    EXPECT_LT((held.positions("block")(Eigen::indexing::all, top) - targets).norm(), 1e-12);
  }
}

TEST(Library, CopiesOfASceneAreIndependentAndFaultsAreNamed) {
  const Scene scene = Scene::load("incline");
  EXPECT_THAT(refusal([&] { Scene(scene).set("time.stpe", 1).to_toml(); }), HasSubstr("'step'"));
  const Simulation simulation(Scene::from_toml(scene.to_toml()));
  EXPECT_THAT(refusal([&] { simulation.positions("blok"); }), HasSubstr("'block'"));
  EXPECT_THAT(refusal([&] { simulation.value("blok.x"); }), HasSubstr("block.x"));
}

}  // namespace
}  // namespace slipstick::testing
