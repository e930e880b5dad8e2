#pragma once

#include "geometry/mesh/mesh.h"

namespace slipstick {

/// Turns flipped tetrahedra and drops repeated ones and unused vertices, with a note for each repair.
/// Throws InputError, which names `source`, for flat or overlapping elements.
void repair(TetMesh& mesh, const std::string& source, Notes& notes);

/// Welds vertices closer than 1e-7 of the diagonal, and drops collapsed triangles and unused vertices.
/// Returns how many vertices it welded.
int weld(TriangleMesh& mesh);

/// Throws InputError unless every edge has exactly two triangles.
void require_closed(const TriangleMesh& mesh, const std::string& source);

/// The number of pieces that share no vertex.
int count_pieces(const TetMesh& mesh);

}  // namespace slipstick
