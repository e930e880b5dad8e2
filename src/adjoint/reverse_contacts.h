#pragma once

#include "src/adjoint/friction_slopes.h"
#include "src/adjoint/reverse_levers.h"
#include "src/adjoint/sensitivities.h"

namespace slipstick {

/// What the adjoint system gives for one contact, in the world's axes.
struct ContactAdjoint {
  Vector3 by_impulse;  ///< The site's sum of the adjoint, with what the result takes from the impulse itself.
  Vector3 multiplier;  ///< y
  double by_new_state = 0;  ///< Of its friction law.
};

/// Carries one step's contacts back to the motions that they were found on, and to the Model.
class ReverseContacts {
 public:
  /// `ends` are the displacements of the first guess and of each pass. They and `start` are as contact saw
  /// them.
  ReverseContacts(const Model& model, const TapedStep& step, const Unknowns& unknowns, const Points& start,
                  std::span<const Points> ends, Sensitivities& sensitivities, FrictionStates& by_states);

  /// `by_states` is by the friction states at the end of the step. This takes out what the last pass's
  /// contacts have set, and returns the derivatives by those contacts' new states. `pull` then adds what
  /// comes from the start.
  Vector take_new_states();

  /// Adds to the derivatives by `ends` and by the start's displacement. `adjoint` is z by node.
  void pull(int pass, const TapedContact& contact, const ContactAdjoint& own, const Points& adjoint,
            std::span<MotionCotangent> by_ends, Points& by_start);

  /// Hands the parts of the obstacles and of the friction on.
  void finish();

 private:
  /// The derivatives by a contact's `resistance` and new state.
  struct FrictionCotangent {
    const TapedContact* contact;
    Vector3 resistance;
    double new_state;
  };

  void pull_law(const FrictionCotangent& own, const FrictionSlopes& slopes, Vector3& by_normal,
                Points& by_start);

  /// For a contact without a lever. `by_velocity` is by its relative velocity.
  PlaceCotangent pull_features(int pass, const TapedContact& contact, CandidateCotangent by_candidate,
                               const Vector3& by_velocity, const Points& adjoint,
                               std::span<MotionCotangent> by_ends, Points& by_start);

  const Model& model_;
  const TapedStep& step_;
  const Discretisation& mesh_;
  Sensitivities& sensitivities_;
  CandidateAdjoint candidates_;
  std::vector<ObstacleMotion> obstacle_motions_;
  ReverseLevers levers_;
  std::vector<ObstacleCotangent> by_obstacle_;
  FrictionStates& by_states_;
  std::vector<FrictionCotangent> by_friction_;
};

}  // namespace slipstick
