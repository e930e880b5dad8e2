#pragma once

#include <slipstick/types.h>

#include <functional>
#include <optional>

namespace slipstick {

struct Eigenpairs {
  Vector values;   ///< Ascending.
  Matrix vectors;  ///< Orthonormal, one in each column.
};

/// The `count` largest eigenvalues of a symmetric operator, by ARPACK's implicitly restarted Lanczos method
/// (Lehoucq, Sorensen and Yang 1998), with `basis` vectors from `start` on. Nothing if it does not converge.
std::optional<Eigenpairs> largest_eigenpairs(const std::function<Vector(const Vector&)>& apply, Vector start,
                                             int count, int basis);

}  // namespace slipstick
