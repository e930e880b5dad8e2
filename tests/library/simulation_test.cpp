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

TEST(Library, CopiesOfASceneAreIndependentAndFaultsAreNamed) {
  const Scene scene = Scene::load("incline");
  EXPECT_THAT(refusal([&] { Scene(scene).set("time.stpe", 1).to_toml(); }), HasSubstr("'step'"));
  const Simulation simulation(Scene::from_toml(scene.to_toml()));
  EXPECT_THAT(refusal([&] { simulation.positions("blok"); }), HasSubstr("'block'"));
  EXPECT_THAT(refusal([&] { simulation.value("blok.x"); }), HasSubstr("block.x"));
}

}  // namespace
}  // namespace slipstick::testing
