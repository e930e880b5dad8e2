#include "contact/detection/flush_points.h"

#include "contact/detection/shape_sweep.h"
#include "geometry/collision/closest.h"
#include "geometry/shapes/manifold.h"

namespace slipstick {
namespace {

// An edge within the first sine of a flat side lies against it. Beyond the second, one that rises out of the
// side presses on the rim along a normal of its own.
constexpr double against_sine = 0.05;
constexpr double level_sine = 1e-4;

/// A shape's corner is taken on a face whose normal is within this cosine (18°) of a flat or straight side's.
constexpr double facing_side_cosine = 0.95;

Manifold clip_with(const Shape& shape, const Simplex& corners, const Vector3& towards_shape) {
  return contact_manifold({&shape}, {.corners = corners},
                          {.separation = {towards_shape, 0},
                           .size = inner_radius(shape),
                           .goes_on = {true, true, true},
                           .is_nearest = false});
}

bool faces_a_side(const Shape& shape, const Vector3& normal) {
  if (std::holds_alternative<Sphere>(shape)) return false;
  if (std::holds_alternative<Box>(shape)) return true;
  return std::hypot(normal.x(), normal.z()) > facing_side_cosine ||
         (std::holds_alternative<Cylinder>(shape) && std::abs(normal.y()) > facing_side_cosine);
}

FlushPoints corners_over(const Shape& shape, const Simplex& face, bool is_two_sided) {
  Vector3 outward = area_vector(face.col(0), face.col(1), face.col(2)).normalized();
  if (is_two_sided && outward.dot(face.col(0)) > 0) outward = -outward;
  if (outward.dot(face.col(0)) >= 0 || !faces_a_side(shape, outward)) return {};
  FlushPoints found;
  const double lowest = outward.dot(support_point(shape, -outward));
  for (const ManifoldPoint& point : clip_with(shape, face, outward).points) {
    const PairVertices pair = (PairVertices() << point.place, face).finished();
    const Vector3 weights = -facing_points(PairKind::vertex_face, pair).tail<3>();
    found.points.push_back({{weights, {-outward, -outward.dot(point.place)}, true}, point.feature});
    found.has_nearest =
        found.has_nearest || outward.dot(point.place) - lowest < level_sine * inner_radius(shape);
  }
  return found;
}

FlushPoints rim_crossings(const Shape& shape, const Simplex& edge,
                          const std::function<bool(const Nearest&)>& admits) {
  const Vector3 way = edge.col(1) - edge.col(0);
  const std::vector<Face> sides = edged_faces(shape);
  FlushPoints found;
  for (const Face& side : sides) {
    const double slope = side.normal.dot(way) / way.norm();
    if (std::abs(slope) > against_sine || side.gap(edge.col(0)) < -against_sine * way.norm()) continue;
    const std::vector<ManifoldPoint> ends = clip_with(shape, edge, -side.normal).points;
    if (ends.size() != 2) continue;
    for (std::size_t k = 0; k < 2; ++k) {
      const double along =
          way.dot(ends[k].place + ends[k].gap * side.normal - edge.col(0)) / way.squaredNorm();
      const double outwards = std::copysign(1.0, way.dot(ends[k].place - ends[1 - k].place));
      // The vertex's own contact serves a crossing beside it.
      if (std::abs(along - 0.5) > 0.5 - least_share || outwards * slope < -level_sine) continue;
      const Nearest crossing{{1 - along, along, 0}, side, true};
      if (!admits(crossing)) continue;
      found.points.push_back({crossing, ends[k].feature});
      found.has_nearest = found.has_nearest || std::abs(slope) <= level_sine;
    }
  }
  return found;
}

}  // namespace

FlushPoints flush_points(const Shape& shape, const Simplex& corners,
                         const std::function<bool(const Nearest&)>& admits, bool is_two_sided) {
  if (corners.cols() == 2) return rim_crossings(shape, corners, admits);
  FlushPoints found = corners_over(shape, corners, is_two_sided);
  if (std::erase_if(found.points, [&](const FlushPoint& point) { return !admits(point.nearest); }) > 0)
    found.has_nearest = false;
  return found;
}

}  // namespace slipstick
