#include "src/scene/keyframes.h"

#include <fmt/core.h>

#include <algorithm>

#include "geometry/calculus/rotation.h"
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

}  // namespace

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
