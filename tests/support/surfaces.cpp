#include "tests/support/surfaces.h"

#include <fmt/format.h>

#include <Eigen/Geometry>

#include "geometry/mesh/primitives.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

bool pierces(const Vector3& from, const Vector3& to, const Matrix3& corners, double margin) {
  Matrix3 frame;
  frame << corners.col(1) - corners.col(0), corners.col(2) - corners.col(0), Vector3::Zero();
  frame.col(2) = frame.col(0).cross(frame.col(1)).normalized();
  const Vector3 a = frame.inverse() * (from - corners.col(0));
  const Vector3 b = frame.inverse() * (to - corners.col(0));
  if (a.z() * b.z() >= 0 || std::min(std::abs(a.z()), std::abs(b.z())) <= margin) return false;
  const Vector3 met = a + a.z() / (a.z() - b.z()) * (b - a);
  return met.x() > 0 && met.y() > 0 && met.x() + met.y() < 1;
}

}  // namespace

std::string obj_text(const TriangleMesh& mesh) {
  std::string text;
  for (const auto& x : mesh.vertices.colwise()) text += fmt::format("v {} {} {}\n", x[0], x[1], x[2]);
  for (const auto& [a, b, c] : mesh.triangles) text += fmt::format("f {} {} {}\n", a + 1, b + 1, c + 1);
  return text;
}

TriangleMesh box_surface(const Vector3& size, const std::array<int, 3>& cells) {
  const TetMesh mesh = box_mesh(size, cells);
  return {mesh.vertices, boundary(mesh.tets)};
}

TriangleMesh irregular_grid(const Vector2& size, const std::array<int, 2>& cells, unsigned seed,
                            int regular_rows) {
  TriangleMesh mesh = grid_mesh(size, cells);
  Random random(seed);
  const int row = cells[1] + 1;
  for (int vertex = regular_rows * row; vertex < mesh.vertices.cols(); ++vertex) {
    if ((vertex / row) % cells[0] != 0)
      mesh.vertices(0, vertex) += random.between(-0.24, 0.24) * size[0] / cells[0];
    if ((vertex % row) % cells[1] != 0)
      mesh.vertices(2, vertex) += random.between(-0.24, 0.24) * size[1] / cells[1];
  }
  for (std::size_t f = 0; f < mesh.triangles.size(); f += 2) {
    if (random.between(0, 1) < 0.5) continue;
    const int first = mesh.triangles[f][0];
    mesh.triangles[f] = {first, first + 1, first + row};
    mesh.triangles[f + 1] = {first + 1, first + row + 1, first + row};
  }
  return mesh;
}

int count_crossings(const State& state, std::span<const Obstacle> obstacles, double margin) {
  const CollisionMesh& surfaces = state.mesh->surfaces;
  const Points x = surfaces.positions(state.displacement, obstacles, state.time);
  std::vector<Eigen::AlignedBox3d> boxes;
  for (const auto& [a, b, c] : surfaces.faces)
    boxes.emplace_back(Vector3(x.col(a))).extend(x.col(b)).extend(x.col(c));
  int crossings = 0;
  for (std::size_t f = 0; f < boxes.size(); ++f) {
    for (std::size_t other = 0; other < boxes.size(); ++other) {
      const Triangle& edges = surfaces.faces[f];
      const Triangle& face = surfaces.faces[other];
      if (std::min(edges[0], face[0]) >= surfaces.node_count || !boxes[f].intersects(boxes[other])) continue;
      for (int k = 0; k < 3; ++k) {
        const int from = edges[k];
        const int to = edges[(k + 1) % 3];
        const bool adjoins = std::ranges::count(face, from) + std::ranges::count(face, to) > 0;
        crossings +=
            !adjoins && pierces(x.col(from), x.col(to), x(Eigen::indexing::all, face), margin) ? 1 : 0;
      }
    }
  }
  return crossings;
}

}  // namespace slipstick::testing
