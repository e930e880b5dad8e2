#pragma once

#include <filesystem>

#include "geometry/mesh/mesh.h"

namespace slipstick {

/// `first` and the files after it, found by counting up the last number in its name.
std::vector<std::filesystem::path> numbered_files(const std::filesystem::path& first);

/// One surface in several shapes.
struct MeshSequence {
  std::vector<Triangle> triangles;
  std::vector<Points> frames;
};

/// Reads files that list the same vertices in the same order. The first gives the triangles, and decides
/// which vertices are welded. Throws InputError.
MeshSequence read_sequence(const std::vector<std::filesystem::path>& files);

}  // namespace slipstick
