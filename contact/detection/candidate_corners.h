#pragma once

#include "contact/detection/candidate.h"
#include "contact/detection/collision_mesh.h"
#include "geometry/collision/closest.h"

namespace slipstick {

/// The vertices of a candidate's features, in the order of its site. Those of a mesh obstacle follow the
/// nodes.
struct CandidateCorners {
  CandidateCorners(const Candidate& candidate, const CollisionMesh& surfaces);

  int count;
  int nodes;                      ///< How many of them are the scene's nodes.
  std::array<int, 4> vertices{};  ///< As numbered in the collision mesh.
  PairWeights weights = PairWeights::Zero();

  /// The corners' columns of `by_vertex`. Unused columns are zero.
  PairVertices in(const Points& by_vertex) const;
};

}  // namespace slipstick
