#pragma once

#include "geometry/mesh/mesh.h"
#include "geometry/shapes/shape.h"

namespace slipstick {

/// Triangles that show a shape in pictures. A plane becomes the rectangle that lies under `around`.
TriangleMesh tessellate(const Shape& shape, const Points& around);

}  // namespace slipstick
