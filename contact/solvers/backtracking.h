#pragma once

#include <algorithm>
#include <cmath>

namespace slipstick {

/// The line search of the quasi-Newton methods. It uses only slopes, which stay accurate near a minimum where
/// differences of energy do not. A `rise` is how much the slope along the whole step has grown at a trial.
class Backtracking {
 public:
  /// The slope at the start, which is negative.
  explicit Backtracking(double slope) : slope_(slope) {}

  double length() const { return length_; }

  /// On a parabola, a rise of twice the slope would bring the energy back to where it started.
  bool accepts(double rise) const { return rise < -1.9 * slope_; }

  /// Goes back to the secant's minimum, but to no less than a tenth. False if there is no use in going on.
  bool shorten(double rise) {
    if (!(rise > marked_rise_ / 2) || !std::isfinite(rise)) {
      marked_rise_ = std::isfinite(rise) ? rise : INFINITY;
      marked_length_ = length_;
    }
    const bool is_at_kink = length_ < kink_share * marked_length_;
    length_ *= std::isfinite(rise) ? std::max(0.1, -slope_ / rise) : 0.1;
    return ++trials_ < most_trials && !is_at_kink;
  }

 private:
  static constexpr int most_trials = 30;

  /// If the rise has not halved at this part of a length, the gradient jumps just ahead, as where a hinge
  /// folds flat. Ever shorter steps would only creep up to that place.
  static constexpr double kink_share = 0.01;

  double slope_;
  double length_ = 1;
  int trials_ = 0;
  double marked_rise_ = INFINITY;  ///< When it last halved.
  double marked_length_ = 1;
};

}  // namespace slipstick
