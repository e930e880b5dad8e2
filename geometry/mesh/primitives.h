#pragma once

#include <array>

#include "geometry/mesh/mesh.h"

namespace slipstick {

/// A box about the origin, six tetrahedra to a cell. With even counts the mesh has the box's three mirror
/// planes, so it favours no direction of sliding or bending.
TetMesh box_mesh(const Vector3& size, const std::array<int, 3>& cells);

/// A ball about the origin with its surface vertices on the sphere. `cells` spans the diameter and is even.
TetMesh sphere_mesh(double radius, int cells);

/// The half of that ball below y = 0.
TetMesh hemisphere_mesh(double radius, int cells);

/// A cylinder about the y axis. `cells_across` spans the diameter and is even.
TetMesh cylinder_mesh(double radius, double length, int cells_across, int cells_along);

/// A rectangle about the origin in the xz plane, two triangles to a cell, that faces up.
TriangleMesh grid_mesh(const Vector2& size, const std::array<int, 2>& cells);

}  // namespace slipstick
