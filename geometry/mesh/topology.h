#pragma once

#include <span>

#include "geometry/mesh/mesh.h"

namespace slipstick {

struct Edge {
  static constexpr int none = -1;

  std::array<int, 2> ends;   ///< In the order of the first face's winding.
  std::array<int, 2> faces;  ///< The second is `none` on a border.
  std::array<int, 2> sides;  ///< Its place in each face, which is that of the opposite corner.

  bool is_border() const { return faces[1] == none; }
};

/// The edges of a triangle mesh, in the order in which its faces first use them. A third face at an edge
/// gets an edge of its own.
struct Topology {
  Topology() = default;
  explicit Topology(std::span<const Triangle> faces);

  std::vector<Edge> edges;
  std::vector<std::array<int, 3>> face_edges;  ///< Edge k is opposite corner k.
};

/// Winds each triangle as its neighbours are, and returns how many it turned. Throws InputError, which names
/// `source`, where more than two triangles share an edge or the surface has one side only.
int wind_alike(TriangleMesh& mesh, const std::string& source);

/// If the triangles form closed surfaces, it winds them away from the solid between them, and returns true.
bool wind_outwards(const Points& vertices, std::vector<Triangle>& triangles);

/// How many times a closed surface wraps a point: 1 inside and 0 outside.
double winding_number(const Points& vertices, std::span<const Triangle> faces, const Vector3& point);

}  // namespace slipstick
