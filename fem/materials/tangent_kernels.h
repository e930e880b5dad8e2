#pragma once

#include <slipstick/batch.h>

#include <bitset>

// The SIMD kernels for second derivatives by F.
namespace slipstick {

/// Symmetric 9 × 9 matrices, whose rows and columns are in the order of MatrixBatch.
using TangentBatch = Batch<45>;

/// Where a batch keeps an entry of a symmetric matrix.
constexpr std::size_t symmetric_entry(std::size_t row, std::size_t column) {
  return row >= column ? row * (row + 1) / 2 + column : column * (column + 1) / 2 + row;
}

/// As `Material::tangent`. `mu` is the coefficient in the model's own formula.
using TangentKernel = void(const MatrixBatch& h, double mu, const ScalarBatch& tension,
                           TangentBatch& tangents);

TangentKernel stable_neo_hookean_tangent;
TangentKernel neo_hookean_tangent;
TangentKernel corotated_tangent;
TangentKernel stvk_tangent;
TangentKernel linear_tangent;

/// Adds `weight` vec(m) vec(m)ᵀ.
void add_outer_square(double weight, const MatrixBatch& m, TangentBatch& tangents);

/// Adds the derivative of F S, where the second Piola stress S changes by 2μ dE with Green's strain E.
void add_green_tangent(const MatrixBatch& f, const MatrixBatch& second_piola, double mu,
                       TangentBatch& tangents);

/// Sets the negative eigenvalues of symmetric matrices to zero.
void keep_positive_part(MatrixBatch& symmetric);

/// The same for the tangents of an isotropic energy at F = I + H. Returns the others, which stay as they are.
std::bitset<batch_size> keep_positive_part_if_isotropic(const MatrixBatch& h, TangentBatch& tangents);

}  // namespace slipstick
