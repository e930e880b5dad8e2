#pragma once

#include <slipstick/types.h>

namespace slipstick {

using Matrix2 = Eigen::Matrix2d;

/// A triangle's corners in a plane, anticlockwise.
using Chart = Eigen::Matrix<double, 2, 3>;

inline double cross(const Vector2& a, const Vector2& b) { return a.x() * b.y() - a.y() * b.x(); }

/// Edge k runs from corner k + 1 to corner k + 2.
inline Vector2 edge_of(const Chart& corners, int k) {
  return corners.col((k + 2) % 3) - corners.col((k + 1) % 3);
}

inline Chart edges_of(const Chart& corners) {
  Chart edges;
  edges << edge_of(corners, 0), edge_of(corners, 1), edge_of(corners, 2);
  return edges;
}

inline double area_of(const Chart& corners) { return cross(edge_of(corners, 0), edge_of(corners, 1)) / 2; }

/// The unit vector out of edge k.
inline Vector2 outward_of(const Chart& corners, int k) {
  const Vector2 edge = edge_of(corners, k);
  return Vector2(edge.y(), -edge.x()).normalized();
}

/// Column k is the gradient of the linear function that is 1 at corner k and 0 at the others.
inline Chart slopes_of(const Chart& corners) {
  Chart slopes = edges_of(corners).colwise().reverse() / (2 * area_of(corners));
  slopes.row(0) *= -1;
  return slopes;
}

inline Vector3 barycentric_in(const Chart& corners, const Vector2& place) {
  return Vector3::UnitX() + slopes_of(corners).transpose() * (place - corners.col(0));
}

/// The derivative over the chart of a vector that has these values at the corners. Of positions, it is F.
inline Eigen::Matrix<double, 3, 2> gradient_over(const Chart& corners, const Matrix3& values) {
  return (values.colwise() - values.col(0)) * slopes_of(corners).transpose();
}

}  // namespace slipstick
