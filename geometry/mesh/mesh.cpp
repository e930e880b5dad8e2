#include "geometry/mesh/mesh.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace slipstick {

namespace {

template <class Element>
std::vector<int> used_vertices(const std::vector<Element>& elements) {
  std::vector<int> vertices;
  for (const Element& element : elements) {
    std::ranges::copy_if(element, std::back_inserter(vertices), [](int vertex) { return vertex >= 0; });
  }
  std::ranges::sort(vertices);
  vertices.erase(std::unique(vertices.begin(), vertices.end()), vertices.end());
  return vertices;
}

}  // namespace

Cell cell_of(std::span<const int> corners) {
  Cell cell{-1, -1, -1, -1};
  for (std::size_t k = 0; k < std::min(corners.size(), cell.size()); ++k) cell[k] = corners[k];
  return cell;
}

std::vector<Cell> cells_of(std::span<const Triangle> triangles) {
  std::vector<Cell> cells(triangles.size());
  std::ranges::transform(triangles, cells.begin(), [](const Triangle& face) { return cell_of(face); });
  return cells;
}

std::span<const int> corners_of(const Cell& cell) { return {cell.begin(), std::ranges::find(cell, -1)}; }

Cell sorted_cell(std::span<const int> corners) {
  Cell cell = cell_of(corners);
  std::ranges::sort(cell, std::greater());
  return cell;
}

Points to_points(const std::vector<Vector3>& vertices) {
  Points points(3, std::ssize(vertices));
  for (Index i = 0; i < points.cols(); ++i) points.col(i) = vertices[i];
  return points;
}

TetVertices corners(const Points& vertices, const Tet& tet) {
  TetVertices x;
  for (Index i = 0; i < 4; ++i) x.col(i) = vertices.col(tet[i]);
  return x;
}

double volume(const TetMesh& mesh) {
  double sum = 0;
  for (const Tet& tet : mesh.tets) sum += signed_volume(corners(mesh.vertices, tet));
  return sum;
}

double area(const TriangleMesh& mesh) {
  double sum = 0;
  for (const Triangle& face : mesh.triangles) sum += area_vector(mesh.vertices, face).norm();
  return sum;
}

double enclosed_volume(const Points& vertices, std::span<const Triangle> faces,
                       std::span<const double> weights) {
  double sum = 0;
  for (std::size_t f = 0; f < faces.size(); ++f) {
    sum += (weights.empty() ? 1 : weights[f]) *
           area_vector(vertices, faces[f]).dot(vertices.col(faces[f][0]) - vertices.col(faces[0][0]));
  }
  return sum / 3;
}

Vector3 area_vector(const Vector3& a, const Vector3& b, const Vector3& c) {
  return cross_matrix(b - a) * (c - a) / 2;
}

Vector3 area_vector(const Points& vertices, const Triangle& triangle) {
  return area_vector(vertices.col(triangle[0]), vertices.col(triangle[1]), vertices.col(triangle[2]));
}

Vector3 middle_of(const Points& vertices, std::span<const int> corners) {
  Vector3 sum = Vector3::Zero();
  for (const int corner : corners) sum += vertices.col(corner);
  return sum / static_cast<double>(corners.size());
}

double diagonal(const Points& vertices) {
  return (vertices.rowwise().maxCoeff() - vertices.rowwise().minCoeff()).norm();
}

double quality(const TetVertices& x) {
  double squared_edges = 0;
  for (Index i = 0; i < 4; ++i) {
    for (Index j = 0; j < i; ++j) squared_edges += (x.col(i) - x.col(j)).squaredNorm();
  }
  const double side = std::cbrt(3 * signed_volume(x));
  return squared_edges > 0 ? 12 * side * side / squared_edges : 0;
}

double quality(const Points& vertices, const Triangle& triangle) {
  double squared_edges = 0;
  for (int k = 0; k < 3; ++k)
    squared_edges += (vertices.col(triangle[k]) - vertices.col(triangle[(k + 1) % 3])).squaredNorm();
  return 4 * std::sqrt(3) * area_vector(vertices, triangle).norm() / squared_edges;
}

std::vector<TetFace> sorted_faces(const std::vector<Tet>& tets) {
  std::vector<TetFace> faces;
  faces.reserve(4 * tets.size());
  for (int t = 0; t < std::ssize(tets); ++t) {
    const auto [a, b, c, d] = tets[t];
    for (const Triangle& outward : {Triangle{b, c, d}, {a, d, c}, {a, b, d}, {a, c, b}}) {
      Triangle sorted = outward;
      std::ranges::sort(sorted);
      faces.push_back({sorted, outward, t});
    }
  }
  std::ranges::sort(faces, {}, [](const TetFace& face) { return std::tie(face.sorted, face.tet); });
  return faces;
}

std::vector<Triangle> boundary(const std::vector<Tet>& tets) {
  const std::vector<TetFace> faces = sorted_faces(tets);
  std::vector<Triangle> triangles;
  for (std::size_t i = 0; i < faces.size(); ++i) {
    const bool shared = (i > 0 && faces[i - 1].sorted == faces[i].sorted) ||
                        (i + 1 < faces.size() && faces[i + 1].sorted == faces[i].sorted);
    if (!shared) triangles.push_back(faces[i].outward);
  }
  return triangles;
}

std::vector<int> vertices_of(const std::vector<Triangle>& triangles) { return used_vertices(triangles); }
std::vector<int> vertices_of(const std::vector<Cell>& cells) { return used_vertices(cells); }

std::string describe(const Vector3& point) {
  return fmt::format("({:.6g}, {:.6g}, {:.6g})", point.x(), point.y(), point.z());
}

}  // namespace slipstick
