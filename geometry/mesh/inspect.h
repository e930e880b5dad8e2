#pragma once

#include <optional>

#include "geometry/mesh/mesh.h"

namespace slipstick {

/// What keeps a mesh from some use.
struct Defect {
  enum class Kind : std::uint8_t { open, branching, one_sided, flat, crossing };

  Kind kind;
  std::size_t count;  ///< Of edges or triangles.
  std::string cause;  ///< With the place of the first.
  std::string remedy;
};

std::vector<Defect> find_defects(const TriangleMesh& surface);

/// Throws InputError, which names `source`, for the first defect that is not `allowed`.
void require_sound(const TriangleMesh& surface, std::initializer_list<Defect::Kind> allowed,
                   const std::string& source);

/// The number of pieces that share no vertex.
int count_pieces(const TetMesh& mesh);

struct Spread {
  double least = INFINITY;
  double mean = 0;
  double greatest = 0;
};

struct MeshFacts {
  bool has_tets;
  Index vertices;
  std::size_t elements;
  int pieces;
  Vector3 low;
  Vector3 high;
  double area;                   ///< Of the surface or the boundary.
  std::optional<double> volume;  ///< Unless the surface is open or crosses itself.
  Spread edges;
  Spread quality;
  Vector3 worst_place;  ///< Of the element with the least quality.
  std::vector<Defect> defects;
};

MeshFacts inspect(const AnyMesh& mesh);

}  // namespace slipstick
