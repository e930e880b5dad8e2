#pragma once

#include <slipstick/contact_problem.h>

#include <span>

#include "contact/detection/site.h"
#include "fem/assembly/free_coordinates.h"

namespace slipstick {

/// A point where a weighted sum of nodes meets something.
struct Contact {
  const ContactSite* site;
  Matrix3 frame;   ///< Columns: the normal, which points at the body, and two tangents.
  double gap = 0;  ///< m
  double friction = 0;
  Vector3 obstacle_velocity = Vector3::Zero();
};

/// Whether some unknown moves the contact along its normal. If none does, or only by a long lever, its
/// impulse is undetermined.
bool can_respond(const Contact& contact, const FreeCoordinates& coordinates);

/// The contacts as a method sees them. `span` is γh, and `velocity` gives that of the held coordinates.
Contacts assemble(std::span<const Contact> contacts, const FreeCoordinates& coordinates,
                  const Vector& node_mass, const Points& velocity, double span);

}  // namespace slipstick
