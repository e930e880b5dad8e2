#include "geometry/mesh/primitives.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace slipstick {
namespace {

using GridIndex = std::array<int, 3>;

int vertex_index(const GridIndex& at, const GridIndex& cells) {
  return (at[0] * (cells[1] + 1) + at[1]) * (cells[2] + 1) + at[2];
}

/// Kuhn's six tetrahedra around the cell's diagonal that points away from the grid's centre. No tetrahedron
/// then has all its corners on the surface, so none is flattened when the cube is rounded.
void split_cell(const GridIndex& cell, const GridIndex& cells, TetMesh& mesh) {
  std::array<int, 3> order{0, 1, 2};
  do {
    GridIndex at = cell;
    GridIndex direction{};
    for (int axis = 0; axis < 3; ++axis) {
      direction[axis] = cell[axis] < cells[axis] / 2 ? -1 : 1;
      if (direction[axis] < 0) ++at[axis];
    }
    Tet tet{vertex_index(at, cells)};
    for (int k = 0; k < 3; ++k) {
      at[order[k]] += direction[order[k]];
      tet[k + 1] = vertex_index(at, cells);
    }
    if (signed_volume(corners(mesh.vertices, tet)) < 0) std::swap(tet[2], tet[3]);
    mesh.tets.push_back(tet);
  } while (std::next_permutation(order.begin(), order.end()));
}

/// The cube [−1, 1]³.
TetMesh unit_grid(const GridIndex& cells) {
  TetMesh mesh{Points(3, vertex_index(cells, cells) + 1), {}};
  for (int i = 0; i <= cells[0]; ++i) {
    for (int j = 0; j <= cells[1]; ++j) {
      for (int k = 0; k <= cells[2]; ++k) {
        mesh.vertices.col(vertex_index({i, j, k}, cells)) << (2.0 * i - cells[0]) / cells[0],
            (2.0 * j - cells[1]) / cells[1], (2.0 * k - cells[2]) / cells[2];
      }
    }
  }
  for (int i = 0; i < cells[0]; ++i) {
    for (int j = 0; j < cells[1]; ++j) {
      for (int k = 0; k < cells[2]; ++k) split_cell({i, j, k}, cells, mesh);
    }
  }
  return mesh;
}

/// Maps each cube about the origin to the sphere inside it, with grid lines at equal angles.
Vector3 rounded(const Vector3& point) {
  const double shell = point.cwiseAbs().maxCoeff();
  if (shell == 0) return point;
  const Vector3 direction = (point.array() * (std::numbers::pi / 4 / shell)).tan();
  return shell * direction.normalized();
}

}  // namespace

TetMesh box_mesh(const Vector3& size, const std::array<int, 3>& cells) {
  TetMesh mesh = unit_grid(cells);
  mesh.vertices.array().colwise() *= size.array() / 2;
  return mesh;
}

TetMesh sphere_mesh(double radius, int cells) {
  TetMesh mesh = unit_grid({cells, cells, cells});
  for (auto vertex : mesh.vertices.colwise()) vertex = radius * rounded(vertex);
  return mesh;
}

TetMesh hemisphere_mesh(double radius, int cells) {
  const TetMesh whole = sphere_mesh(radius, cells);
  std::vector<int> number(whole.vertices.cols(), -1);
  std::vector<Vector3> vertices;
  for (Index v = 0; v < whole.vertices.cols(); ++v) {
    if (whole.vertices(1, v) > 1e-9 * radius) continue;
    number[v] = static_cast<int>(vertices.size());
    vertices.emplace_back(whole.vertices.col(v));
  }
  TetMesh half{to_points(vertices), {}};
  for (const auto& [a, b, c, d] : whole.tets) {
    const Tet tet{number[a], number[b], number[c], number[d]};
    if (std::ranges::min(tet) >= 0) half.tets.push_back(tet);
  }
  return half;
}

TetMesh cylinder_mesh(double radius, double length, int cells_across, int cells_along) {
  TetMesh mesh = unit_grid({cells_across, cells_along, cells_across});
  for (auto vertex : mesh.vertices.colwise()) {
    const double height = vertex.y() * length / 2;
    vertex = radius * rounded({vertex.x(), 0, vertex.z()});
    vertex.y() = height;
  }
  return mesh;
}

TriangleMesh grid_mesh(const Vector2& size, const std::array<int, 2>& cells) {
  const int row = cells[1] + 1;
  TriangleMesh mesh{Points(3, (cells[0] + 1) * row), {}};
  for (int i = 0; i <= cells[0]; ++i) {
    for (int j = 0; j <= cells[1]; ++j) {
      const int vertex = i * row + j;
      mesh.vertices.col(vertex) << size[0] * (2 * i - cells[0]) / (2 * cells[0]), 0,
          size[1] * (2 * j - cells[1]) / (2 * cells[1]);
      if (i == cells[0] || j == cells[1]) continue;
      mesh.triangles.push_back({vertex, vertex + 1, vertex + row + 1});
      mesh.triangles.push_back({vertex, vertex + row + 1, vertex + row});
    }
  }
  return mesh;
}

}  // namespace slipstick
