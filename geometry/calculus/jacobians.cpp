#include <slipstick/jacobians.h>

#include <array>

namespace slipstick {
namespace {

/// The face that lacks corner i, wound so that its normal points at that corner.
constexpr std::array<std::array<Index, 3>, 4> opposite_face{{{1, 3, 2}, {0, 2, 3}, {0, 3, 1}, {0, 1, 2}}};

/// The Jacobian of the edge x_to − x_from by all twelve coordinates.
Eigen::Matrix<double, 3, 12> edge_jacobian(Index from, Index to) {
  Eigen::Matrix<double, 3, 12> jacobian = Eigen::Matrix<double, 3, 12>::Zero();
  jacobian.middleCols<3>(3 * to) = Matrix3::Identity();
  jacobian.middleCols<3>(3 * from) = -Matrix3::Identity();
  return jacobian;
}

}  // namespace

Matrix3 cross_matrix(const Vector3& a) {
  Matrix3 matrix;
  matrix << 0, -a.z(), a.y(), a.z(), 0, -a.x(), -a.y(), a.x(), 0;
  return matrix;
}

double signed_volume(const TetVertices& x) {
  return (x.col(1) - x.col(0)).dot(cross_matrix(x.col(2) - x.col(0)) * (x.col(3) - x.col(0))) / 6;
}

TetVertices volume_gradient(const TetVertices& x) {
  TetVertices gradient;
  for (Index i = 0; i < 4; ++i) {
    const auto [a, b, c] = opposite_face[i];
    gradient.col(i) = cross_matrix(x.col(b) - x.col(a)) * (x.col(c) - x.col(a)) / 6;
  }
  return gradient;
}

TetHessian volume_hessian(const TetVertices& x) {
  TetHessian hessian;
  for (Index i = 0; i < 4; ++i) {
    const auto [a, b, c] = opposite_face[i];
    hessian.middleRows<3>(3 * i) = cross_jacobian<12>((x.col(b) - x.col(a)) / 6, edge_jacobian(a, b) / 6,
                                                      x.col(c) - x.col(a), edge_jacobian(a, c));
  }
  return hessian;
}

}  // namespace slipstick
