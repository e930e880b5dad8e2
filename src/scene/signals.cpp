#include "src/scene/signals.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <cmath>

#include "geometry/calculus/rotation.h"
#include "geometry/mesh/mesh.h"
#include "src/scene/keyframes.h"

namespace slipstick {

const Value* pivot_of(const Value& owner) {
  const Value* motion = owner.find("motion");
  if (motion == nullptr) return nullptr;
  const Value* rotate = motion->find("rotate");
  return (rotate != nullptr ? rotate : motion)->find("pivot");
}

std::vector<double> SignalReader::sample_times() const {
  std::vector<double> times;
  for (long step = 0; step < time_.steps; step += 1 + time_.steps / 4096) {
    times.push_back(static_cast<double>(step) * time_.step);
  }
  times.push_back(static_cast<double>(time_.steps) * time_.step);
  return times;
}

Signal SignalReader::scalar(const Value& value) const {
  const auto constant = [number = value.number](double) { return number; };
  if (value.kind != Value::Kind::text) return constant;
  const Expression expression(value, parameters_, "t");
  if (expression.is_constant()) return constant;

  const std::string remedy = "Make it finite for the whole run, for example with max() or ?:.";
  for (const double time : sample_times()) {
    if (const double result = expression({&time, 1}); !std::isfinite(result)) {
      value.reject(fmt::format("is {} at t = {:g} s", result, time), remedy);
    }
  }
  return [expression, remedy, origin = value.origin, path = value.path](double time) {
    const double result = expression({&time, 1});
    if (std::isfinite(result)) return result;
    throw SimulationError(origin, fmt::format("{} is {} at t = {:g} s", path, result, time), remedy);
  };
}

VectorSignal SignalReader::vector(const Value& list) const {
  return [x = scalar(list.items[0]), y = scalar(list.items[1]), z = scalar(list.items[2])](double time) {
    return Vector3(x(time), y(time), z(time));
  };
}

std::function<double(const Vector3&)> SignalReader::positive_field(const Value& value) const {
  const auto constant = [number = value.number](const Vector3&) { return number; };
  if (value.kind != Value::Kind::text) return constant;
  const Expression expression(value, parameters_, "xyz");
  if (expression.is_constant()) return constant;
  return [expression, value](const Vector3& point) {
    const double result = expression({point.data(), 3});
    if (std::isnan(result) || result <= 1e-30 || result >= 1e30)
      value.reject(fmt::format("is {:g} at {}", result, describe(point)),
                   "Keep it finite and above 0, for example with max().");
    return result;
  };
}

bool SignalReader::is_zero(const Value& value) const {
  if (value.kind == Value::Kind::list) {
    return std::ranges::all_of(value.items, [&](const Value& item) { return is_zero(item); });
  }
  return value.number == 0 &&
         (value.kind != Value::Kind::text || Expression(value, parameters_, "t").is_constant());
}

void SignalReader::require_zero_start(const Value& value) const {
  const Signal signal = scalar(value);
  double largest = 0;
  for (const double time : sample_times()) largest = std::max(largest, std::abs(signal(time)));
  // Round-off, as in cos(pi/2), passes.
  if (std::abs(signal(0)) > 1e-12 * largest) {
    value.reject(
        fmt::format("is {:g} at t = 0", signal(0)),
        "A motion is an offset from the placed pose, so it starts at 0. Place with translate and rotate.");
  }
}

RigidMotion SignalReader::formulas(const Value& motion) const {
  for (const char* key : {"interpolation", "pivot"}) {
    if (const Value* idle = motion.find(key))
      idle->reject("applies only to keyframes", "Remove it. A turn by formula takes its pivot in `rotate`.");
  }
  RigidMotion path;
  const Value& translate = motion["translate"];
  for (const Value& component : translate.items) require_zero_start(component);
  if (!is_zero(translate)) path.translation = vector(translate);

  if (const Value* rotate = motion.find("rotate")) {
    const Value& degrees = (*rotate)["degrees"];
    require_zero_start(degrees);
    const Vector3 axis = direction_of((*rotate)["axis"]);
    if (!is_zero(degrees))
      path.turn = [signal = scalar(degrees), axis](double time) {
        return Vector3(degree * signal(time) * axis);
      };
  }
  return path;
}

RigidMotion SignalReader::motion(const Value& owner, const Vector3& centre) const {
  const Value* table = owner.find("motion");
  if (table == nullptr) return {.pivot = centre};
  const bool has_keyframes = table->find("keyframes") != nullptr;
  if (has_keyframes && (table->find("rotate") != nullptr || !is_zero((*table)["translate"])))
    table->reject("has keyframes and a formula at once",
                  "Keep either `keyframes`, or `translate` and `rotate`.");
  RigidMotion path = has_keyframes ? read_keyframes(*table) : formulas(*table);
  const Value* pivot = pivot_of(owner);
  path.pivot = pivot != nullptr ? vector_of(*pivot) : centre;
  for (VectorSignal* signal : {&path.translation, &path.turn}) {
    if (const double wait = owner["settle"].number; wait > 0 && *signal)
      *signal = [late = *signal, wait](double time) { return late(std::max(0.0, time - wait)); };
  }
  return path;
}

bool SignalReader::moves_along(const RigidMotion& motion, int axis) const {
  return std::ranges::any_of(sample_times(), [&](double time) {
    const Vector3 turn = motion.turn ? motion.turn(time) : Vector3::Zero();
    return motion.at(time).translation[axis] != 0 || turn[(axis + 1) % 3] != 0 || turn[(axis + 2) % 3] != 0;
  });
}

std::array<bool, 6> SignalReader::moved_axes(const RigidMotion& motion, const Vector3& centre) const {
  // A turn leaves this much round-off along its axis.
  constexpr double round_off = 1e-12;
  std::array<bool, 6> moves{};
  if (!motion.moves()) return moves;
  const Vector3 arm = centre - motion.pivot;
  for (const double time : sample_times()) {
    const Vector3 shift = motion.at(time).of(arm);
    const Vector3 turn = motion.turn ? motion.turn(time) : Vector3::Zero();
    for (int axis = 0; axis < 3; ++axis) {
      moves[axis] = moves[axis] || std::abs(shift[axis]) > round_off * (arm.norm() + centre.norm());
      moves[3 + axis] = moves[3 + axis] || turn[axis] != 0;
    }
  }
  return moves;
}

Selection SignalReader::selection(const Value& owner) const {
  const Value* where = owner.find("where");
  const Value* group = owner.find("group");
  if (where == nullptr && group == nullptr)
    owner.reject("lacks 'where'",
                 "Add a condition such as where = \"y < 0.01\", or a `group` of the mesh file.");
  const Value& condition = where != nullptr ? *where : *group;
  Selection selection{.text = condition.text, .place = condition.origin + ": " + condition.path};
  if (group != nullptr) selection.group = group->text;
  if (where == nullptr) return selection;
  const Expression expression(condition, parameters_, "xyz");
  selection.contains = [expression, condition](const Vector3& point) {
    const double result = expression({point.data(), 3});
    if (result != 0 && result != 1) {
      condition.reject(fmt::format("is {:g} at {}, not true or false", result, describe(point)),
                       "Write a comparison, such as \"y < 0.01\".");
    }
    return result == 1;
  };
  return selection;
}

}  // namespace slipstick
