#include "fem/materials/tangents.h"

#include <slipstick/jacobians.h>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>

#include "geometry/calculus/rotation.h"

namespace slipstick {

Matrix9 outer_square(const Matrix3& m) {
  const Vector9 flat = m.reshaped();
  return flat * flat.transpose();
}

Determinant determinant(const Matrix3& f) {
  TetVertices spanned;
  spanned << Vector3::Zero(), f;
  return {6 * signed_volume(spanned), 6 * volume_gradient(spanned).rightCols<3>(),
          6 * volume_hessian(spanned).bottomRightCorner<9, 9>()};
}

Matrix9 rotation_gradient(const Matrix3& f) {
  // With F = R S, a change of F turns R by (tr S − S)⁻¹ times its twist. R jumps where two singular values
  // sum to zero; the floor keeps the matrix finite there.
  const Matrix3 r = nearest_rotation(f);
  const Matrix3 stretch = r.transpose() * f;
  Matrix3 resistance = stretch.trace() * Matrix3::Identity() - stretch;
  if (resistance.determinant() < 1e-6) resistance.diagonal().array() += 1e-6;
  Eigen::Matrix<double, 9, 3> twists;
  for (Index k = 0; k < 3; ++k) twists.col(k) = (r * cross_matrix(Vector3::Unit(k))).reshaped();
  const Eigen::Matrix<double, 9, 3> turned = twists.lazyProduct(resistance.inverse().eval());
  return turned.lazyProduct(twists.transpose());
}

Matrix9 green_tangent(const Matrix3& f, const Matrix3& second_piola, double mu) {
  const Matrix3 left_stretch = mu * f * f.transpose();
  Matrix9 tangent;
  for (Index j = 0; j < 3; ++j) {
    for (Index l = 0; l < 3; ++l) {
      Matrix3 block = mu * f.col(l) * f.col(j).transpose();
      block.diagonal().array() += second_piola(j, l);
      if (j == l) block += left_stretch;
      tangent.block<3, 3>(3 * j, 3 * l) = block;
    }
  }
  return tangent;
}

Matrix9 positive_part(const Matrix9& tangent) {
  if (tangent.llt().info() == Eigen::Success) return tangent;
  const Eigen::SelfAdjointEigenSolver<Matrix9> eigen(tangent);
  const Matrix9 scaled = eigen.eigenvectors() * eigen.eigenvalues().cwiseMax(0).asDiagonal();
  return scaled.lazyProduct(eigen.eigenvectors().transpose());
}

}  // namespace slipstick
