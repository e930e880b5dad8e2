#pragma once

#include "src/adjoint/sensitivities.h"

namespace slipstick {

/// The rigid bodies' part of one solve's equations. The first two have three rows for each node, and all have
/// a column for each unknown.
struct RigidJacobians {
  SparseMatrix moves;   ///< The derivative of the nodes' velocities.
  SparseMatrix pushes;  ///< The transpose of the sum that takes impulses to the unknowns.
  SparseMatrix own;     ///< The derivative of the gyroscopic term, and of that sum at fixed impulses.
};

/// Carries derivatives back through the `RigidStep`s of one step.
class ReverseRigids {
 public:
  /// `base` is x̃ as the integrator gives it. The derivatives by the start and by x̃ are added to the last two.
  ReverseRigids(const Model& model, const TapedStep& step, const StepBalance& balance, const Points& base,
                Sensitivities& sensitivities, StateCotangent& before, Points& by_base);

  /// The transpose of `RigidStep::end_of`. It turns the frames' entries of `by_end`, and those of the start,
  /// which hold the derivatives by the next state's earlier motion.
  void pull_end(MotionCotangent& by_end) const;

  /// `unbalanced` is g less the contacts' impulses, by node.
  RigidJacobians jacobians(const Vector& velocity, const Points& unbalanced) const;

  /// After a pass's adjoint system is solved. It takes what the bodies carry out of `by_end`, and leaves
  /// there what goes on to x̃.
  void pull_pass(const Vector& velocity, const Points& unbalanced, const Vector& adjoint,
                 MotionCotangent& by_end);

  /// Likewise for the first guess, whose velocity goes on by this trend.
  void pull_first_guess(double trend, MotionCotangent& by_end);

 private:
  /// A number that depends on a rigid step.
  using Measure = std::function<double(const RigidStep&)>;

  RigidStep remade(const RigidStep& rigid, const RigidSpec& spec, const TetVertices& start_change,
                   const TetVertices& base_change) const;

  /// The weighted sum of the displacements and velocities that the body gives to its nodes.
  double weigh_motion(const RigidStep& rigid, const Vector& velocity, const MotionCotangent& by_end) const;

  /// The rigid body's equations if only its own terms change from those of `solved`.
  Vector equations(const RigidStep& rigid, const Vector& velocity, const TetVertices& solved,
                   const Points& unbalanced) const;

  void pull(const RigidStep& rigid, const Measure& measure, MotionCotangent& by_end);

  const Model& model_;
  const TapedStep& step_;
  const Discretisation& mesh_;
  const StepBalance& balance_;
  const Points& base_;
  Sensitivities& sensitivities_;
  StateCotangent& before_;
  Points& by_base_;
  mutable Points by_node_;  ///< Room for one body's entries.
  mutable Vector by_unknown_;
};

}  // namespace slipstick
