#pragma once

#include <array>

#include "geometry/shapes/convex.h"

// The contact manifold of two convex things: the corners of the region in which their facing sides lie over
// each other. It is found by clipping one side against the other (Sutherland and Hodgman 1974).
namespace slipstick {

struct ManifoldPoint {
  // A `feature` is a corner of the first thing, or from the first number on one of the second. From the
  // second number on it is a crossing of two edges, and all are below the third.
  static constexpr int other_corners = 32;
  static constexpr int crossings = 2 * other_corners;
  static constexpr int feature_count = crossings + other_corners * other_corners;

  Vector3 place;  ///< On the first thing.
  double gap;     ///< Along the normal, m.
  int feature;
};

struct Manifold {
  std::vector<ManifoldPoint> points;
  double area = 0;  ///< m², where a flat face lies on a flat face.
};

struct ManifoldRequest {
  ConvexSeparation separation;
  double size;  ///< Of the smaller thing, m.

  /// If the second thing is a triangle: by corner, whether its surface goes on flat or hollow beyond the edge
  /// that starts there. The neighbouring triangle then holds whatever crosses that edge.
  std::array<bool, 3> goes_on{};

  /// False if the normal is only that of the triangle's face, and they need not meet along it at all.
  bool is_nearest = true;
};

Manifold contact_manifold(const Convex& one, const Convex& other, const ManifoldRequest& request);

}  // namespace slipstick
