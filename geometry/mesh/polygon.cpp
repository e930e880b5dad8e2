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

std::vector<Triangle> triangulate(const Points& vertices, std::vector<int> polygon) {
  Vector3 normal = Vector3::Zero();
  for (std::size_t i = 2; i < polygon.size(); ++i) {
    normal += area_vector(vertices, {polygon[0], polygon[i - 1], polygon[i]});
  }
  std::vector<Triangle> triangles;
  while (polygon.size() > 3) {
    // A polygon without an ear crosses itself; the check of the whole surface reports that.
    std::size_t tip = 1;
    for (std::size_t k = 1; k <= polygon.size(); ++k) {
      if (is_ear(vertices, polygon, corner_at(polygon, k % polygon.size()), normal)) {
        tip = k % polygon.size();
        break;
      }
    }
    triangles.push_back(corner_at(polygon, tip));
    polygon.erase(polygon.begin() + static_cast<std::ptrdiff_t>(tip));
  }
  triangles.push_back(corner_at(polygon, 1));
  return triangles;
}

}  // namespace slipstick
