#pragma once

#include "src/results/grid.h"
#include "src/step/state.h"

// Rigid bodies in a frame. Their triangles follow all elements. A mesh's lie on its own nodes, and a shape's
// on further points after all nodes.
namespace slipstick {

/// Adds them to the grid of the other bodies. The fields that they do not have are zero.
void add_rigid_bodies(const State& state, std::span<const ActiveContact> contacts, Grid& grid);

/// Where a rigid body's `picture` is.
Points picture_at(const RigidBody& body, const Points& displacement);

/// The node that a point of that grid belongs to. For a shape's point it is the first of its frame.
Index node_of_point(const Discretisation& mesh, Index point);

}  // namespace slipstick
