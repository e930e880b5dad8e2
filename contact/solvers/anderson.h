#pragma once

#include <slipstick/types.h>

#include <cmath>
#include <deque>

namespace slipstick {

/// Anderson (1965) acceleration of a fixed-point iteration x ← G(x), in the form of Walker and Ni (2011).
/// They solve the least-squares problem by QR. Here it is posed in a weighted norm, and solved by slightly
/// regularised normal equations.
class Anderson {
 public:
  /// `depth` is the number of earlier iterates that are used.
  explicit Anderson(std::size_t depth) : depth_(depth) {}

  /// Takes the `image` G(x) and the residual `change` = G(x) − x. Returns the affine combination of the
  /// latest images whose combined residual is least. `weighted_change` is the residual times the positive
  /// definite matrix that defines the norm.
  Vector mix(Vector image, Vector change, Vector weighted_change);

  /// Drops the history. Call this whenever G changes.
  void clear();

 private:
  struct Sample {
    Vector image;
    Vector change;
    Vector weighted_change;
  };

  std::size_t depth_;
  Sample last_;
  std::deque<Sample> differences_;
  Matrix gram_;
};

/// The same for a nonsmooth G. Where a mixed iterate turns out to have a much larger residual than the one
/// before, it goes back to the plain image that it replaced, and drops the history.
class GuardedAnderson {
 public:
  /// `tolerated_rise` is a factor on the squared residual, which is not monotone even where mixing does well.
  explicit GuardedAnderson(std::size_t depth, double tolerated_rise = 2)
      : anderson_(depth), tolerated_rise_(tolerated_rise) {}

  /// As `Anderson::mix`.
  Vector mix(Vector image, Vector change, Vector weighted_change);
  void clear();

 private:
  Anderson anderson_;
  double tolerated_rise_;
  Vector plain_;  ///< The latest image.
  double last_error_ = INFINITY;
};

}  // namespace slipstick
