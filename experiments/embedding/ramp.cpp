// A block on a slope of 20 degrees. With enough friction, the contacts carry its weight.

#include <slipstick/simulation.h>

#include <iostream>

int main() try {
  slipstick::Scene scene;
  scene.set("parameters.slope", 20)
      .set_toml("world.gravity", "['9.81 * sin(slope * deg)', '-9.81 * cos(slope * deg)', 0]")
      .set("contact.friction", 0.5)
      .set("solids.block.box.size", {0.2, 0.1, 0.1})
      .set("solids.block.translate", {0, 0.05, 0})
      .set_toml("solids.block.material", "{ young = 1e7, poisson = 0.3, density = 1000 }")
      .set("obstacles.ground.plane.normal", {0, 1, 0});

  slipstick::Simulation simulation(scene);
  while (!simulation.is_finished()) {
    if (!simulation.step().converged) std::cerr << "not converged at " << simulation.time() << " s\n";
  }

  slipstick::Vector3 total = slipstick::Vector3::Zero();
  for (const slipstick::ContactPoint& contact : simulation.contacts()) total += contact.force;
  std::cout << "friction " << -total.x() << " N, normal force " << total.y() << " N\n";
} catch (const slipstick::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
