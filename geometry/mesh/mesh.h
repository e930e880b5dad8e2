#pragma once

#include <slipstick/jacobians.h>
#include <slipstick/types.h>

#include <array>
#include <string>
#include <vector>

namespace slipstick {

using Tet = std::array<int, 4>;
using Triangle = std::array<int, 3>;

struct TetMesh {
  Points vertices;
  std::vector<Tet> tets;
};

struct TriangleMesh {
  Points vertices;
  std::vector<Triangle> triangles;
};

/// Sentences for the user about what was repaired or looks doubtful.
using Notes = std::vector<std::string>;

/// More tetrahedra than this in one body are refused before any memory is taken.
inline constexpr long max_tets = 20'000'000;

/// Likewise for the triangles of one cloth.
inline constexpr long max_triangles = 10'000'000;

Points to_points(const std::vector<Vector3>& vertices);
TetVertices corners(const Points& vertices, const Tet& tet);
double volume(const TetMesh& mesh);

/// The normal that the winding gives, with the triangle's area as its length.
Vector3 area_vector(const Vector3& a, const Vector3& b, const Vector3& c);
Vector3 area_vector(const Points& vertices, const Triangle& triangle);

/// The length of the bounding box's diagonal.
double diagonal(const Points& vertices);

/// The mean-ratio measure: 1 for a regular element and 0 for a flat one.
double quality(const TetVertices& x);
double quality(const Points& vertices, const Triangle& triangle);

/// One side of one tetrahedron.
struct TetFace {
  Triangle sorted;   ///< Equal for both tetrahedra that share the face.
  Triangle outward;  ///< Wound so that its normal leaves `tet`.
  int tet;
};

/// All faces in the order of `sorted`, so that the two sides of an inner face are neighbours.
std::vector<TetFace> sorted_faces(const std::vector<Tet>& tets);

/// The faces that belong to one tetrahedron only, wound outwards.
std::vector<Triangle> boundary(const std::vector<Tet>& tets);

/// The vertices that the triangles use, ascending.
std::vector<int> vertices_of(const std::vector<Triangle>& triangles);

/// "(x, y, z)", for messages.
std::string describe(const Vector3& point);

}  // namespace slipstick
