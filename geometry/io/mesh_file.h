#pragma once

#include <filesystem>
#include <optional>

#include "geometry/mesh/mesh.h"

namespace slipstick {

using Files = std::vector<std::filesystem::path>;

/// What reading leaves behind beside the meshes.
struct ReadingLog {
  Notes notes;
  Files files;  ///< With the partners and the included ones.
};

/// Reads a volume mesh or a surface, by the file's extension in either case. It repairs what is unambiguous
/// and adds a note for that. Anything else that is wrong is an InputError. `welds` decides about coincident
/// vertices, which by default are welded in a surface, and in a volume as `weld_seams` says.
AnyMesh read_mesh(const std::filesystem::path& path, ReadingLog& log, std::optional<bool> welds = {});

/// Likewise. Of a volume mesh, it gives the boundary.
TriangleMesh read_surface(const std::filesystem::path& path, ReadingLog& log, std::optional<bool> welds = {});

/// Likewise for an OBJ file in which every corner has texture coordinates, with those.
TriangleMesh read_panels(const std::filesystem::path& path, ReadingLog& log, std::optional<bool> welds = {});

/// As the file has it: the syntax and the indices are checked, and nothing is repaired.
AnyMesh read_raw_mesh(const std::filesystem::path& path, ReadingLog& log);

}  // namespace slipstick
