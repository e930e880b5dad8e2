#pragma once

#include <algorithm>
#include <cmath>

// The line search of the quasi-Newton methods. It uses only slopes, which stay accurate near a minimum where
// differences of energy do not. `slope` is the negative one at the start, and `rise` its growth up to a
// trial.
namespace slipstick {

inline constexpr int most_backtracks = 30;

/// On a parabola, a rise of twice the slope would bring the energy back to where it started.
template <class Scalar>
bool is_short_enough(Scalar slope, Scalar rise) {
  return rise < Scalar(-1.9) * slope;
}

/// To the secant's minimum, but to no less than a tenth.
template <class Scalar>
Scalar backtracking_factor(Scalar slope, Scalar rise) {
  return std::isfinite(rise) ? std::max(Scalar(0.1), -slope / rise) : Scalar(0.1);
}

}  // namespace slipstick
