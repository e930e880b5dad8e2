#pragma once

#include <Eigen/Core>

namespace slipstick {

using Index = Eigen::Index;
using Vector2 = Eigen::Vector2d;
using Vector3 = Eigen::Vector3d;
using Vector = Eigen::VectorXd;
using Matrix3 = Eigen::Matrix3d;
using Matrix = Eigen::MatrixXd;

/// One column for each vertex or node: positions, velocities or forces.
using Points = Eigen::Matrix3Xd;

}  // namespace slipstick
