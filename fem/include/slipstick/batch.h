#pragma once

#include <array>
#include <cstddef>

// Structures of arrays for the element kernels. This header is free of Eigen, so SIMD code can include it.
namespace slipstick {

inline constexpr std::size_t batch_size = 64;

/// `n` numbers for each element of a batch. A batch that is not full is padded with undeformed elements.
template <std::size_t n>
struct alignas(64) Batch {
  std::array<double, n * batch_size> values;

  double& operator()(std::size_t element, std::size_t entry = 0) {
    return values[entry * batch_size + element];
  }
  const double& operator()(std::size_t element, std::size_t entry = 0) const {
    return values[entry * batch_size + element];
  }
};

using ScalarBatch = Batch<1>;

/// 3 × 3 matrices: row i of column j is entry i + 3j.
using MatrixBatch = Batch<9>;

/// Lamé's constants, Pa.
struct Lame {
  double mu;
  double lambda;
};

/// The two parts of the energy density ψ(F) = shape(F) + k θ(F)² / 2, and their derivatives by F.
struct MaterialResponse {
  ScalarBatch shape_energy;       ///< J/m³
  MatrixBatch shape_stress;       ///< Pa
  ScalarBatch dilation;           ///< θ, which is tr ε at small strain
  MatrixBatch dilation_gradient;  ///< ∂θ/∂F
};

}  // namespace slipstick
