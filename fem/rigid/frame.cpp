#include "fem/rigid/frame.h"

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>

#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

RigidPose turned_pose(const RigidPose& pose, const Matrix3& turn, const Vector3& shift) {
  return {shift,
          turn * pose.rotation,
          turn * pose.arms,
          turn * pose.duals,
          turn * pose.inertia * turn.transpose(),
          turn * pose.mobility * turn.transpose()};
}

}  // namespace

Twist RigidPose::twist_of(const TetVertices& velocities) const {
  Vector3 momentum = Vector3::Zero();
  for (int k = 1; k < frame_size; ++k) momentum += arms.col(k).cross(velocities.col(k) - velocities.col(0));
  return {velocities.rowwise().mean(), mobility * momentum / frame_size};
}

TetVertices RigidPose::field_of(const Twist& twist) const {
  return (cross_matrix(twist.angular) * arms).colwise() + twist.linear;
}

Eigen::Vector4d RigidPose::weights_at(const Vector3& arm, double sum) const {
  return (duals.transpose() * arm).array() + sum / frame_size;
}

RigidPose RigidPose::moved_by(const Twist& move) const {
  return turned_pose(*this, rotation_by(move.angular), shift + move.linear);
}

RigidFrame::RigidFrame(int first, Vector3 placed_centre, const Matrix3& spread)
    : first_node(first), centre(std::move(placed_centre)) {
  // The corners of a regular tetrahedron whose spread is the identity.
  const TetVertices corners{{1, 1, -1, -1}, {1, -1, 1, -1}, {1, -1, -1, 1}};
  const Eigen::SelfAdjointEigenSolver<Matrix3> principal(spread);
  const Matrix3 inertia = spread.trace() * Matrix3::Identity() - spread;
  placed = {Vector3::Zero(),
            Matrix3::Identity(),
            principal.operatorSqrt() * corners,
            principal.operatorInverseSqrt() * corners / frame_size,
            inertia,
            inertia.inverse()};
}

RigidPose RigidFrame::pose(const TetVertices& displacement) const {
  const Matrix3 gradient = (displacement.colwise() - displacement.col(0)) * placed.duals.transpose();
  return turned_pose(placed, nearest_rotation(Matrix3::Identity() + gradient), displacement.rowwise().mean());
}

TetVertices RigidFrame::displacement(const RigidPose& pose) const {
  return (pose.arms - placed.arms).colwise() + pose.shift;
}

}  // namespace slipstick
