// Small seeded scenes of several bodies, judged by what must hold in any of them.

#include <gtest/gtest.h>

#include "tests/support/history.h"
#include "tests/support/random.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

constexpr double body_reach = 0.07;  ///< m: no random solid extends farther from its centre.

std::string random_solid(Random& random, int number, const Vector3& place) {
  const std::array<std::string, 3> shapes{fmt::format("box = {{ size = {}, cells = [2, 2, 2] }}",
                                                      toml(Vector3::Constant(0.06) + 0.02 * random.vector())),
                                          "sphere = { radius = 0.045, cells = 4 }",
                                          "cylinder = { radius = 0.04, length = 0.07, cells = [4, 2] }"};
  const std::string& shape = shapes.at(static_cast<std::size_t>(random.between(0, 3)));
  const Vector3 axis = random.vector();
  const double turn = random.between(0, 90);
  const double young = std::pow(10, random.between(5, 9));
  const double density = random.between(200, 2000);
  return fmt::format(
      "solids.solid{}={{ {}, rotate = {{ axis = {}, degrees = {} }}, translate = {}, velocity = [0, -0.7, "
      "0], "
      "material = {{ young = {}, poisson = 0.35, density = {} }} }}",
      number, shape, toml(axis), turn, toml(place), young, density);
}

/// Solids fall on each other and into a hollow, on to the edge of a box, or into a cloth.
Overrides random_scene(unsigned seed) {
  Random random(seed);
  Overrides scene{"time={ step = 0.01, duration = 0.25 }",
                  fmt::format("contact.friction={}", std::max(0.0, random.between(-0.3, 1.2)))};
  for (int k = 0; k < 3; ++k) {
    const Vector3 aside = 0.02 * random.vector();
    scene.push_back(random_solid(random, k, {aside.x(), (2 * k + 1.3) * body_reach, aside.z()}));
  }
  if (seed % 3 == 0) {
    scene.insert(scene.end(),
                 {"obstacles.left.plane.normal=[1, 2, 0]", "obstacles.right.plane.normal=[-1, 2, 0]"});
  } else if (seed % 3 == 1) {
    scene.insert(
        scene.end(),
        {"obstacles.edge={ box.size = [0.2, 0.2, 1], rotate.degrees = 45, translate = [0, -0.14, 0] }",
         "obstacles.floor={ plane = {}, translate = [0, -0.05, 0] }"});
  } else {
    scene.insert(scene.end(), {"cloths.net={ grid = { size = [0.4, 0.4], cells = [8, 8] }, thickness = "
                               "0.001, material = { young = 1e7, poisson = 0.3, density = 400 } }",
                               "pins.rim={ body = 'net', where = 'abs(x) > 0.199' }"});
  }
  return scene;
}

/// Solids may overlap by their skins. They are convex, so shrinking them by 3% takes that overlap away.
State shrunk(State state) {
  for (const Body& body : state.mesh->bodies) {
    if (body.thickness > 0) continue;
    const Points x = body.part(state.mesh->rest) + body.part(state.displacement);
    body.part(state.displacement) -= 0.03 * (x.colwise() - x.rowwise().mean());
  }
  return state;
}

TEST(RandomScenes, SqueezedBallsDoNotDriveThemselvesAlong) {
  const History run = simulate(R"toml(
time = { step = 0.01, duration = 0.25 }
contact.friction = 1.9
obstacles.floor.plane = {}
[solids.lower]
sphere = { radius = 0.0468, cells = 4 }
material = { young = 5.21e8, poisson = 0.499, density = 236, volume = "nodal" }
translate = [-0.008, 0.0477, 0.009]
[solids.upper]
sphere = { radius = 0.0404, cells = 4 }
material = { young = 1.61e7, poisson = 0.3, density = 512 }
translate = [0.0052, 0.1368, 0.0065]
[obstacles.platen]
plane.normal = [0, -1, 0]
translate = [0, 0.1782, 0]
motion = { interpolation = "smooth", keyframes = [{ time = 0.24, translate = [0, -0.0267, 0] }] }
)toml");
  EXPECT_GT(run["numerical_loss"].minCoeff(), -0.01 * run["external_work"].maxCoeff());
}

TEST(RandomScenes, ConvergeWithoutCrossingsOrAGainOfEnergy) {
  for (unsigned seed = 0; seed < 18; ++seed) {
    const History run = simulate("", random_scene(seed));
    const double supply = run["kinetic_energy"][0] + run["external_work"].maxCoeff();
    EXPECT_TRUE(run.converged()) << seed;
    EXPECT_EQ(run["held_vertices"].maxCoeff(), 0) << seed;
    EXPECT_GT(run["contacts"].maxCoeff(), 0) << seed;
    EXPECT_EQ(count_crossings(shrunk(run.end)), 0) << seed;
    EXPECT_LT(run["penetration"].maxCoeff(), 1e-3) << seed;
    EXPECT_GT(run["numerical_loss"].minCoeff(), -0.01 * supply) << seed;
    EXPECT_LE(run.last("impact_loss"), supply) << seed;
  }
}

}  // namespace
}  // namespace slipstick::testing
