#include "src/scene/keyframes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>

#include <algorithm>

#include "geometry/calculus/rotation.h"
#include "geometry/io/scanner.h"
#include "src/scene/conversions.h"
#include "src/scene/csv.h"
#include "src/scene/quantities.h"
#include "src/scene/scene_spec.h"

namespace slipstick {
namespace {

struct Knot {
  double time;
  Vector3 value;
  std::optional<Vector3> slope;
};

/// Fills in the slopes that a spline needs and the scene has not given.
void complete_slopes(std::vector<Knot>& knots, const std::string& interpolation) {
  for (std::size_t k = 0; k < knots.size() && interpolation != "linear"; ++k) {
    if (knots[k].slope) continue;
    knots[k].slope = Vector3::Zero();
    if (interpolation == "hermite" && k > 0 && k + 1 < knots.size())
      knots[k].slope = (knots[k + 1].value - knots[k - 1].value) / (knots[k + 1].time - knots[k - 1].time);
  }
}

/// Empty if it stays zero.
VectorSignal interpolate(std::vector<Knot> knots, const std::string& interpolation) {
  const auto is_idle = [](const Knot& knot) {
    return knot.value.isZero(0) && (!knot.slope || knot.slope->isZero(0));
  };
  if (std::ranges::all_of(knots, is_idle)) return {};
  complete_slopes(knots, interpolation);
  return [knots = std::move(knots)](double time) -> Vector3 {
    const auto next = std::ranges::upper_bound(knots, std::max(time, 0.0), {}, &Knot::time);
    if (next == knots.end()) return knots.back().value;
    const Knot& last = next[-1];
    const double span = next->time - last.time;
    const double s = (std::max(time, 0.0) - last.time) / span;
    if (!last.slope || !next->slope) return last.value + s * (next->value - last.value);
    return last.value + s * s * (3 - 2 * s) * (next->value - last.value) +
           span * s * (1 - s) * ((1 - s) * *last.slope - s * *next->slope);
  };
}

constexpr std::size_t max_keyframes = 200'000;

/// A column's place among the time, the three offsets and the three angles, and its unit in s, m or degrees.
std::pair<Index, double> meaning_of(const std::string& name, const std::string& unit,
                                    const std::string& file) {
  static const std::vector<std::string> names{"time", "x", "y", "z", "rx", "ry", "rz"};
  const std::string lower = lower_case(name);
  const Index place = std::ranges::find(names, lower == "t" ? "time" : lower) - names.begin();
  if (place == std::ssize(names))
    throw InputError(file, fmt::format("'{}' is no column of keyframes", name), suggest(name, names));
  constexpr std::array quantities{Quantity::time, Quantity::length, Quantity::angle};
  return {place, size_of_unit(unit, quantities.at((place + 2) / 3), name, file)};
}

/// `row` is in the order of `meaning_of`.
Value keyframe_of(const Eigen::Vector<double, 7>& row, const std::string& origin) {
  const auto number = [&](const char* key, double value) {
    return Value{.kind = Value::Kind::number, .number = value, .key = key, .origin = origin};
  };
  const auto list = [&](const char* key, const Vector3& values) {
    return Value{.kind = Value::Kind::list,
                 .items = {number("", values[0]), number("", values[1]), number("", values[2])},
                 .key = key,
                 .origin = origin};
  };
  Value frame{.items = {number("time", row[0]), list("translate", row.segment<3>(1))}, .origin = origin};
  if (const Vector3 turn = row.tail<3>(); !turn.isZero(0)) {
    frame.items.push_back(
        {.items = {list("axis", turn), number("degrees", turn.norm())}, .key = "rotate", .origin = origin});
  }
  return frame;
}

}  // namespace

Value keyframes_from_csv(const Value& file) {
  const Csv table = read_csv(file.text);
  if (table.rows.size() > max_keyframes) {
    throw InputError(
        file.text, fmt::format("it has {} keyframes, and the limit is {}", table.rows.size(), max_keyframes),
        "Thin them out.");
  }
  std::vector<std::pair<Index, double>> meanings;
  std::array<int, 7> uses{};
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    meanings.push_back(meaning_of(table.header[column], table.units[column], file.text));
    ++uses.at(meanings.back().first);
  }
  if (uses[0] == 0 || meanings.size() < 2 || std::ranges::max(uses) > 1) {
    throw InputError(file.text, fmt::format("its columns are {}", fmt::join(table.header, ", ")),
                     "Keyframes need `time`, and some of x, y, z, rx, ry and rz, each once.");
  }
  Value list{.kind = Value::Kind::list};
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    Eigen::Vector<double, 7> values = Eigen::Vector<double, 7>::Zero();
    for (std::size_t column = 0; column < meanings.size(); ++column)
      values[meanings[column].first] = meanings[column].second * table.number(row, column);
    list.items.push_back(keyframe_of(values, table.places[row]));
  }
  return list;
}

RigidMotion read_keyframes(const Value& motion) {
  const Value* chosen = motion.find("interpolation");
  const std::string interpolation = chosen != nullptr ? chosen->text : "linear";
  std::vector<Knot> translations{{0, Vector3::Zero()}};
  std::vector<Knot> turns = translations;
  for (const Value& frame : motion["keyframes"].items) {
    const double time = frame["time"].number;
    const Vector3 translation = vector_of(frame["translate"]);
    Vector3 turn = Vector3::Zero();
    if (const Value* rotate = frame.find("rotate"))
      turn = degree * (*rotate)["degrees"].number * direction_of((*rotate)["axis"]);
    std::optional<Vector3> velocity;
    if (const Value* given = frame.find("velocity")) {
      if (interpolation != "hermite")
        given->reject("applies only to a spline", "Set interpolation = \"hermite\".");
      velocity = vector_of(*given);
    }
    if (time == 0 && turns.size() == 1) {
      translations.front().slope = velocity;
      if (translation.isZero(0) && turn.isZero(0)) continue;
      frame.reject("is not zero at t = 0",
                   "A motion is an offset from the placed pose. Place with translate and rotate.");
    }
    if (time <= turns.back().time)
      frame["time"].reject(fmt::format("is {} s, after a keyframe at {} s", time, turns.back().time),
                           "Put the keyframes in rising order.");
    translations.push_back({time, translation, velocity});
    turns.push_back({time, turn});
  }
  return {interpolate(std::move(translations), interpolation), interpolate(std::move(turns), interpolation)};
}

}  // namespace slipstick
