#pragma once

#include "src/adjoint/variables.h"

namespace slipstick {

/// One axis of the space that an optimiser searches. It is 0 at the start, and 1 is a large change.
class SearchAxis {
 public:
  /// Throws InputError if the bounds do not hold the start.
  SearchAxis(const Variable& variable, const std::optional<Vector2>& bounds);

  double value_at(double position) const;
  double slope_at(double position) const { return is_logarithmic_ ? value_at(position) : scale_; }

  /// The positions of the bounds, which may be infinite.
  Vector2 ends() const { return {position_of(bounds_[0]), position_of(bounds_[1])}; }
  bool is_at_bound(double value) const;
  bool holds(double value) const { return bounds_[0] <= value && value <= bounds_[1]; }

  /// Whether an error of this size leaves the value unknown. Near zero, it must be a large change too.
  bool is_lost(double value, double error) const {
    return error > std::max(std::abs(value), is_logarithmic_ ? 0 : scale_);
  }

  /// Whether this change of the value shows in its first three digits, or near zero in those of a large
  /// change.
  bool is_notable(double value, double change) const {
    return std::abs(change) > 1e-3 * slope_at(position_of(value));
  }

  /// A value a little way off, within the bounds.
  double beside(double value) const;

 private:
  double position_of(double value) const {
    return is_logarithmic_ ? std::log(value / start_) : (value - start_) / scale_;
  }

  double start_;
  Vector2 bounds_;
  bool is_logarithmic_;
  double scale_;
};

}  // namespace slipstick
