#include "src/scene/keyframes.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>

#include "geometry/calculus/rotation.h"
#include "geometry/io/scanner.h"
#include "src/scene/csv.h"
#include "src/scene/signals.h"

namespace slipstick {
namespace {

/// Empty if all the values are zero.
VectorSignal interpolate(const std::vector<double>& times, const std::vector<Vector3>& values, bool smooth) {
  if (std::ranges::all_of(values, [](const Vector3& value) { return value.isZero(0); })) return {};
  return [times, values, smooth](double time) -> Vector3 {
    const auto next =
        static_cast<std::size_t>(std::ranges::upper_bound(times, std::max(time, 0.0)) - times.begin());
    if (next == times.size()) return values.back();
    const double s = (std::max(time, 0.0) - times[next - 1]) / (times[next] - times[next - 1]);
    return values[next - 1] + (smooth ? s * s * (3 - 2 * s) : s) * (values[next] - values[next - 1]);
  };
}

constexpr std::size_t max_keyframes = 200'000;

/// A column's place among the time, the three offsets and the three angles, and its unit in s, m or degrees.
std::pair<Index, double> meaning_of(const std::string& name, const std::string& unit,
                                    const std::string& file) {
  static const std::vector<std::string> names{"time", "x", "y", "z", "rx", "ry", "rz"};
  static const std::array<std::map<std::string, double>, 3> units{
      {{{"s", 1}, {"sec", 1}, {"ms", 1e-3}},
       {{"m", 1}, {"cm", 1e-2}, {"mm", 1e-3}, {"um", 1e-6}, {"\u00b5m", 1e-6}, {"\u03bcm", 1e-6}},
       {{"deg", 1}, {"degrees", 1}, {"°", 1}, {"rad", 1 / degree}}}};
  const std::string lower = lower_case(name);
  const Index place = std::ranges::find(names, lower == "t" ? "time" : lower) - names.begin();
  if (place == std::ssize(names))
    throw InputError(file, fmt::format("'{}' is no column of keyframes", name), suggest(name, names));
  const std::map<std::string, double>& known = units.at((place + 2) / 3);
  if (unit.empty() || known.contains(unit)) return {place, unit.empty() ? 1 : known.at(unit)};
  std::vector<std::string> choices;
  std::ranges::transform(known, std::back_inserter(choices), [](const auto& entry) { return entry.first; });
  throw InputError(file, fmt::format("'{}' is not a unit for {}", unit, name), suggest(unit, choices));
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
  std::vector<double> times{0};
  std::vector<Vector3> translations{Vector3::Zero()};
  std::vector<Vector3> turns{Vector3::Zero()};
  for (const Value& frame : motion["keyframes"].items) {
    const double time = frame["time"].number;
    const Vector3 translation = vector_of(frame["translate"]);
    Vector3 turn = Vector3::Zero();
    if (const Value* rotate = frame.find("rotate"))
      turn = degree * (*rotate)["degrees"].number * direction_of((*rotate)["axis"]);
    if (time == 0 && times.size() == 1) {
      if (translation.isZero(0) && turn.isZero(0)) continue;
      frame.reject("is not zero at t = 0",
                   "A motion is an offset from the placed pose. Place with translate and rotate.");
    }
    if (time <= times.back())
      frame["time"].reject(fmt::format("is {} s, after a keyframe at {} s", time, times.back()),
                           "Put the keyframes in rising order.");
    times.push_back(time);
    translations.push_back(translation);
    turns.push_back(turn);
  }
  const Value* interpolation = motion.find("interpolation");
  const bool smooth = interpolation != nullptr && interpolation->text == "smooth";
  return {interpolate(times, translations, smooth), interpolate(times, turns, smooth)};
}

}  // namespace slipstick
