#pragma once

#include <filesystem>

#include "geometry/mesh/mesh.h"

namespace slipstick {

/// Throws InputError if the extension names no format, or if the file would replace one that Slipstick did
/// not write.
void check_export(const std::filesystem::path& path);

/// In the format of the extension. A format of surfaces gets a volume's boundary. Returns what was left out.
Notes export_mesh(const AnyMesh& mesh, const std::filesystem::path& path);

}  // namespace slipstick
