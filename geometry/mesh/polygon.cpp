#include "geometry/mesh/polygon.h"

#include <algorithm>

namespace slipstick {
namespace {

Triangle corner_at(const std::vector<int>& polygon, std::size_t i) {
  const std::size_t n = polygon.size();
  return {polygon[(i + n - 1) % n], polygon[i], polygon[(i + 1) % n]};
}

/// An ear is a convex corner that holds no other vertex of the polygon.
bool is_ear(const Points& vertices, const std::vector<int>& polygon, const Triangle& ear,
            const Vector3& normal) {
  const double flat = 1e-12 * normal.squaredNorm();
  const auto turn = [&](int a, int b, int c) { return area_vector(vertices, {a, b, c}).dot(normal); };
  if (turn(ear[0], ear[1], ear[2]) <= flat) return false;
  return std::ranges::none_of(polygon, [&](int other) {
    return std::ranges::count(ear, other) == 0 && turn(ear[0], ear[1], other) >= -flat &&
           turn(ear[1], ear[2], other) >= -flat && turn(ear[2], ear[0], other) >= -flat;
  });
}

}  // namespace

void triangulate(const Points& vertices, std::span<const int> corners, std::vector<Triangle>& triangles) {
  if (corners.size() == 3) return triangles.push_back({corners[0], corners[1], corners[2]});
  std::vector<int> polygon(corners.begin(), corners.end());
  Vector3 normal = Vector3::Zero();
  for (std::size_t i = 2; i < polygon.size(); ++i) {
    normal += area_vector(vertices, {polygon[0], polygon[i - 1], polygon[i]});
  }
  // A polygon without an ear crosses itself. It gets a fan, and the check of the whole surface reports it.
  bool has_ears = true;
  for (std::size_t tip = 1; polygon.size() > 3; tip %= polygon.size()) {
    for (std::size_t tried = 0; has_ears && !is_ear(vertices, polygon, corner_at(polygon, tip), normal);) {
      tip = (tip + 1) % polygon.size();
      has_ears = ++tried < polygon.size();
    }
    triangles.push_back(corner_at(polygon, tip));
    polygon.erase(polygon.begin() + static_cast<std::ptrdiff_t>(tip));
  }
  triangles.push_back(corner_at(polygon, 1));
}

}  // namespace slipstick
