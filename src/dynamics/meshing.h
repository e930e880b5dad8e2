#pragma once

#include "geometry/mesh/mesh.h"
#include "src/scene/scene.h"

namespace slipstick {

/// Builds or reads a solid's mesh, refines it and places it. Throws InputError.
TetMesh placed_mesh(const SolidSpec& spec, Notes& notes);

TriangleMesh placed_mesh(const ClothSpec& spec, Notes& notes);

}  // namespace slipstick
