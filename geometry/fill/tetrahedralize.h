#pragma once

#include <optional>

#include "geometry/mesh/mesh.h"

namespace slipstick {

struct FillOptions {
  /// The edge length to remesh the surface to. Without it the surface keeps its triangles, if TetGen can
  /// fill them, and no element has more than 1/500 of the volume.
  std::optional<double> size;

  /// The surface's triangles are then only divided, and `size` bounds the elements from above.
  bool keeps_surface = false;
};

/// Fills a closed surface, whatever its winding, and leaves cavities empty. Groups carry over. The notes tell
/// of a change of volume, and of a size or a quality that was not reached. Throws InputError, which names
/// `source`, if the surface is open or crosses itself.
TetMesh tetrahedralize(const TriangleMesh& surface, const FillOptions& options, const std::string& source,
                       Notes& notes);

}  // namespace slipstick
