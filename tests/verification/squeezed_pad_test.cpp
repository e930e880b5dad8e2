// A slippery pad under a punch. In a long step it slides by elements, and leaves the features that it met.

#include <gtest/gtest.h>

#include "tests/support/files.h"
#include "tests/support/history.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

using ::testing::Contains;
using ::testing::Not;

/// The punch's lowest point starts 1 mm above the pad, `off` its centre, and comes halfway down.
constexpr const char* pad_scene = R"toml(
parameters = { off = 0.015, speed = 0.16 }
time = { step = 0.05, duration = 0.4 }
contact.friction = 0

[solids.pad]
box = { size = [0.1, 0.05, 0.1], cells = [5, 3, 5] }
translate = [0, 0.025, 0]
material = { young = 1e6, poisson = 0.4, density = 1000 }

[obstacles.punch]
translate = ["off", 0.111, 0]
motion.translate = [0, "-min(speed * t, 0.025)", 0]
)toml";

constexpr double punch_radius = 0.06;

class SqueezedPad : public ::testing::Test {
 protected:
  std::string mesh(const std::string& name, const TriangleMesh& surface) const {
    return fmt::format("obstacles.{}.mesh='{}'", name,
                       folder.write(name + ".obj", obj_text(surface)).string());
  }

  std::string faceted_ball() const {
    TriangleMesh ball = box_surface({1, 1, 1}, {6, 6, 6});
    for (auto vertex : ball.vertices.colwise()) vertex = punch_radius * vertex.normalized();
    return mesh("punch", ball);
  }

  std::string faceted_roller() const {
    TriangleMesh roller = box_surface({1, 1, 0.2}, {6, 6, 1});
    for (auto vertex : roller.vertices.colwise())
      vertex.head<2>() =
          2 * punch_radius * vertex.head<2>().lpNorm<Eigen::Infinity>() * vertex.head<2>().normalized();
    return mesh("punch", roller);
  }

  /// On a flat mesh whose diagonal runs under the pad.
  History press(Overrides changes) const {
    changes.insert(changes.end(),
                   {mesh("floor", box_surface({9, 0.1, 9})), "obstacles.floor.translate=[0, -0.05, 0]"});
    History run = simulate(pad_scene, changes);
    EXPECT_TRUE(run.converged());
    return run;
  }

  TempFolder folder;
};

TEST_F(SqueezedPad, LongStepsEjectItAboutAsFarAsShortOnes) {
  // One ejection is chaotic, and may go a fifth as far as the next. So eight are added up.
  const auto distance = [&](const std::string& punch, const char* step) {
    double sum = 0;
    for (int millimetres = 18; millimetres <= 32; millimetres += 2)
      sum -= press({punch, fmt::format("off={}e-3", millimetres), "speed=0.32", step}).last("pad.x");
    return sum;
  };
  for (const std::string& punch :
       {faceted_ball(), fmt::format("obstacles.punch.sphere.radius={}", punch_radius)})
    EXPECT_NEAR(distance(punch, "time.step=0.05") / distance(punch, "time.step=0.002"), 1, 0.5) << punch;
}

TEST_F(SqueezedPad, AFlatFloorWithoutFrictionGivesNoSidewaysForce) {
  for (const char* off : {"off=0.015", "off=0.025"}) {
    const History run = press({faceted_ball(), off, "time.step=0.025"});
    EXPECT_LT(run["floor.fx"].cwiseAbs().maxCoeff(), 1e-6 * run["floor.fy"].maxCoeff()) << off;
  }
}

TEST_F(SqueezedPad, WithoutHalvingTheRunWarnsOfContactsThatItOverran) {
  const auto warns = Contains(AllOf(HasSubstr("'pad'"), HasSubstr("pushed it across open gaps")));
  Overrides scene{faceted_ball(), "off=0.007", "time.duration=0.2", "time.halving=false"};
  EXPECT_THAT(press(scene).warnings, warns);
  // A far body with much more energy does not hide them.
  scene.emplace_back(
      "rigids.ball={ sphere.radius = 0.3, density = 1000, translate = [7, 9, 0], velocity = [50, 0, 0] }");
  EXPECT_THAT(press(scene).warnings, warns);
  scene.emplace_back("contact.friction=0.5");
  EXPECT_THAT(press(scene).warnings, Not(warns));
}

TEST_F(SqueezedPad, OneConvexPunchNeverPinchesItAgainstItself) {
  for (const char* speed : {"speed=0.16", "speed=0.32"})
    EXPECT_EQ(press({faceted_roller(), "off=0.025", speed}).last("punch.fy"), 0) << speed;
}

TEST_F(SqueezedPad, TheRidgeOfABoxDoesNotCutThroughItsEdges) {
  constexpr double two_skins = 2 * 0.005 * 0.02;
  const History run = press({"obstacles.punch.box.size=[0.085, 0.085, 0.3]",
                             "obstacles.punch.rotate.degrees=30", "off=0.025", "contact.friction=0.05"});
  EXPECT_LT(run["penetration"].maxCoeff(), two_skins);
}

TEST_F(SqueezedPad, ItComesToRestUnderTheRidgeOfABoxAsUnderThatOfAMesh) {
  const auto force_at_rest = [&](const std::string& punch) {
    const History run =
        press({punch, "obstacles.punch.rotate.degrees=35", "off=0.001", "contact.friction=0.2",
               "obstacles.punch.motion.translate=[0, '-min(speed * t, 0.01)', 0]"});
    const Vector force = run["punch.fy"].tail(3);
    EXPECT_NEAR(force.minCoeff() / force.maxCoeff(), 1, 0.003) << punch;
    return force.mean();
  };
  EXPECT_NEAR(force_at_rest("obstacles.punch.box.size=[0.085, 0.085, 0.3]") /
                  force_at_rest(mesh("punch", box_surface({0.085, 0.085, 0.3}))),
              1, 0.02);
}

}  // namespace
}  // namespace slipstick::testing
