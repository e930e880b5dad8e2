#pragma once

#include <map>

#include "contact/detection/candidate_adjoint.h"
#include "contact/detection/shape_pairs.h"
#include "src/adjoint/cotangents.h"
#include "src/step/obstacle_motion.h"
#include "src/step/tape.h"
#include "src/step/unknowns.h"

namespace slipstick {

/// The derivatives of a result by what a contact with a lever puts into a solve.
struct LeverCotangent {
  Vector3 normal;
  Vector3 velocity;  ///< The relative one.
  double gap;        ///< At the solved end.
  const Points& adjoint;
};

/// The sums of a contact's derivatives by the places of its bodies at both ends of the step.
struct PlaceCotangent {
  Vector3 start = Vector3::Zero();
  Vector3 end = Vector3::Zero();
  double thickness = 0;
};

/// Carries the contacts of rigid bodies back to the motions that they were found on.
class ReverseLevers {
 public:
  /// The arguments are those of `ReverseContacts`, and what it has made of them.
  ReverseLevers(const Model& model, const TapedStep& step, const Unknowns& unknowns, const Points& start,
                std::span<const Points> ends, std::span<const ObstacleMotion> obstacle_motions,
                CandidateAdjoint& candidates);

  PlaceCotangent pull(int pass, const TapedContact& contact, const LeverCotangent& cotangent,
                      std::span<MotionCotangent> by_ends, Points& by_start);

 private:
  class Contact;

  /// One of the step's swept motions.
  struct Search {
    Search(const ReverseLevers& owner, int number);

    SweptMotion swept;
    RigidRules rules;
    ObstaclePaths obstacles;
    std::vector<RigidSweep> rigids;
    std::vector<Obstacle> shapes;
    std::optional<CandidateAdjoint> on_shapes;
  };

  const Model& model_;
  const TapedStep& step_;
  const Unknowns& unknowns_;
  const Points& start_;
  std::span<const Points> ends_;
  std::span<const ObstacleMotion> obstacle_motions_;
  CandidateAdjoint& candidates_;
  ContactOffsets offsets_;
  std::map<int, Search> searches_;
};

}  // namespace slipstick
