#pragma once

#include "contact/detection/rigid_sweep.h"

// How a candidate acts on the frames of rigid bodies, along one swept motion.
namespace slipstick {

/// What a step asks of the contacts of rigid bodies.
struct RigidRules {
  /// By node: the number among the rigid bodies of the one that carries it, or `nobody`. Those are its own
  /// nodes and the ones pinned to it.
  std::vector<int> carriers;

  bool acts_at_end = false;  ///< Impulses act where a contact ends, and not at its mean place in the step.
  bool is_static =
      false;  ///< Lever arms must then be those of the solution, and gaps get no slack for speed.

  /// A solve of this step has stalled, as it does where friction wedges shapes that are to be pushed apart.
  /// Shallow overlaps then wait. Standing still is feasible without them, so a solution exists.
  bool has_stalled = false;

  bool has_restitution = false;  ///< Shapes that collide then meet at their time of impact.
  int search = 0;                ///< The number of the swept motion, as in `Derivation`.
};

/// One rigid body's part in a contact. The arms are multiplied by the signed `weight`.
struct RigidShare {
  const RigidSweep* rigid;
  double weight;
  LeverArms acting;  ///< Of the impulse.
  LeverArms moving;  ///< Of the point whose velocity counts.
};

/// Adds the shares to a lever.
void add_shares(std::span<const RigidShare> shares, const RigidRules& rules, Lever& lever);

/// Counts the turn of the contact's obstacle, which may be `nobody`, in its `static_turn`.
void add_obstacle_turn(const SweptMotion& swept, int obstacle, const RigidRules& rules, Lever& lever);

/// The lever of a candidate between the features of meshes, or between such features and the rigid `shape`,
/// which may be null. `path_of(node)` gives a node's places at both ends of the motion, from `origin`.
/// Nothing if no rigid body has a part in it.
std::optional<Lever> lever_of(const Candidate& candidate, const RigidSweep* shape, const RigidRules& rules,
                              const Vector3& origin, const std::function<const RigidSweep&(int)>& rigid,
                              const std::function<std::array<Vector3, 2>(int)>& path_of);

/// Gives levers to the candidates that need them, and linearises their gaps at the end of the motion. A
/// candidate on one of the obstacles that `with_rigid_shapes` adds becomes one between two bodies. Those that
/// join a rigid body to what it carries are removed.
void add_levers(const SweptMotion& swept, std::span<const RigidSweep> rigids, const RigidRules& rules,
                std::vector<Candidate>& candidates);

/// Names the rigid body in a site on one of those obstacles. Returns its number, or else `nobody`.
int name_rigid_partner(const SweptMotion& swept, ContactSite& site);

}  // namespace slipstick
