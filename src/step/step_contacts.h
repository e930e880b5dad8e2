#pragma once

#include "contact/detection/candidate.h"
#include "src/step/attempt.h"
#include "src/step/balance.h"
#include "src/step/compression.h"
#include "src/step/obstacle_motion.h"

namespace slipstick {

/// What the sum of a candidate's lever lacks of the slip velocity, m/s.
Vector3 lagged_slip(const Candidate& candidate, const StepTimes& times);

/// Stands between detection and a method. It turns one step's candidates into contacts, and the method's
/// impulses back into forces.
class StepContacts {
 public:
  StepContacts(const Model& model, const State& state, const Workspace& workspace, StepBalance& balance);

  /// Those of the candidates that some unknown can move. They must last until `record`.
  Contacts gather(std::span<Candidate> candidates, const Vector& velocity);

  const Compression& compression() const { return compression_; }

  StepLaws& laws() { return laws_; }

  /// Of the gathered candidates.
  ContactGeometry geometry() const;

  /// Gives the candidates the forces of the last step.
  void warm_start(std::span<Candidate> candidates) const;

  /// The gathered candidates' forces, as impulses.
  Vector impulses() const;

  /// Sets the candidates' forces, and the attempt's contacts and their impulse. `scale` is the residual's.
  void record(const Contacts& rigid, const ContactSolution& solution, const Vector& scale, Attempt& attempt);

  /// After `record`.
  TapedPass tape(const Contacts& contacts, const ContactSolution& solution) const;

 private:
  struct Gathered {
    Candidate* candidate;
    Matrix3 frame;
    Vector3 start_velocity;  ///< Relative.
    FrictionChoice friction;
    double closing_share;
  };

  /// The velocity with which a contact must leave by its pair's restitution, m/s. `room` is the fastest
  /// approach that its gap allows. Zero unless this is an impact.
  double rebound_of(const Candidate& candidate, int pair, double approach, double room) const;

  std::vector<const Candidate*> responding() const;
  bool is_sliding(const Contacts& contacts, Index i, double weight, const Vector3& impulse,
                  const Vector3& velocity, double noise) const;

  const Model& model_;
  const State& state_;
  const Discretisation& mesh_;
  const Unknowns& unknowns_;
  const SolverSpec& solver_;
  FrictionChooser frictions_;
  StepBalance& balance_;
  const Scheme& scheme_;
  Compression compression_;
  StepLaws laws_;
  std::vector<ObstacleMotion> obstacle_motions_;
  std::vector<Gathered> gathered_;
};

}  // namespace slipstick
