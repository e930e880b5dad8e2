#pragma once

#include "geometry/mesh/mesh.h"

namespace slipstick {

/// Splits a roughly planar polygon, convex or not, and appends two triangles fewer than it has corners. They
/// keep its winding.
void triangulate(const Points& vertices, std::span<const int> corners, std::vector<Triangle>& triangles);

}  // namespace slipstick
