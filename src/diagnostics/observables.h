#pragma once

#include "src/step/state.h"

// Quantities for the results that the step itself does not need.
namespace slipstick {

/// Degrees by which a best-fit rotation has turned the body's own y axis.
double tilt(const Body& body, const Matrix3& rotation);

/// A body's spin about its centre of mass, in the world's axes.
struct Spin {
  Spin(const Discretisation& mesh, const Body& body, const Points& displacement, const Points& velocity);

  Matrix3 inertia;           ///< In its present shape, kg·m².
  Vector3 angular_velocity;  ///< That of a rigid body with this inertia and the same angular momentum, rad/s.
};

/// A rotation's unit quaternion w, x, y, z, with w at least 0.
Eigen::Vector4d quaternion_of(const Matrix3& rotation);

/// The totals over the contacts of a pair.
struct Traction {
  double normal_force = 0;
  double tangential_force = 0;  ///< The size of the sum; in self-contact, the sum of the sizes.
  double area = 0;              ///< Of the nodes that carry them. Of two bodies, the one with less counts.
  double stuck_area = 0;
};

Traction traction(const State& state, std::span<const ActiveContact> contacts, const PairSpec& pair);

struct Intrusion {
  double depth = 0;  ///< m
  std::size_t body = 0;
  std::size_t obstacle = 0;
};

/// The shape that reaches farthest in between the vertices of a solid, in elements. It samples the middles of
/// edges and faces, and so checks collision detection independently.
Intrusion deepest_intrusion(const Model& model, const State& state);

}  // namespace slipstick
