#pragma once

#include "geometry/mesh/mesh.h"

namespace slipstick {

/// Splits a roughly planar polygon, convex or not, into triangles with its winding.
std::vector<Triangle> triangulate(const Points& vertices, std::vector<int> polygon);

}  // namespace slipstick
