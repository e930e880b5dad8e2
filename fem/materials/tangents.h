#pragma once

#include <slipstick/material.h>

#include "fem/materials/tangent_kernels.h"

// Carries second derivatives by F between the SIMD kernels and single matrices.
namespace slipstick {

inline Matrix3 matrix_of(const MatrixBatch& batch, std::size_t element) {
  return Eigen::Map<const Matrix3, 0, Eigen::Stride<3 * batch_size, batch_size>>(&batch(element));
}

Matrix9 matrix_of(const TangentBatch& batch, std::size_t element);

/// A material whose tangent has a kernel.
class KernelMaterial : public Material {
 public:
  virtual void tangent_batch(const MatrixBatch& h, const ScalarBatch& tension,
                             TangentBatch& tangents) const = 0;

  void tangent(const MatrixBatch& h, const ScalarBatch& tension, std::span<Matrix9> tangents) const final;
};

/// `Material::tangent` of any material, for at least the first `count` points. The others are finite.
void evaluate_tangents(const Material& material, const MatrixBatch& h, const ScalarBatch& tension,
                       std::size_t count, TangentBatch& tangents);

/// Replaces each tangent at F = I + H by the nearest matrix with no negative eigenvalue.
void keep_positive_part(const MatrixBatch& h, TangentBatch& tangents);

}  // namespace slipstick
