#include "geometry/calculus/rotation.h"

#include <Eigen/Geometry>
#include <Eigen/SVD>
#include <cmath>

#include "geometry/calculus/rotation_entries.h"

namespace slipstick {

Matrix3 nearest_rotation(const Matrix3& f) {
  // Newton's iteration for the polar decomposition (Higham 1986) is faster than an SVD. But it returns a
  // reflection for an inverted F, and loses digits on a nearly singular one.
  Matrix3 r = std::sqrt(3 / f.squaredNorm()) * f;
  for (int iteration = 0; iteration < 20 && r.determinant() > 1e-2; ++iteration) {
    const Matrix3 change = (r.inverse().transpose() - r) / 2;
    r += change;
    if (change.squaredNorm() < 1e-16) return r;
  }
  if (!f.allFinite()) return Matrix3::Identity();
  // Where F reflects, the direction of least stretch is reversed.
  const Eigen::JacobiSVD<Matrix3> svd(f, Eigen::ComputeFullU | Eigen::ComputeFullV);
  Matrix3 left = svd.matrixU();
  if (left.determinant() * svd.matrixV().determinant() < 0) left.col(2) *= -1;
  return left * svd.matrixV().transpose();
}

std::array<double, 9> nearest_rotation_entries(const std::array<double, 9>& f) {
  std::array<double, 9> rotation{};
  Matrix3::Map(rotation.data()) = nearest_rotation(Matrix3::Map(f.data()));
  return rotation;
}

Matrix3 rotation_about(const Vector3& axis, double angle) {
  return Eigen::AngleAxisd(angle, axis.stableNormalized()).toRotationMatrix();
}

Matrix3 rotation_by(const Vector3& turn) {
  const double angle = turn.norm();
  return angle > 0 ? Eigen::AngleAxisd(angle, turn / angle).toRotationMatrix() : Matrix3::Identity();
}

Matrix3 mean_rotation(const Vector3& turn) {
  const double half = turn.norm() / 2;
  if (half == 0) return Matrix3::Identity();
  const Matrix3 along = turn.normalized() * turn.normalized().transpose();
  return along + std::sin(half) / half * rotation_by(turn / 2) * (Matrix3::Identity() - along);
}

Matrix3 frame_from_normal(const Vector3& normal) {
  Index least = 0;
  normal.cwiseAbs().minCoeff(&least);
  const Vector3 tangent = (Vector3::Unit(least) - normal[least] * normal).normalized();
  Matrix3 frame;
  frame << normal, tangent, normal.cross(tangent);
  return frame;
}

double angle_between(const Vector3& a, const Vector3& b) { return std::atan2(a.cross(b).norm(), a.dot(b)); }

}  // namespace slipstick
