#pragma once

#include <slipstick/types.h>

#include <deque>

namespace slipstick {

/// Anderson acceleration of a fixed-point iteration x ← G(x), in the form of Walker and Ni (2011).
class Anderson {
 public:
  explicit Anderson(std::size_t depth) : depth_(depth) {}

  /// Returns the mix of the latest images G(x) whose mixed `change` is least. `weighted_change` is the
  /// change times the positive definite matrix that defines that norm.
  Vector mix(Vector image, Vector change, Vector weighted_change);

  /// Forgets the past, as it must when G changes.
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

}  // namespace slipstick
