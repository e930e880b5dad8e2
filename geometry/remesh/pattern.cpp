#include "geometry/remesh/pattern.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <Eigen/Geometry>
#include <algorithm>

#include "geometry/mesh/disjoint_sets.h"
#include "geometry/mesh/topology.h"

namespace slipstick {
namespace {

/// Of the mesh's size: what six digits in a file leave of a plane or a line.
constexpr double flat_enough = 2e-6;

Pattern without_places(const TriangleMesh& mesh) {
  Pattern pattern;
  const double leeway = flat_enough * diagonal(mesh.vertices);
  for (const auto& vertex : mesh.vertices.colwise()) pattern.vertices.push_back({vertex, 0, leeway});
  for (const Triangle& face : mesh.triangles) pattern.faces.push_back({face, Chart::Zero(), Edge::none});
  return pattern;
}

}  // namespace

TriangleMesh Pattern::surface() const {
  TriangleMesh mesh{Points(3, vertices.size()), std::vector<Triangle>(faces.size())};
  for (Index v = 0; v < mesh.vertices.cols(); ++v) mesh.vertices.col(v) = vertices[v].rest;
  std::ranges::transform(faces, mesh.triangles.begin(), &PatternFace::vertices);
  return mesh;
}

std::vector<Chart> Pattern::charts() const {
  std::vector<Chart> all(faces.size());
  std::ranges::transform(faces, all.begin(), &PatternFace::places);
  return all;
}

bool Pattern::is_sound() const {
  std::vector<std::pair<int, int>> sides;
  std::vector<bool> is_used(vertices.size(), false);
  for (const PatternFace& face : faces) {
    if (!(face.places.norm() < 1e30) || !(area_of(face.places) > 1e-12 * edges_of(face.places).squaredNorm()))
      return false;
    for (int k = 0; k < 3; ++k) {
      const auto [from, to] = sides.emplace_back(face.vertices[k], face.vertices[(k + 1) % 3]);
      if (from < 0 || from >= std::ssize(vertices) || from == to) return false;
      is_used[from] = true;
    }
  }
  std::ranges::sort(sides);
  return !faces.empty() && std::ranges::adjacent_find(sides) == sides.end() &&
         std::ranges::count(is_used, false) == 0 &&
         std::ranges::all_of(vertices,
                             [](const PatternVertex& vertex) { return vertex.rest.norm() < 1e30; }) &&
         std::ranges::all_of(markers, [&](const Marker& marker) {
           return marker.face >= 0 && marker.face < std::ssize(faces) && marker.place.allFinite();
         });
}

int count_pieces(const Pattern& pattern) {
  DisjointSets pieces(std::ssize(pattern.vertices));
  for (const PatternFace& face : pattern.faces) {
    for (const int vertex : face.vertices) pieces.join(vertex, face.vertices[0]);
  }
  return static_cast<int>(pieces.count());
}

Pattern pattern_from_shape(const TriangleMesh& mesh, std::span<const int> regions,
                           std::span<const Chart> charts) {
  Pattern pattern = without_places(mesh);
  const Topology topology(mesh.triangles);
  const auto normal_of = [&](int face) {
    return area_vector(mesh.vertices, mesh.triangles[face]).normalized();
  };
  // The largest triangle gives a panel's plane most exactly.
  std::vector<int> seeds(mesh.triangles.size());
  std::iota(seeds.begin(), seeds.end(), 0);
  std::ranges::stable_sort(seeds, {}, [&](int face) { return -area_of(charts[face]); });
  int panels = 0;
  for (const int seed : seeds) {
    if (pattern.faces[seed].panel != Edge::none) continue;
    const Vector3 origin = mesh.vertices.col(mesh.triangles[seed][0]);
    Matrix3 axes;
    axes << gradient_over(charts[seed], mesh.vertices(Eigen::indexing::all, mesh.triangles[seed])),
        normal_of(seed);
    for (std::vector<int> waiting{seed}; !waiting.empty();) {
      const int f = waiting.back();
      waiting.pop_back();
      if (f == Edge::none || pattern.faces[f].panel != Edge::none || regions[f] != regions[seed]) continue;
      Matrix3 local;
      for (int k = 0; k < 3; ++k)
        local.col(k) = axes.transpose() * Vector3(mesh.vertices.col(mesh.triangles[f][k]) - origin);
      const bool lies_in_it = local.row(2).cwiseAbs().maxCoeff() <= 5 * pattern.vertices.front().leeway &&
                              (normal_of(f) - axes.col(2)).norm() < 1e-3;
      if (!lies_in_it && f != seed) continue;
      pattern.faces[f].panel = panels;
      pattern.faces[f].places = local.topRows<2>();
      for (const int e : topology.face_edges[f])
        waiting.insert(waiting.end(), topology.edges[e].faces.begin(), topology.edges[e].faces.end());
    }
    ++panels;
  }
  return pattern;
}

Pattern pattern_from_texture(const TriangleMesh& mesh, std::span<const int> regions, double scale,
                             const std::string& source) {
  Pattern pattern = without_places(mesh);
  DisjointSets islands(std::ssize(mesh.triangles));
  for (const Edge& edge : Topology(mesh.triangles).edges) {
    if (edge.is_border() || regions[edge.faces[0]] != regions[edge.faces[1]]) continue;
    const auto end = [&](std::size_t wing, int k) {
      return mesh.texture[edge.faces[wing]].col((edge.sides[wing] + k) % 3);
    };
    // Mirrored panels that share their texture meet at a fold of it, and stay two panels.
    const bool folds = area_of(mesh.texture[edge.faces[0]]) * area_of(mesh.texture[edge.faces[1]]) < 0;
    if (end(0, 1) == end(1, 2) && end(0, 2) == end(1, 1) && !folds)
      islands.join(edge.faces[0], edge.faces[1]);
  }
  for (int panel = 0; const std::vector<Index>& island : islands.sets()) {
    double area = 0;
    for (const Index f : island) area += area_of(mesh.texture[f]);
    // A panel may have been laid out face down.
    const Vector2 stretch(scale, area < 0 ? -scale : scale);
    for (const Index f : island) {
      PatternFace& face = pattern.faces[f];
      face.panel = panel;
      face.places = stretch.asDiagonal() * mesh.texture[f];
      if (area_of(face.places) > 1e-7 * edges_of(face.places).squaredNorm()) continue;
      throw InputError(source,
                       fmt::format("the triangle placed at {} has no area in the texture",
                                   describe(middle_of(mesh.vertices, face.vertices))),
                       "Such texture coordinates are no sewing pattern. Remove `panels`, so that the mesh "
                       "itself is the shape at rest.");
    }
    ++panel;
  }
  return pattern;
}

}  // namespace slipstick
