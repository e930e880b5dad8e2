#pragma once

#include <optional>

#include "contact/detection/broad_phase.h"
#include "contact/detection/candidate.h"
#include "contact/detection/collision_mesh.h"

namespace slipstick {

/// What the narrow phase found for one feature pair.
struct PairResult {
  FeaturePair pair;
  std::optional<Candidate> candidate;
  double time;  ///< The fraction of the motion at which it was linearised.
  bool crosses;
};

/// When each node first crosses a surface, and the push that would stop it. After that time the swept motion
/// carries the node on to meet other features from behind. The two tests take results with a candidate.
class FirstCrossings {
 public:
  FirstCrossings(const CollisionMesh& surfaces, std::span<PairResult* const> results);

  /// Whether it pushes some node against its earlier crossing. The two contacts could not both be met.
  bool oppose(const PairResult& result) const;

  /// Whether it holds a solid's edge at the border of an open obstacle, after one of its ends has crossed a
  /// surface. An edge that has pierced the obstacle comes free there.
  bool would_hook(const PairResult& result) const;

 private:
  const CollisionMesh& surfaces_;
  std::vector<double> times_;
  Points pushes_;
};

}  // namespace slipstick
