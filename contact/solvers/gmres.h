#pragma once

#include <slipstick/types.h>

#include <functional>
#include <optional>

namespace slipstick {

using LinearMap = std::function<Vector(const Vector&)>;

/// Solves A x = b by right-preconditioned GMRES without restarts, to ‖A x − b‖ ≤ tolerance ‖b‖.
/// Returns nothing if `max_products` do not get there.
std::optional<Vector> gmres(const LinearMap& product, const LinearMap& preconditioner,
                            const Vector& right_side, double tolerance, int max_products);

}  // namespace slipstick
