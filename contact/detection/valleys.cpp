#include "contact/detection/valleys.h"

#include <algorithm>
#include <cmath>

#include "contact/detection/normal_cones.h"

namespace slipstick {
namespace {

/// A flat facet is a few triangles. The search ends there, so that a finely divided floor costs no more.
constexpr std::size_t most_floor_faces = 8;

/// Whether a point lies beside the edge from `from` to `to`, on the side of `wing`. Elsewhere it could pass
/// the face behind that edge.
bool lies_before(const Vector3& point, const Vector3& from, const Vector3& to, const Vector3& wing,
                 const Vector3& up) {
  const Vector3 along = to - from;
  const double share = along.dot(point - from) / along.squaredNorm();
  const Vector3 across = up.cross(along);
  return share > 0 && share < 1 && across.dot(point - from) * across.dot(wing - from) > 0;
}

}  // namespace

std::vector<ValleySide> find_valley_sides(const CollisionMesh& surfaces, const Points& positions,
                                          const FeaturePair& floor, const Vector3& up, double reach) {
  const int vertex = floor.vertices[0];
  std::vector<ValleySide> sides;
  std::vector<int> flat{floor.features[1]};
  const auto cross_edge = [&](const Edge& edge, std::size_t near) {
    const int face = edge.faces[1 - near];
    const Triangle& corners = surfaces.faces[face];
    const FeaturePair pair{
        PairKind::vertex_face, {vertex, face}, {vertex, corners[0], corners[1], corners[2]}};
    if (std::ranges::count(flat, face) > 0 || closest_points(pair.kind, pair.in(positions)).distance > reach)
      return;
    const auto wing = [&](std::size_t k) {
      return positions.col(surfaces.faces[edge.faces[k]][edge.sides[k]]);
    };
    const Vector3 from = positions.col(edge.ends[0]);
    const Vector3 to = positions.col(edge.ends[1]);
    const Vector3 along = (to - from).normalized();
    const Vector3 slope = along.cross(wing(1 - near) - from).cross(along).normalized();
    // Two planes that differ by less would only be redundant.
    if (const double rise = up.dot(slope); !(rise > cone_leeway)) {
      if (rise > -cone_leeway && flat.size() < most_floor_faces) flat.push_back(face);
      return;
    }
    if (!lies_before(positions.col(vertex), from, to, wing(near), up)) return;
    Vector3 normal = along.cross(slope);
    if (normal.dot(wing(near) - from) < 0) normal = -normal;
    const auto is_same = [&](const ValleySide& side) { return (side.normal - normal).norm() < cone_leeway; };
    if (std::ranges::none_of(sides, is_same)) sides.push_back({pair, normal});
  };
  // The list grows meanwhile.
  for (std::size_t next = 0; next < flat.size();) {
    const int face = flat[next++];
    for (const int number : surfaces.topology.face_edges[face]) {
      const Edge& edge = surfaces.topology.edges[number];
      if (!edge.is_border()) cross_edge(edge, edge.faces[0] == face ? 0 : 1);
    }
  }
  return sides;
}

}  // namespace slipstick
