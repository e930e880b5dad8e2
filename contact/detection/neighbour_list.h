#pragma once

#include "contact/detection/broad_phase.h"
#include "contact/detection/collision_mesh.h"

namespace slipstick {

/// The feature pairs that were near each other in one placement of the inset surfaces, with a margin: a
/// Verlet list. While no vertex has used up its margin, they include all that a search would list, and the
/// hierarchy is not needed. It serves one collision mesh.
class NeighbourList {
 public:
  /// A search along the motion of the inset surfaces from `start` to `end`. All lengths are by vertex, m.
  struct Request {
    const Points& start;
    const Points& end;
    const std::vector<Bvh::Branches>& roots;
    const Vector& resting_reach;  ///< Within which it lists pairs that do not move.
    const Vector& moving_reach;   ///< A bound on what the motion adds to that.
  };

  /// The pairs to examine, or null if the vertices move so fast that a list would not last.
  const std::vector<FeaturePair>* pairs_for(const CollisionMesh& surfaces, const Request& request);

 private:
  bool covers(const Request& request) const;
  void build(const CollisionMesh& surfaces, const Request& request);

  Vector margins_;  ///< By vertex, m. Infinite inside a solid.
  Points places_;
  Vector resting_reach_;
  std::vector<Bvh::Branches> roots_;
  std::vector<FeaturePair> pairs_;
};

}  // namespace slipstick
