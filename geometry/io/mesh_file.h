#pragma once

#include <filesystem>
#include <variant>

#include "geometry/mesh/mesh.h"

namespace slipstick {

/// Reads a volume mesh or a surface, by the file's extension in either case. It repairs what is
/// unambiguous and adds a note for that. Anything else that is wrong is an InputError.
std::variant<TetMesh, TriangleMesh> read_mesh(const std::filesystem::path& path, Notes& notes);

/// Likewise. Of a volume mesh, it gives the boundary.
TriangleMesh read_surface(const std::filesystem::path& path, Notes& notes);

}  // namespace slipstick
