#include "contact/detection/candidate_corners.h"

namespace slipstick {

CandidateCorners::CandidateCorners(const Candidate& candidate, const CollisionMesh& surfaces)
    : count(candidate.is_on_shape() ? candidate.derivation.own_corners : 4),
      nodes(candidate.site.obstacle() != nobody ? candidate.derivation.own_corners : 4) {
  for (int k = 0; k < nodes; ++k) {
    vertices[k] = candidate.site.nodes[k];
    weights[k] = candidate.site.weights[k];
  }
  for (int k = nodes; k < count; ++k) {
    const auto part =
        std::ranges::find(surfaces.parts, candidate.site.obstacle(), &CollisionMesh::Part::obstacle);
    vertices[k] = part->first_vertex + candidate.anchor[k - nodes];
    weights[k] = -candidate.anchor_weights[k - nodes];
  }
}

PairVertices CandidateCorners::in(const Points& by_vertex) const {
  PairVertices x = PairVertices::Zero();
  for (int k = 0; k < count; ++k) x.col(k) = by_vertex.col(vertices[k]);
  return x;
}

}  // namespace slipstick
