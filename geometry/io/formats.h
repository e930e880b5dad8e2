#pragma once

#include <filesystem>

#include "geometry/mesh/mesh.h"

// One reader for each format. They check syntax and indices; `read_mesh` checks the geometry.
namespace slipstick {

/// Gmsh 2.2 and 4.1, text or binary. Tetrahedra of a higher order are read by their corners.
TetMesh read_gmsh(const std::filesystem::path& path);

/// A .node file and the .ele file beside it; `path` is either one.
TetMesh read_tetgen(const std::filesystem::path& path);

TriangleMesh read_obj(const std::filesystem::path& path);

/// Text or binary. Each triangle has vertices of its own.
TriangleMesh read_stl(const std::filesystem::path& path);

}  // namespace slipstick
