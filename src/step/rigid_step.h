#pragma once

#include "contact/problem/contact.h"
#include "src/step/integrator.h"
#include "src/step/rigid_unknowns.h"

namespace slipstick {

/// How a rigid body ends a step. All arrays are by the nodes of its frame.
struct RigidEnd {
  Twist move;
  Twist reaction;  ///< The force and the torque about its centre that hold its other axes, as impulses.
  TetVertices linear_move;  ///< In the tangent space of the start.
  TetVertices displacement;
  TetVertices velocity;

  /// The start as seen from the tangent space of the end: the same move back, and the same momenta. The
  /// integrators' linear formulas then hold for rigid bodies too.
  TetVertices earlier_displacement;
  TetVertices earlier_velocity;
};

/// One rigid body in one step. With ω′ for the angular velocity at the end, turned back to the start, the
/// body turns by θ = θ̃ + γh ω′, and its angular momentum becomes exp(θ) I ω′. Under Newmark that is the
/// energy–momentum method of Simo and Wong (1991).
///
/// `values` are all the step's unknowns.
class RigidStep {
 public:
  /// The last three are of its frame: the displacement at the start, x̃, and the velocity if it is anchored.
  RigidStep(const RigidSpec& spec, const RigidUnknowns& unknowns, const StepTimes& times,
            const TetVertices& start, const TetVertices& base, const TetVertices& velocity);

  const RigidUnknowns& unknowns() const { return *unknowns_; }
  const RigidPose& start() const { return start_; }

  /// x̃, moved so that the axes that are not free end exactly on their motion.
  TetVertices base_displacement() const { return start_displacement_ + start_.field_of(lead_); }

  Twist move(const Vector& values) const { return lead_ + velocity(values) * span_; }
  FrameJacobian jacobian() const;

  /// Sets the velocities of its frame and its followers. A follower ends exactly where the body carries it,
  /// and has the velocity that the integrator gives to any node on that path.
  void spread(const Discretisation& mesh, const Vector& values, const Points& base, Points& by_node) const;

  /// Sets its unknowns from the velocities of its frame.
  void sample(const Points& by_node, Vector& values) const;

  /// What the gyroscopic term and the torque add to g, by the nodes of its frame, N·s.
  TetVertices turning(const Vector& values) const;

  /// The sums over its frame and its followers: the impulse, and its moment about the centre.
  Twist wrench(const Discretisation& mesh, const Vector& values, const Points& by_node) const;

  /// Sets its entries of the transpose of `spread`.
  void reduce(const Discretisation& mesh, const Vector& values, const Points& by_node, Vector& sums) const;

  /// The transpose of `reduce`.
  void spread_weights(const Discretisation& mesh, const Vector& values, const Vector& weights,
                      Points& by_node) const;

  /// All but the `reaction`. `move` and `velocity` are in the tangent space of the start.
  static RigidEnd end_of(const RigidFrame& frame, const TetVertices& start, const TetVertices& start_velocity,
                         const TetVertices& move, const TetVertices& velocity);

 private:
  Twist twist_for(const Vector& values) const;
  Twist velocity(const Vector& values) const { return prescribed_ + twist_for(values); }

  /// Takes a follower's arm as placed to the one at which its impulse acts.
  Matrix3 follower_turn(const Vector& values) const;

  const RigidUnknowns* unknowns_;
  double span_;
  bool is_static_;
  bool acts_at_middle_;
  TetVertices start_displacement_;
  RigidPose start_;
  RigidBasis basis_;
  Twist prescribed_;  ///< The velocity along the axes that are not free.
  Twist lead_;        ///< From the start to x̃.
  Vector3 torque_impulse_;
};

/// A rigid body's velocity along all six axes if it follows its motion.
Twist driven_velocity(const RigidSpec& spec, const Stencil& stencil);

/// Brings the displacements and velocities of all that rigid bodies carry onto their best-fitting motion.
void fit_rigid_motion(const Model& model, const State& state, Points& displacement, Points& velocity);

}  // namespace slipstick
