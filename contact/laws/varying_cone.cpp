#include "contact/laws/varying_cone.h"

#include <algorithm>
#include <cmath>

#include "contact/solvers/find_root.h"

namespace slipstick {
namespace {

/// A greater μ sticks as surely as an infinite one.
constexpr double greatest_coefficient = 1e6;

// The curve is sampled outwards from the guess. The strides in ln V double from the first to the second, so
// a peak of μ that is an e-fold wide is not stepped over.
constexpr double first_stride = 0.1;
constexpr double longest_stride = 1;

/// Of the root, relative to the error at the end of its interval.
constexpr double root_accuracy = 1e-11;

/// Of a central difference, relative to its argument.
constexpr double law_nudge = 1e-6;

}  // namespace

double VaryingCone::coefficient(double speed, double normal_impulse) const {
  const double given = coefficient_after(law_, scale.at(speed, normal_impulse));
  return given > 0 ? std::min(given, greatest_coefficient) : 0;
}

VaryingCone::Root VaryingCone::solve(double normal, double length, double weight) const {
  const auto excess = [&](const Root& at) { return weight * at.speed + at.coefficient * normal - length; };
  const double start = std::max(guess, scale.still_speed);
  Root low{start, coefficient(start, normal)};
  if (!law_.depends_on_speed())
    return {std::max(0.0, length - low.coefficient * normal) / weight, low.coefficient};

  Root high = low;
  for (double stride = first_stride; excess(high) < 0; stride = std::min(2 * stride, longest_stride)) {
    low = high;
    high.speed *= std::exp(stride);
    high.coefficient = std::max(low.coefficient, coefficient(high.speed, normal));
  }
  for (double stride = first_stride; !(excess(low) < 0); stride = std::min(2 * stride, longest_stride)) {
    if (low.speed <= scale.still_speed) return {0, low.coefficient};
    high = low;
    low.speed = std::max(low.speed * std::exp(-stride), scale.still_speed);
    low.coefficient = std::min(high.coefficient, coefficient(low.speed, normal));
  }
  if (low.coefficient == high.coefficient)
    return {(length - low.coefficient * normal) / weight, low.coefficient};

  const auto between = [&](double share) {
    const double speed = std::lerp(low.speed, high.speed, share);
    return Root{speed, std::clamp(coefficient(speed, normal), low.coefficient, high.coefficient)};
  };
  // The excess has the round-off of the length.
  const double accuracy = std::max(root_accuracy, 1e-14 * length / -excess(low));
  Root root =
      between(find_root([&](double share) { return excess(between(share)); }, excess(low), 1, accuracy));
  root.is_at_jump = std::abs(excess(root)) > -2 * accuracy * excess(low);
  if (root.is_at_jump) root.coefficient = (length - weight * root.speed) / normal;
  return root;
}

Vector3 VaryingCone::project(const Vector3& trial, double weight) const {
  if (!(trial[0] > 0)) return Vector3::Zero();
  const Root root = solve(trial[0], trial.tail<2>().norm(), weight);
  return root.speed > 0 ? project_on_cone(trial, root.coefficient) : trial;
}

FrictionSlope VaryingCone::slope(const Vector3& trial, double weight) const {
  const double normal = trial[0];
  const double length = trial.tail<2>().norm();
  const auto [speed, mu, is_at_jump] = solve(normal, length, weight);
  if (speed == 0 && mu > 0) return {};
  FrictionSlope slope = sliding_slope(trial, mu);
  slope.speed = speed;
  if (is_at_jump) slope.grip_along = 1;
  if (speed == 0 || is_at_jump) return slope;
  const auto rise = [&](double of_speed, double of_normal, double at) {
    return (coefficient(at * (1 + of_speed), normal * (1 + of_normal)) -
            coefficient(at * (1 - of_speed), normal * (1 - of_normal))) /
           (2 * law_nudge);
  };
  slope.lean += rise(0, law_nudge, speed) * slope.along;
  if (!law_.depends_on_speed()) return slope;
  const bool is_on_curve = std::abs(coefficient(speed, normal) - mu) <= law_nudge * mu;
  const double damping = is_on_curve ? std::max(0.0, normal * rise(law_nudge, 0, speed) / speed) : 0;
  slope.grip_along = damping / (weight + damping);
  return slope;
}

}  // namespace slipstick
