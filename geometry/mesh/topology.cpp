#include "geometry/mesh/topology.h"

#include <fmt/core.h>
#include <slipstick/errors.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <unordered_map>

namespace slipstick {
namespace {

std::uint64_t key_of(int a, int b) {
  return static_cast<std::uint64_t>(std::min(a, b)) << 32U | static_cast<std::uint64_t>(std::max(a, b));
}

bool is_wound_alike(const Edge& edge, std::span<const Triangle> faces) {
  return faces[edge.faces[1]][(edge.sides[1] + 1) % 3] == edge.ends[1];
}

std::string describe(const TriangleMesh& mesh, const Edge& edge) {
  return fmt::format("the edge from {} to {}", slipstick::describe(mesh.vertices.col(edge.ends[0])),
                     slipstick::describe(mesh.vertices.col(edge.ends[1])));
}

void require_two_at_most(const TriangleMesh& mesh, const Topology& topology, const std::string& source) {
  std::unordered_map<std::uint64_t, int> seen;
  for (const Edge& edge : topology.edges) {
    if (++seen[key_of(edge.ends[0], edge.ends[1])] == 1) continue;
    throw InputError(source, "more than two triangles meet at " + describe(mesh, edge),
                     "Remove repeated faces, and make a flap a mesh of its own.");
  }
}

/// The connected pieces of a surface, and how to wind each of them alike.
struct Pieces {
  std::vector<int> of_face;
  std::vector<int> senses;  ///< By face: −1 if it is wound against the first of its piece.
  int count = 0;
  const Edge* one_sided = nullptr;  ///< Where no winding fits.

  Pieces(std::span<const Triangle> faces, const Topology& topology)
      : of_face(faces.size()), senses(faces.size(), 0) {
    for (int seed = 0; seed < std::ssize(faces); ++seed) {
      if (senses[seed] != 0) continue;
      senses[seed] = 1;
      for (std::vector<int> waiting{seed}; !waiting.empty();) {
        const int face = waiting.back();
        waiting.pop_back();
        of_face[face] = count;
        for (const int e : topology.face_edges[face]) cross(topology.edges[e], face, faces, waiting);
      }
      ++count;
    }
  }

  void cross(const Edge& edge, int face, std::span<const Triangle> faces, std::vector<int>& waiting) {
    if (edge.is_border()) return;
    const int other = edge.faces[0] + edge.faces[1] - face;
    const int wanted = is_wound_alike(edge, faces) ? senses[face] : -senses[face];
    if (senses[other] == -wanted) one_sided = &edge;
    if (senses[other] != 0) return;
    senses[other] = wanted;
    waiting.push_back(other);
  }
};

void turn_over(Triangle& face) { std::swap(face[1], face[2]); }

}  // namespace

Topology::Topology(std::span<const Triangle> faces) : face_edges(faces.size()) {
  std::unordered_map<std::uint64_t, int> open;
  for (int f = 0; f < std::ssize(faces); ++f) {
    for (int k = 0; k < 3; ++k) {
      const std::array ends{faces[f][(k + 1) % 3], faces[f][(k + 2) % 3]};
      const auto [entry, is_new] = open.emplace(key_of(ends[0], ends[1]), static_cast<int>(edges.size()));
      face_edges[f][k] = entry->second;
      if (is_new) {
        edges.push_back({ends, {f, Edge::none}, {k, Edge::none}});
        continue;
      }
      edges[entry->second].faces[1] = f;
      edges[entry->second].sides[1] = k;
      open.erase(entry);
    }
  }
}

int wind_alike(TriangleMesh& mesh, const std::string& source) {
  const Topology topology(mesh.triangles);
  require_two_at_most(mesh, topology, source);
  const Pieces pieces(mesh.triangles, topology);
  if (pieces.one_sided != nullptr) {
    throw InputError(source, "the surface has one side only, as seen at " + describe(mesh, *pieces.one_sided),
                     "Cut it open there, or mend the faces that join its front to its back.");
  }
  for (std::size_t f = 0; f < pieces.senses.size(); ++f) {
    if (pieces.senses[f] < 0) turn_over(mesh.triangles[f]);
  }
  return static_cast<int>(std::ranges::count(pieces.senses, -1));
}

bool wind_outwards(const Points& vertices, std::vector<Triangle>& triangles) {
  const Topology topology(triangles);
  const Pieces pieces(triangles, topology);
  if (pieces.one_sided != nullptr || std::ranges::any_of(topology.edges, &Edge::is_border)) return false;
  std::vector<std::vector<Triangle>> shells(pieces.count);
  std::vector<double> volumes(pieces.count, 0);
  for (std::size_t f = 0; f < triangles.size(); ++f) {
    Triangle& face = shells[pieces.of_face[f]].emplace_back(triangles[f]);
    if (pieces.senses[f] < 0) turn_over(face);
    volumes[pieces.of_face[f]] += area_vector(vertices, face).dot(vertices.col(face[0]) - vertices.col(0));
  }
  // A shell that lies wholly within an odd number of others is a cavity's.
  triangles.clear();
  for (std::size_t s = 0; s < shells.size(); ++s) {
    bool turns = volumes[s] < 0;
    for (std::size_t other = 0; other < shells.size(); ++other) {
      const auto is_within = [&](const Triangle& face) {
        return std::abs(winding_number(vertices, shells[other], vertices.col(face[0]))) > 0.9;
      };
      if (std::abs(volumes[other]) > std::abs(volumes[s]) && std::ranges::all_of(shells[s], is_within))
        turns = !turns;
    }
    for (Triangle face : shells[s]) {
      if (turns) turn_over(face);
      triangles.push_back(face);
    }
  }
  return true;
}

double winding_number(const Points& vertices, std::span<const Triangle> faces, const Vector3& point) {
  // Each triangle's solid angle, by the formula of Van Oosterom and Strackee (1983).
  double sum = 0;
  for (const Triangle& face : faces) {
    const Vector3 a = (vertices.col(face[0]) - point).normalized();
    const Vector3 b = (vertices.col(face[1]) - point).normalized();
    const Vector3 c = (vertices.col(face[2]) - point).normalized();
    sum += std::atan2(a.dot(b.cross(c)), 1 + a.dot(b) + b.dot(c) + c.dot(a));
  }
  return sum / (2 * std::numbers::pi);
}

}  // namespace slipstick
