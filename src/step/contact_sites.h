#pragma once

#include <slipstick/contact_problem.h>

#include "contact/detection/candidate.h"
#include "src/step/state.h"

namespace slipstick {

inline const std::vector<Triangle>& faces_around(const Discretisation& mesh, int node) {
  return std::ranges::lower_bound(mesh.surface, node, {}, &SurfaceNode::node)->faces;
}

/// The area that a node stands for when it is pushed along `push`: a third of each face around it, as seen
/// along that, m².
double contact_area(const State& state, int node, const Vector3& push);

/// The area that all contacts of a pair of rigid shapes bear together, m². At a point or along a line it is
/// next to nothing.
double shape_area(const Discretisation& mesh, const ContactSite& site);

/// What these candidates stand for, in their order.
std::vector<ContactGeometry::Site> describe_sites(const State& state,
                                                  std::span<const Candidate* const> candidates);

}  // namespace slipstick
