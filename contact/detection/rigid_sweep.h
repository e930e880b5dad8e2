#pragma once

#include "contact/detection/swept_motion.h"
#include "geometry/shapes/convex.h"

namespace slipstick {

/// A shape whose centre moves on a straight line while it turns steadily about a fixed axis. Places count
/// from the collision mesh's `origin`.
struct ShapePath {
  /// `turn` is a rotation vector. A spin that leaves a round shape where it is does not count.
  ShapePath(const Shape* own_shape, Matrix3 start_rotation, Vector3 start_centre, const Twist& move);

  Vector3 centre_at(double time) const { return centre + time * shift; }
  Convex at(double time) const;

  const Shape* shape;  ///< Null for a rigid mesh.
  Matrix3 rotation;
  Vector3 centre;
  Vector3 shift;
  Vector3 swing;  ///< The turn without that spin.
};

/// Where a contact is as seen from a rigid body's centre, m.
struct LeverArms {
  Vector3 middle = Vector3::Zero();  ///< The mean over the motion.
  Vector3 end = Vector3::Zero();
};

/// One rigid body along a swept motion.
struct RigidSweep {
  /// `start` and `end` are the displacements of its frame, the second in the tangent space of the first.
  RigidSweep(const RigidSurface& own_body, const Vector3& origin, const TetVertices& start,
             const TetVertices& end);

  /// Of the point of its surface that is at `place` at the fraction `time` of the motion, and has this
  /// outward normal. A spin does not carry that point along.
  LeverArms arms_at(const Vector3& place, const Vector3& outward, double time) const;

  /// Of a point that moves on a straight line, and is at these places in the middle and at the end.
  LeverArms arms_to(const Vector3& middle, const Vector3& end) const {
    return {middle - path.centre_at(0.5), end - path.centre_at(1)};
  }

  /// Whether its surface curves where it has this outward normal. A push there has a lever of its own, while
  /// a flat face is pushed wherever its partner is.
  bool is_round_at(const Vector3& outward) const;

  /// The point of its surface at the end that has this outward normal and is nearest to `place`.
  Vector3 foot_of(const Vector3& place, const Vector3& outward) const;

  /// As an obstacle that makes this motion from the time 0 to 1. It must have a shape.
  Obstacle as_obstacle(const Vector3& origin) const;

  const RigidSurface& body;
  RigidPose pose;  ///< At the start.
  Twist move;
  ShapePath path;
};

/// In the order of the collision mesh's `rigids`.
std::vector<RigidSweep> sweep_rigids(const CollisionMesh& surfaces, const Points& start, const Points& end);

/// These obstacles, followed by one for each rigid body. That of a rigid mesh has no shape and no mesh.
std::vector<Obstacle> with_rigid_shapes(std::vector<Obstacle> obstacles, const CollisionMesh& surfaces,
                                        std::span<const RigidSweep> rigids);

/// Likewise with the rigid bodies at rest at this displacement.
std::vector<Obstacle> with_rigid_shapes(std::span<const Obstacle> obstacles, const CollisionMesh& surfaces,
                                        const Points& displacement);

}  // namespace slipstick
