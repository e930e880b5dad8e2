#include "geometry/shapes/tessellate.h"

#include <cmath>

#include "geometry/calculus/rotation.h"
#include "geometry/mesh/primitives.h"

namespace slipstick {
namespace {

/// Turns a profile of (radius, y), given from bottom to top, about the y axis.
TriangleMesh revolve(const std::vector<Vector2>& profile, int segments) {
  TriangleMesh mesh{Points(3, std::ssize(profile) * segments), {}};
  for (int ring = 0; ring < std::ssize(profile); ++ring) {
    for (int k = 0; k < segments; ++k) {
      const double angle = 360 * degree * k / segments;
      const int here = ring * segments + k;
      const int next = ring * segments + (k + 1) % segments;
      const double radius = profile[ring].x();
      mesh.vertices.col(here) << radius * std::sin(angle), profile[ring].y(), radius * std::cos(angle);
      if (ring == 0) continue;
      if (profile[ring - 1].x() > 0) mesh.triangles.push_back({here - segments, next - segments, next});
      if (radius > 0) mesh.triangles.push_back({here - segments, next, here});
    }
  }
  return mesh;
}

TriangleMesh triangles_of(const Capsule& capsule, const Points& /*around*/, int segments) {
  std::vector<Vector2> profile;
  const int quarter = segments / 4;
  for (int k = -quarter; k <= quarter; ++k) {
    const double latitude = 90 * degree * k / quarter;
    const double radius = std::abs(k) == quarter ? 0 : capsule.radius * std::cos(latitude);
    const double height = capsule.radius * std::sin(latitude);
    if (k <= 0) profile.emplace_back(radius, height - capsule.length / 2);
    if (k > 0 || (k == 0 && capsule.length > 0)) profile.emplace_back(radius, height + capsule.length / 2);
  }
  return revolve(profile, segments);
}

TriangleMesh triangles_of(const Sphere& sphere, const Points& around, int segments) {
  return triangles_of(Capsule{sphere.radius, 0}, around, segments);
}

TriangleMesh triangles_of(const Cylinder& cylinder, const Points& /*around*/, int segments) {
  const double top = cylinder.length / 2;
  return revolve({{0, -top}, {cylinder.radius, -top}, {cylinder.radius, top}, {0, top}}, segments);
}

TriangleMesh triangles_of(const Box& box, const Points& /*around*/, int /*segments*/) {
  const TetMesh solid = box_mesh(box.size, {1, 1, 1});
  return {solid.vertices, boundary(solid.tets)};
}

TriangleMesh triangles_of(const Plane& plane, const Points& around, int /*segments*/) {
  const Eigen::Matrix<double, 3, 2> tangents = frame_from_normal(plane.normal).rightCols<2>();
  const Eigen::Matrix2Xd shadow = tangents.transpose() * around;
  const Vector2 low = shadow.rowwise().minCoeff();
  const Vector2 high = shadow.rowwise().maxCoeff();
  return {to_points({tangents * low, tangents * Vector2(high.x(), low.y()), tangents * high,
                     tangents * Vector2(low.x(), high.y())}),
          {{0, 1, 2}, {0, 2, 3}}};
}

}  // namespace

TriangleMesh tessellate(const Shape& shape, const Points& around, int segments) {
  return std::visit([&](const auto& kind) { return triangles_of(kind, around, segments); }, shape);
}

}  // namespace slipstick
