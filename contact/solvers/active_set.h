#pragma once

#include <slipstick/types.h>

namespace slipstick {

/// Confines each block of one or two unknowns to the points y with sidesᵀ y ≤ level.
struct BlockBounds {
  Matrix sides;
  double level;
};

/// Minimises gradientᵀ(x − x₀) + (x − x₀)ᵀ H (x − x₀) / 2 within the bounds, by a primal active-set method.
/// H is positive definite. `x` starts at x₀, which is within the bounds; those that it lies on start active.
void minimise_quadratic(const Matrix& hessian, Vector gradient, const BlockBounds& bounds, Vector& x);

}  // namespace slipstick
