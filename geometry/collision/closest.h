#pragma once

#include <slipstick/types.h>

#include <cstdint>

namespace slipstick {

/// The two ways in which triangle meshes meet. A pair has four vertices: the vertex and then the face's
/// three, or two for each edge.
enum class PairKind : std::uint8_t { vertex_face, edge_edge };

using PairVertices = Eigen::Matrix<double, 3, 4>;

/// How many of a pair's vertices belong to its first feature.
constexpr int first_size(PairKind kind) { return kind == PairKind::vertex_face ? 1 : 2; }

/// A point on each feature of a pair. The first feature's weights add up to 1 and the second's to −1, so the
/// vertices times the weights is the vector from the second point to the first.
using PairWeights = Eigen::Vector4d;

struct ClosestPoints {
  PairWeights weights;
  double distance;
  Vector3 normal;  ///< From the second feature to the first. Zero if there is no such direction.
};

/// Features of no length or area, and parallel edges, are allowed.
ClosestPoints closest_points(PairKind kind, const PairVertices& x);

/// The face's unit normal, or the one common to both edges. Zero for parallel edges and a flat face.
Vector3 plane_normal(PairKind kind, const PairVertices& x);

/// The points that face each other along `plane_normal`, which must exist. They may lie beyond the features.
PairWeights facing_points(PairKind kind, const PairVertices& x);

}  // namespace slipstick
