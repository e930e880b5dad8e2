#pragma once

#include <algorithm>
#include <cmath>

#include "src/scene/conversions.h"
#include "src/scene/expression.h"
#include "src/scene/scene_spec.h"

namespace slipstick {

/// The pivot that the motion of an obstacle or a pin gives, or null.
const Value* pivot_of(const Value& owner);

/// Turns resolved values into functions of time and place.
class SignalReader {
 public:
  SignalReader(const Parameters& parameters, const TimeSpec& time) : parameters_(parameters), time_(time) {}

  /// Throws InputError if it is not finite at the steps of the run.
  Signal scalar(const Value& value) const;
  VectorSignal vector(const Value& list) const;

  /// A function of place. It throws InputError where it is not above zero.
  std::function<double(const Vector3&)> positive_field(const Value& value) const;

  /// The nearest whole number of steps, and at least one.
  long steps_in(double seconds) const { return std::lround(std::clamp(seconds / time_.step, 1.0, 1e15)); }

  /// Whether a number, or each in a list, is zero throughout the run.
  bool is_zero(const Value& value) const;

  /// The `motion` of an obstacle or a pin; at rest if it has none. The pivot defaults to `centre`.
  RigidMotion motion(const Value& owner, const Vector3& centre) const;

  /// Whether the motion changes that coordinate of any point during the run.
  bool moves_along(const RigidMotion& motion, int axis) const;

  /// By axis, x to z and then about them: whether the motion moves a body with this centre in it.
  std::array<bool, 6> moved_axes(const RigidMotion& motion, const Vector3& centre) const;

  /// From the `where` and the `group` of a table.
  Selection selection(const Value& owner) const;

 private:
  /// The steps of the run, thinned out to a few thousand.
  std::vector<double> sample_times() const;
  void require_zero_start(const Value& value) const;
  RigidMotion formulas(const Value& motion) const;

  const Parameters& parameters_;
  TimeSpec time_;
};

}  // namespace slipstick
