#include "contact/detection/normal_cones.h"

#include <Eigen/Geometry>
#include <cmath>

#include "contact/detection/thresholds.h"

namespace slipstick {
namespace {

/// Faces whose normals differ by a smaller sine are flat. It allows for coordinates in single precision.
constexpr double flat_sine = 1e-6;

}  // namespace

bool NormalCones::is_ridge(int number) const {
  const Edge& edge = surfaces_.topology.edges[number];
  if (edge.is_border() || edge.faces[0] == edge.faces[1]) return true;
  const Vector3 x = position(edge.ends[0]);
  const auto wing = [&](std::size_t k) {
    return Vector3(position(surfaces_.faces[edge.faces[k]][edge.sides[k]]) - x);
  };
  const Vector3 along = position(edge.ends[1]) - x;
  const Vector3 outwards = along.cross(wing(0)).normalized();
  const double drop = -outwards.dot(wing(1)) * along.norm() / along.cross(wing(1)).norm();
  // A sheet that is folded double has coplanar wings too, on the same side of the edge.
  return (surfaces_.part_of(edge.ends[0]).is_closed ? drop : std::abs(drop)) > flat_sine ||
         outwards.dot(along.cross(wing(1))) > 0;
}

bool NormalCones::is_flat(int vertex) const {
  const std::vector<int>& edges = surfaces_.edges_around[vertex];
  return !edges.empty() && std::ranges::none_of(edges, [&](int edge) { return is_ridge(edge); });
}

bool NormalCones::is_in_vertex_cone(int vertex, const Vector3& push, double leeway) const {
  const Vector3 x = position(vertex);
  return std::ranges::all_of(surfaces_.neighbours[vertex], [&](int other) {
    // This is rise ≥ −leeway ‖edge‖, with signed squares in place of the square root.
    const Vector3 edge = position(other) - x;
    const double rise = edge.dot(push);
    return rise * std::abs(rise) >= -leeway * std::abs(leeway) * edge.squaredNorm();
  });
}

bool NormalCones::is_in_edge_cone(int number, const Vector3& push, double leeway) const {
  const Edge& edge = surfaces_.topology.edges[number];
  const Vector3 x = position(edge.ends[0]);
  const Vector3 along = position(edge.ends[1]) - x;
  for (std::size_t wing = 0; wing < (edge.is_border() ? 1U : 2U); ++wing) {
    // From the edge to the opposite corner of one of its faces, at a right angle to the edge.
    Vector3 across = position(surfaces_.faces[edge.faces[wing]][edge.sides[wing]]) - x;
    across -= across.dot(along) / along.squaredNorm() * along;
    if (across.dot(push) < -leeway * across.norm()) return false;
  }
  return true;
}

/// Tests the vertex or the edge on which one side's contact point lies. The interior of a face always passes.
inline bool NormalCones::is_in_cone(const FeaturePair& pair, int side, const PairWeights& weights,
                                    const Vector3& push, double leeway) const {
  const int begin = side == 0 ? 0 : first_size(pair.kind);
  const int end = side == 0 ? first_size(pair.kind) : 4;
  int count = 0;
  int used = begin;
  int unused = begin;
  for (int k = begin; k < end; ++k) {
    const bool carries = std::abs(weights[k]) > zero_weight;
    count += carries ? 1 : 0;
    (carries ? used : unused) = k;
  }
  if (count == 1) return is_in_vertex_cone(pair.vertices[used], push, leeway);
  if (count == 3) return true;
  const int edge = pair.kind == PairKind::edge_edge
                       ? pair.features[side]
                       : surfaces_.topology.face_edges[pair.features[1]][unused - 1];
  return is_in_edge_cone(edge, push, leeway);
}

bool NormalCones::contain(const FeaturePair& pair, const PairWeights& weights, const Vector3& normal,
                          double leeway) const {
  return is_in_cone(pair, 0, weights, normal, leeway) && is_in_cone(pair, 1, weights, -normal, leeway);
}

}  // namespace slipstick
