// The closed forms repeat the numbers of the scenes in this folder. An event is seen only once the body has a
// certain speed or tilt, so its expected time includes the delay until then.

#include "src/studies/scoreboard/friction_tests.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "geometry/calculus/rotation.h"
#include "src/scene/examples.h"

namespace slipstick {
namespace {

constexpr double earth_gravity = 9.81;

/// It lies on no edge of a pyramid with four or eight sides.
constexpr double oblique_heading = 20 * degree;

/// The speed at which a body counts as sliding, m/s. Smoothed friction creeps more slowly.
constexpr double onset_speed = 0.005;

using Answers = std::vector<FrictionTest::Answer>;

Answers heading_for(double length, double heading, const std::string& along_x, const std::string& along_z) {
  return {{along_x, length * std::cos(heading), length}, {along_z, length * std::sin(heading), length}};
}

/// Past the friction angle φ, the acceleration is g sin(θ − φ) / cos φ.
Answers friction_angle_answers() {
  constexpr double rate = 4 * degree;
  const double angle = std::atan(0.4);
  const double delay = std::acos(1 - onset_speed * rate * std::cos(angle) / earth_gravity);
  return {{"onset", (angle + delay - 16 * degree) / rate, angle / rate}};
}

Answers heading_answers() {
  Answers answers;
  for (const auto& [slab, heading] : {std::pair("a", 0.0), {"b", 15.0}, {"c", 30.0}, {"d", 67.5}}) {
    const Answers own = heading_for((0.5 - 0.3) * earth_gravity, heading * degree, fmt::format("{}_x", slab),
                                    fmt::format("{}_z", slab));
    answers.insert(answers.end(), own.begin(), own.end());
  }
  return answers;
}

/// About its edge, at the distance r from its centre, the tilt grows as rate × (sinh(ωt) / ω − t) with ω² =
/// 3g / 4r.
Answers tipping_answers() {
  constexpr double rate = 2 * degree;
  constexpr double onset_tilt = 2 * degree;
  const double angle = std::atan(0.5);
  const double growth = std::sqrt(3 * earth_gravity / (4 * std::hypot(0.05, 0.1)));
  double delay = 0;
  for (int round = 0; round < 20; ++round) delay = std::asinh(growth * (onset_tilt / rate + delay)) / growth;
  return {{"onset", (angle - 23 * degree) / rate + delay, angle / rate}};
}

/// The grip reaches 1 after a second, and the block then falls at g (1 − grip).
Answers grasp_answers() {
  constexpr double rate = 0.2;
  return {{"onset", 1 + std::sqrt(2 * onset_speed / (earth_gravity * rate)), 1 / rate}};
}

/// Without Poisson's effect the stress is uniaxial, and the top's centre sinks by ρ g H² / E times 2 + 1/3.
Answers stack_answers() {
  constexpr double weight = 5.01 * earth_gravity;
  constexpr double sinking = (1e4 * (2 + 1.0 / 3) + 10 * 2) * earth_gravity * 0.05 * 0.05 / 1e8;
  return {{"support", weight, weight}, {"height", 0.025 - sinking, sinking}};
}

/// The tension falls linearly over the length that slips, so the end moves by F ℓ / 2EA.
Answers partial_slip_answers() {
  constexpr double travel = 0.25 * 0.016 * earth_gravity * 0.2 / (2 * 1e5 * 0.002 * 0.02);
  return {{"travel", travel, travel}};
}

/// It lies on the post, and its two tails hang along −z.
std::string belt_obj() {
  constexpr int segments = 24;
  constexpr int tail_segments = 2;
  constexpr int rows = segments + 2 * tail_segments + 1;
  const double radius = 0.1005 / std::cos(std::numbers::pi / (2 * segments));
  std::string text;
  for (int row = -tail_segments; row < rows - tail_segments; ++row) {
    const double angle = std::numbers::pi * std::clamp(row, 0, segments) / segments;
    const double tail = 0.02 * std::max({0, -row, row - segments});
    for (const double y : {-0.01, 0.01})
      text += fmt::format("v {} {} {}\n", radius * std::cos(angle), y, radius * std::sin(angle) - tail);
  }
  for (int first = 1; first < 2 * rows - 1; first += 2)
    text += fmt::format("f {} {} {} {}\n", first, first + 1, first + 3, first + 2);
  return text;
}

}  // namespace

const std::vector<FrictionTest>& friction_tests() {
  const auto sliding = [](double slope, double friction) {
    return earth_gravity * (std::sin(slope) - friction * std::cos(slope));
  };
  static const double tension = 0.1 * std::exp(0.4 * std::numbers::pi);
  static const std::vector<FrictionTest> tests{
      // Creep counts against the speed that the slab would reach without friction.
      {"creep", "Creep", {{"speed", 0, sliding(15 * degree, 0) * std::cos(oblique_heading)}}, true},
      {"friction_angle", "Friction angle", friction_angle_answers()},
      {"heading", "Sliding at four headings", heading_answers()},
      {"stopping", "Stopping distance",
       heading_for(1 / (2 * 0.3 * earth_gravity), oblique_heading, "along", "across"), true},
      {"tipping", "Tipping angle", tipping_answers()},
      {"grasp", "Grasp at its limit", grasp_answers()},
      {"stack", "Heavy stack", stack_answers()},
      {"partial_slip", "Partial slip", partial_slip_answers()},
      {"capstan", "Capstan", {{"tension", -tension, tension}}},
      {"cloth", "Cloth on a slope",
       heading_for(sliding(25 * degree, 0.3), oblique_heading, "along", "across"), true}};
  return tests;
}

std::map<std::string, std::string> friction_test_files() {
  const std::vector<Example> scenes{
#include "friction_tests.inc"
  };
  std::map<std::string, std::string> files{{"belt.obj", belt_obj()}};
  for (const Example& scene : scenes) files.emplace(fmt::format("{}.toml", scene.name), scene.text);
  return files;
}

}  // namespace slipstick
