#pragma once

#include "contact/detection/pair_examiner.h"

namespace slipstick {

/// Finds point pairs between solids in mortar contact, where an edge or a corner meets the other at a tilt. A
/// mean gap says little about the least one there.
///
/// The pairs take the usual skins, since the thick ones shift a corner too far sideways. Only the thick ones
/// tell crossings.
class CreaseExaminer {
 public:
  /// `start` and `end` are the positions of all vertices.
  CreaseExaminer(const SweptMotion& swept, const Points& start, const Points& end);

  CreaseExaminer(const CreaseExaminer&) = delete;
  CreaseExaminer& operator=(const CreaseExaminer&) = delete;

  void examine(const FeaturePair& pair, std::vector<PairResult>& found) const;

 private:
  const CollisionMesh& surfaces_;

  // On the true surfaces, and not on the control nets.
  Points rest_;
  Points start_;
  Points end_;

  Points lag_;  ///< How much farther those points move than the nodes, on which a candidate acts.
  PairExaminer examiner_;
};

}  // namespace slipstick
