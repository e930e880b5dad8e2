#pragma once

#include <slipstick/types.h>

namespace slipstick {

/// The matrix [a] with [a] b = a × b.
Matrix3 cross_matrix(const Vector3& a);

/// The Jacobian of f(x) × g(x), from the values of f and g and their 3 × n Jacobians: [f] dg − [g] df.
template <int n>
Eigen::Matrix<double, 3, n> cross_jacobian(const Vector3& f, const Eigen::Matrix<double, 3, n>& df,
                                           const Vector3& g, const Eigen::Matrix<double, 3, n>& dg) {
  return cross_matrix(f).lazyProduct(dg) - cross_matrix(g).lazyProduct(df);
}

/// The corners of a tetrahedron, one in each column.
using TetVertices = Eigen::Matrix<double, 3, 4>;

/// Second derivatives by a tetrahedron's coordinates. Axis k of corner i is row 3i + k.
using TetHessian = Eigen::Matrix<double, 12, 12>;

/// (x1 − x0) · (x2 − x0) × (x3 − x0) / 6: positive when the three edges from x0 are right-handed.
double signed_volume(const TetVertices& x);

/// Column i is ∂V/∂xi. It is normal to the face that lacks xi, with a third of that face's area.
TetVertices volume_gradient(const TetVertices& x);

/// The Jacobian of `volume_gradient`. Its diagonal blocks vanish, since V is linear in each corner.
TetHessian volume_hessian(const TetVertices& x);

}  // namespace slipstick
