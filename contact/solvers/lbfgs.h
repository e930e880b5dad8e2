#pragma once

#include "contact/solvers/penalty.h"

namespace slipstick {

/// The limited-memory BFGS estimate of an inverse Hessian (Nocedal 1980).
class Lbfgs {
 public:
  Lbfgs(Index size, int depth) : steps_(size, depth), changes_(size, depth), curvatures_(depth) {}

  /// The quasi-Newton step. The estimate starts from a multiple of `inverse`.
  const Vector& direction(const Vector& gradient, const Preconditioner& inverse);

  void clear() { added_ = 0; }

  /// Records a step of `length` times the latest direction, unless the energy curves downwards along it.
  void add(double length, const Vector& gradient, const Vector& next_gradient);

 private:
  Index slot(Index age) const { return (added_ - 1 - age) % steps_.cols(); }

  Matrix steps_;
  Matrix changes_;  ///< Of the gradient.
  Vector curvatures_;
  Index added_ = 0;
  Vector direction_;
};

}  // namespace slipstick
