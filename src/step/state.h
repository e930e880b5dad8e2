#pragma once

#include "contact/detection/contact_offsets.h"
#include "src/model/discretisation.h"

namespace slipstick {

/// A contact that pressed during a step.
struct ActiveContact {
  ContactSite site;
  Vector3 force;  ///< On the site's body, N.
  Vector3 normal;
  double slip_speed;  ///< At the end of the step, m/s. Negative if it is not known.
  bool sliding;
  bool landing;                   ///< It was open in the step before.
  double slid = 0;                ///< How far it has slid since it last stuck, m.
  bool is_in_gross_slip = false;  ///< See mark_gross_slip.
  double friction_state = 0;      ///< Of its law, at the end of the step.

  /// The part of the force along the surface.
  Vector3 friction() const { return force - normal.dot(force) * normal; }
};

/// How a body has moved against its support, which is the obstacle or body that bears it most.
struct Footing {
  /// Unit normals of the support: the first that pointed upwards, in the body's axes as placed, and the
  /// latest, in the world's. Each is zero until there is one.
  Vector3 first_normal = Vector3::Zero();
  Vector3 normal = Vector3::Zero();

  Matrix3 rotation = Matrix3::Identity();   ///< The body's best fit, after the last step.
  Vector3 turn = Vector3::Zero();           ///< Its change in that step, as a rotation vector.
  Vector3 turned_normal = Vector3::Zero();  ///< The normal at that time.

  // Sums since the start.
  double slip = 0;    ///< m
  double rolled = 0;  ///< rad, on its support and over a round part of itself.
  double tipped = 0;  ///< rad, over a part that is not round.

  double hop = 0;            ///< rad: its turn over a round part since it left its support.
  double flight = INFINITY;  ///< The time since it last touched anything, s.
  bool is_supported = false;
};

/// J, summed from t = 0.
struct EnergyBudget {
  double initial = 0;
  double kinetic = 0;
  double elastic = 0;
  double compression = 0;  ///< The part of `elastic` that is in the thickness of squeezed cloth.
  double external_work = 0;
  double friction_loss = 0;
  double impact_loss = 0;
  double solid_impact_loss = 0;  ///< The part of that which solids would return if the run resolved them.
  double damping_loss = 0;
  double plastic_loss = 0;
  double tearing_loss = 0;
  double remeshing_loss = 0;
  double peak_supply = 0;      ///< The most that the initial energy and the work have added up to.
  double loss_at_restart = 0;  ///< `numerical_loss` after the latest backward Euler step.

  /// What the other entries leave unexplained.
  double numerical_loss() const {
    return initial + external_work - kinetic - elastic - friction_loss - impact_loss - damping_loss -
           plastic_loss - tearing_loss - remeshing_loss;
  }
};

/// By body. Empty if no body has any.
using Internals = std::vector<InternalVariables>;

/// The state of the general friction law by node, and then that of each pair's. A law without one has none,
/// and the list is empty if no law has.
using FrictionStates = std::vector<Vector>;

/// The point at which a reused factorisation was made, which is enough to make it again.
struct Linearisation {
  double span;  ///< γh
  double time;
  Points displacement;
  Vector strain_base;
  Points velocity;  ///< In wind only.
  Internals internal;
  Points
      rigid_turns;  ///< By rigid body, since the pose in `displacement`, which is that at the step's start.
};

using Linearisations = std::vector<std::shared_ptr<const Linearisation>>;

/// What a program adds to the scene between steps. Each stays until it is changed.
struct Controls {
  Points force;  ///< By node, N. Empty if there is none.

  /// By pin: the displacements that its nodes reach at the end of the step, in place of its motion.
  std::map<std::size_t, Points> pin_targets;

  /// The nodes that the user drags, ascending. None has a pin. The list is cleared when a mesh changes.
  std::vector<int> dragged_nodes;
  Vector3 drag_velocity = Vector3::Zero();
};

/// Everything beside the Model that the rest of a run depends on. A checkpoint stores all of it but the
/// controls, which commands do not use.
struct State {
  std::shared_ptr<const Discretisation> mesh;
  long step = 0;
  double time = 0;
  Points displacement;
  Points velocity;
  Vector strain;
  Internals internal;

  // The integrator's history.
  Points previous_displacement;
  Points previous_velocity;
  Vector previous_strain;
  double previous_step = 0;
  Points acceleration;  ///< From all forces but contact, pins and stiffness damping. Kept for Newmark only.
  Points applied_force;
  Points pin_force;  ///< In the frame of a rigid body, the first two columns are the force and the torque
                     ///< that hold it.
  int first_order_steps = 0;  ///< Still to be taken by backward Euler.
  bool is_smooth = false;     ///< Whether the last velocity followed the trend of those before it.
  int substeps = 1;           ///< What the next step tries first, if steps choose.
  double relaxation_span =
      0;  ///< s: the span that the next step of statics tries first. Zero until it is known.

  Controls controls;
  std::vector<bool> pin_holds;
  std::vector<ActiveContact> contacts;  ///< By key.
  FrictionStates friction_states;
  FrictionStates previous_friction_states;  ///< For the later attempts of a static step.
  ContactOffsets offsets;
  Vector method_memory;
  Linearisations linearisations;  ///< At most one for each span, the latest last.

  EnergyBudget energy;
  Vector slip;       ///< By body: the impulse-weighted distance that its contacts have slipped, m.
  Vector node_slip;  ///< The same by node. Empty in a run that began under a release that did not keep it.
  std::vector<Footing> footings;  ///< By body.
};

}  // namespace slipstick
