#pragma once

#include <slipstick/jacobians.h>

// A rigid body among the nodes of a scene is its frame: four nodes of equal mass that have the body's centre
// and inertia (Routh's equimomental points). Momenta, energies and every material point are then sums over
// nodes, as in any other body.
//
// Within a step those nodes move in the tangent space of the pose at its start: by Δc + θ × a, for a turn θ
// of any size. The exponential map takes that move to the pose at the end.
namespace slipstick {

inline constexpr int frame_size = 4;

/// A rigid velocity, or a move in the tangent space. `linear` is that of the centre of mass.
struct Twist {
  Vector3 linear = Vector3::Zero();
  Vector3 angular = Vector3::Zero();

  Twist operator+(const Twist& other) const { return {linear + other.linear, angular + other.angular}; }
  Twist operator*(double factor) const { return {factor * linear, factor * angular}; }
};

/// A frame in one pose. Vectors and matrices are in the world's axes.
struct RigidPose {
  Vector3 shift;      ///< Of the centre since it was placed, m.
  Matrix3 rotation;   ///< Since it was placed.
  TetVertices arms;   ///< From the centre to the nodes, m.
  TetVertices duals;  ///< `arms` times their transpose is the identity, 1/m.
  Matrix3 inertia;    ///< Over the mass, m².
  Matrix3 mobility;   ///< Its inverse.

  /// The twist that has the momenta of these velocities of the nodes.
  Twist twist_of(const TetVertices& velocities) const;

  TetVertices field_of(const Twist& twist) const;

  /// The weights on the nodes that add up to `sum`, and give `arm` from the centre.
  Eigen::Vector4d weights_at(const Vector3& arm, double sum = 1) const;

  RigidPose moved_by(const Twist& move) const;
};

struct RigidFrame {
  /// `spread` is the mean of r rᵀ about the centre, as placed, m².
  RigidFrame(int first, Vector3 placed_centre, const Matrix3& spread);

  /// The pose that fits these displacements of its nodes best.
  RigidPose pose(const TetVertices& displacement) const;

  TetVertices displacement(const RigidPose& pose) const;

  /// Its own columns of an array that spans the scene.
  template <class ByNode>
  auto part(ByNode& by_node) const {
    return by_node.template middleCols<frame_size>(first_node);
  }

  int first_node;
  Vector3 centre;  ///< As placed, m.
  RigidPose placed;
};

}  // namespace slipstick
