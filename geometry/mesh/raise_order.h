#pragma once

#include "geometry/mesh/refine.h"

namespace slipstick {

/// Sets the bulges that put the middles of its outer edges on a round surface about the y axis. Flat ends
/// stay flat.
void curve_onto(const SurfaceMap& surface, TetMesh& mesh);

/// Appends a control point for each edge to the vertices, as `EdgeNodes` numbers them. `mesh` is `coarse` or
/// a refinement of it, and takes the curved shape that the bulges of `coarse` give.
void raise_order(const TetMesh& coarse, TetMesh& mesh);

}  // namespace slipstick
