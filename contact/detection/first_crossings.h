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

  /// Its candidate only gives the depth at the end, of a pair that was also linearised at its time of impact.
  /// As a second constraint it could form a wedge with that one, which would strain the bodies and add
  /// energy.
  bool only_measures = false;
};

/// When each node first crosses a surface, and the push that would stop it. After that time the swept motion
/// carries the node on to meet other features from behind. The tests take results with a candidate.
class FirstCrossings {
 public:
  FirstCrossings(const CollisionMesh& surfaces, std::span<PairResult* const> results);

  /// Whether one of its main nodes has crossed a surface before.
  bool precede(const PairResult& result) const;

  /// Whether it pushes some node against its earlier crossing. The two contacts could not both be met.
  bool oppose(const PairResult& result) const;

  /// Whether it may hold a solid on the far side of an open obstacle, or hook it on the border. Unlike a
  /// closed mesh, that has no inside by which to tell a way out from a way in.
  bool is_behind_open_mesh(const PairResult& result) const;

 private:
  const CollisionMesh& surfaces_;
  std::vector<double> times_;
  Points pushes_;
  double earliest_ = INFINITY;
};

}  // namespace slipstick
