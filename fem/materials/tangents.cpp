#include "fem/materials/tangents.h"

#include <Eigen/Eigenvalues>

namespace slipstick {
namespace {

void put(const Matrix9& tangent, std::size_t element, TangentBatch& batch) {
  for (Index row = 0; row < 9; ++row) {
    for (Index column = 0; column <= row; ++column)
      batch(element, symmetric_entry(row, column)) = tangent(row, column);
  }
}

}  // namespace

Matrix9 matrix_of(const TangentBatch& batch, std::size_t element) {
  Matrix9 tangent;
  for (Index row = 0; row < 9; ++row) {
    for (Index column = 0; column <= row; ++column)
      tangent(row, column) = tangent(column, row) = batch(element, symmetric_entry(row, column));
  }
  return tangent;
}

void KernelMaterial::tangent(const MatrixBatch& h, const ScalarBatch& tension,
                             std::span<Matrix9> tangents) const {
  TangentBatch batch{};
  tangent_batch(h, tension, batch);
  for (std::size_t e = 0; e < tangents.size(); ++e) tangents[e] = matrix_of(batch, e);
}

void evaluate_tangents(const Material& material, const MatrixBatch& h, const ScalarBatch& tension,
                       std::size_t count, TangentBatch& tangents) {
  if (const auto* with_kernel = dynamic_cast<const KernelMaterial*>(&material))
    return with_kernel->tangent_batch(h, tension, tangents);
  std::array<Matrix9, batch_size> singles;
  material.tangent(h, tension, std::span(singles).first(count));
  tangents = {};
  for (std::size_t e = 0; e < count; ++e) put(singles[e], e, tangents);
}

void keep_positive_part(const MatrixBatch& h, TangentBatch& tangents) {
  const std::bitset<batch_size> others = keep_positive_part_if_isotropic(h, tangents);
  for (std::size_t e = 0; e < batch_size; ++e) {
    if (!others[e]) continue;
    const Eigen::SelfAdjointEigenSolver<Matrix9> eigen(matrix_of(tangents, e));
    const Matrix9 scaled = eigen.eigenvectors() * eigen.eigenvalues().cwiseMax(0).asDiagonal();
    put(scaled.lazyProduct(eigen.eigenvectors().transpose()), e, tangents);
  }
}

}  // namespace slipstick
