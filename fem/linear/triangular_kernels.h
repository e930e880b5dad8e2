#pragma once

#include <cstddef>

// SIMD solves with one supernode of a Cholesky factor. Supernodes are mostly too small to repay a BLAS call.
namespace slipstick {

/// Consecutive columns of L that share their rows. The first `width` rows are the columns' own.
struct Supernode {
  const double* values;  ///< Column-major, `height` × `width`.
  const int* rows;
  std::size_t height;
  std::size_t width;
};

/// This supernode's part of x ← L⁻¹ x. `work` holds `height` numbers.
void forward_substitute(const Supernode& supernode, double* x, double* work);

/// This supernode's part of x ← L⁻ᵀ x.
void back_substitute(const Supernode& supernode, double* x, double* work);

double dot_product(const double* a, const double* b, std::size_t count);

}  // namespace slipstick
