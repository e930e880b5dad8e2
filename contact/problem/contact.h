#pragma once

#include <slipstick/contact_problem.h>

#include <span>

#include "contact/detection/site.h"
#include "fem/assembly/free_coordinates.h"
#include "fem/rigid/frame.h"

namespace slipstick {

/// A point where a weighted sum of nodes meets something.
struct Contact {
  const ContactSite* site;
  Matrix3 frame;   ///< Columns: the normal, which points at the body, and two tangents.
  double gap = 0;  ///< m
  double friction = 0;
  Vector3 obstacle_velocity = Vector3::Zero();
};

/// How the nodes of a rigid body's frame follow its unknowns within one step.
struct FrameJacobian {
  using Block = Eigen::Matrix<double, 3, Eigen::Dynamic, 0, 3, 6>;

  int first_node;
  int first_unknown;
  double mass;             ///< kg, of each unknown.
  TetVertices prescribed;  ///< Their velocities if those are zero.
  std::array<Block, frame_size> by_unknown;
};

/// The map from the unknowns to all nodes that contacts act on.
struct ContactCoordinates {
  const FreeCoordinates& nodes;
  std::span<const FrameJacobian> frames;  ///< By ascending node.
};

/// Whether some unknown moves the contact along its normal. If none does, or only by a long lever, its
/// impulse is undetermined.
bool can_respond(const Contact& contact, const ContactCoordinates& coordinates);

/// The contacts as a method sees them. `span` is γh, and `velocity` gives that of the held coordinates.
Contacts assemble(std::span<const Contact> contacts, const ContactCoordinates& coordinates,
                  const Vector& node_mass, const Points& velocity, double span);

}  // namespace slipstick
