#pragma once

#include "contact/detection/broad_phase.h"
#include "contact/detection/collision_mesh.h"

namespace slipstick {

/// The sine of the angle by which a contact normal may lie outside a normal cone. Where surfaces touch, the
/// normal lies in both cones, or else a neighbouring vertex would penetrate. Two solids may overlap by their
/// two skins, so a neighbour one element away may lie that far behind the plane. A wider leeway makes the
/// vertices and edges inside a flat face resist sliding, and lists pairs that their neighbours already hold.
inline constexpr double cone_leeway = 2 * CollisionMesh::skin_ratio;

/// The normal cones of a collision mesh's vertices and edges at one time during a swept motion.
///
/// A contact normal is admissible at a feature if everything that adjoins the feature lies on the side
/// towards which the contact pushes it. Any other normal belongs to a neighbouring feature. Using it would
/// make the vertices and edges inside a smooth surface resist sliding.
class NormalCones {
 public:
  /// `start` and `end` are the positions of all vertices, and `time` is the fraction of the way between them.
  NormalCones(const CollisionMesh& surfaces, const Points& start, const Points& end, double time)
      : surfaces_(surfaces), start_(start), end_(end), time_(time) {}

  /// Whether the cones of both features contain `normal`, which points from the second feature to the first.
  /// The nonzero `weights` tell whether each contact point lies on a vertex, an edge or a face. `leeway` is
  /// the sine of the angle by which the normal may lie outside a cone. A negative one asks for a margin.
  bool contain(const FeaturePair& pair, const PairWeights& weights, const Vector3& normal,
               double leeway) const;

  /// The same for one edge. `push` is the unit vector along which the contact would move it.
  bool is_in_edge_cone(int number, const Vector3& push, double leeway) const;

  /// And for one vertex.
  bool is_in_vertex_cone(int vertex, const Vector3& push, double leeway) const;

  /// Whether a vertex has edges, and none of them is a ridge.
  bool is_flat(int vertex) const;

  /// Whether an edge is a border, or its faces meet at a ridge. In a two-sided surface any fold is a ridge.
  bool is_ridge(int number) const;

 private:
  Vector3 position(int vertex) const {
    return start_.col(vertex) + time_ * (end_.col(vertex) - start_.col(vertex));
  }

  bool is_in_cone(const FeaturePair& pair, int side, const PairWeights& weights, const Vector3& push,
                  double leeway) const;

  const CollisionMesh& surfaces_;
  const Points& start_;
  const Points& end_;
  double time_;
};

}  // namespace slipstick
