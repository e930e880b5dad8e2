#pragma once

#include <slipstick/types.h>

#include <functional>

namespace slipstick {

using LinearMap = std::function<Vector(const Vector&)>;

struct KrylovSolution {
  Vector values;  ///< The best that was found.
  int products = 0;
  bool converged = false;
};

/// Solves A x = b by right-preconditioned GMRES without restarts, to ‖A x − b‖ ≤ tolerance ‖b‖.
KrylovSolution gmres(const LinearMap& product, const LinearMap& preconditioner, const Vector& right_side,
                     double tolerance, int max_products);

}  // namespace slipstick
