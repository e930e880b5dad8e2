#pragma once

#include "geometry/mesh/mesh.h"
#include "geometry/shapes/shape.h"

namespace slipstick {

/// Triangles that show a shape in pictures. A plane becomes the rectangle that lies under `around`, and
/// a circle has this many `segments`, a multiple of four.
TriangleMesh tessellate(const Shape& shape, const Points& around, int segments = 48);

}  // namespace slipstick
