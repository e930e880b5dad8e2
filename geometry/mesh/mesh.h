#pragma once

#include <slipstick/jacobians.h>
#include <slipstick/types.h>

#include <array>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "geometry/mesh/chart.h"

namespace slipstick {

using Tet = std::array<int, 4>;
using Triangle = std::array<int, 3>;

/// The corners of a point, an edge, a triangle or a tetrahedron. Unused places hold −1.
using Cell = std::array<int, 4>;

Cell cell_of(std::span<const int> corners);
std::vector<Cell> cells_of(std::span<const Triangle> triangles);
std::span<const int> corners_of(const Cell& cell);

/// Equal for the same corners in any order.
Cell sorted_cell(std::span<const int> corners);

inline bool is_collapsed(const Triangle& t) { return t[0] == t[1] || t[1] == t[2] || t[2] == t[0]; }

/// Whether a triangle's corners rise once round it. Two windings of the same corners differ in that.
inline bool is_wound_upwards(std::span<const int> t) {
  return int{t[0] < t[1]} + int{t[1] < t[2]} + int{t[2] < t[0]} == 2;
}

/// The parts of a mesh that its file names.
using Groups = std::map<std::string, std::vector<Cell>>;

/// How far the middle of a quadratic element's edge lies from the middle of its chord.
struct Bulge {
  std::array<int, 2> ends;
  Vector3 offset;
};

struct TetMesh {
  Points vertices;
  std::vector<Tet> tets;
  Groups groups;
  std::vector<Bulge> bulges;  ///< Once for each edge that a file gives a node, or that a round shape curves.
};

struct TriangleMesh {
  Points vertices;
  std::vector<Triangle> triangles;
  Groups groups;
  std::vector<Chart> texture;  ///< By triangle, in either winding. Only `read_panels` fills it.
};

using AnyMesh = std::variant<TetMesh, TriangleMesh>;

/// Sentences for the user about what was repaired or looks doubtful.
using Notes = std::vector<std::string>;

/// More tetrahedra than this in one body are refused before any memory is taken.
inline constexpr long max_tets = 20'000'000;

/// Likewise for the triangles of one cloth.
inline constexpr long max_triangles = 10'000'000;

Points to_points(const std::vector<Vector3>& vertices);
TetVertices corners(const Points& vertices, const Tet& tet);
double volume(const TetMesh& mesh);
double area(const TriangleMesh& mesh);

/// Of a closed surface that is wound outwards. If there are `weights`, each face counts that many times.
double enclosed_volume(const Points& vertices, std::span<const Triangle> faces,
                       std::span<const double> weights = {});

/// The normal that the winding gives, with the triangle's area as its length.
Vector3 area_vector(const Vector3& a, const Vector3& b, const Vector3& c);
Vector3 area_vector(const Points& vertices, const Triangle& triangle);

Vector3 middle_of(const Points& vertices, std::span<const int> corners);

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

/// The vertices that the triangles or the cells use, ascending.
std::vector<int> vertices_of(const std::vector<Triangle>& triangles);
std::vector<int> vertices_of(const std::vector<Cell>& cells);

/// "(x, y, z)", for messages.
std::string describe(const Vector3& point);

}  // namespace slipstick
