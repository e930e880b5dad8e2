#include "geometry/mesh/raise_order.h"

#include <algorithm>
#include <set>

#include "geometry/collision/box_tree.h"
#include "geometry/mesh/quadratic.h"

namespace slipstick {
namespace {

/// Of the mesh's size, or as a barycentric coordinate. Less is round-off.
constexpr double negligible_offset = 1e-9;

/// A coarse element, with the move of each node from where straight edges would have it.
struct CurvedTet {
  TetVertices corners;
  ControlPoints moves;
};

std::vector<CurvedTet> curved_tets(const TetMesh& mesh) {
  std::map<std::pair<int, int>, Vector3> offsets;
  for (const auto& [ends, offset] : mesh.bulges) offsets.emplace(std::minmax(ends[0], ends[1]), offset);
  std::vector<CurvedTet> curved;
  for (const Tet& tet : mesh.tets) {
    ControlPoints moves = ControlPoints::Zero();
    for (const auto& [a, b] : tet_edges) {
      if (const auto found = offsets.find(std::minmax(tet[a], tet[b])); found != offsets.end())
        moves.col(node_between[a][b]) = 2 * found->second;
    }
    if (!moves.isZero(0)) curved.push_back({corners(mesh.vertices, tet), moves});
  }
  return curved;
}

/// How far the curved elements move the corners and the middles of the edges of a mesh that lies in them.
Points moves_within(const std::vector<CurvedTet>& curved, const TetMesh& mesh, const EdgeNodes& edges) {
  std::vector<BoxTree::Bounds> boxes(curved.size());
  std::ranges::transform(curved, boxes.begin(), [](const CurvedTet& tet) {
    return BoxTree::Bounds(tet.corners.rowwise().minCoeff(), tet.corners.rowwise().maxCoeff());
  });
  const BoxTree tree(std::move(boxes));
  Points moves = Points::Zero(3, mesh.vertices.cols());
  for (const Tet& tet : mesh.tets) {
    const QuadraticTet nodes = edges.nodes_of(tet);
    tree.for_each_in(BoxTree::Bounds(middle_of(mesh.vertices, tet)), [&](int number) {
      const auto coordinates = [&](int node) {
        return barycentric(curved[number].corners, mesh.vertices.col(node));
      };
      if (std::ranges::any_of(tet,
                              [&](int node) { return coordinates(node).minCoeff() < -negligible_offset; }))
        return;
      for (const int node : nodes) moves.col(node) = curved[number].moves * bernstein(coordinates(node));
    });
  }
  return moves;
}

}  // namespace

void curve_onto(const SurfaceMap& surface, TetMesh& mesh) {
  const double negligible = negligible_offset * diagonal(mesh.vertices);
  std::set<std::pair<int, int>> edges;
  for (const Triangle& face : boundary(mesh.tets)) {
    const Vector3 heights = mesh.vertices(1, face);
    if (heights.maxCoeff() - heights.minCoeff() < negligible) continue;
    for (int k = 0; k < 3; ++k) edges.insert(std::minmax(face[k], face[(k + 1) % 3]));
  }
  mesh.bulges.clear();
  for (const auto& [a, b] : edges) {
    const Vector3 middle = (mesh.vertices.col(a) + mesh.vertices.col(b)) / 2;
    mesh.bulges.push_back({{a, b}, surface(middle) - middle});
  }
}

void raise_order(const TetMesh& coarse, TetMesh& mesh) {
  const std::vector<CurvedTet> curved = curved_tets(coarse);
  const int count = static_cast<int>(mesh.vertices.cols()) + EdgeNodes(mesh.tets, 0).count();
  const EdgeNodes edges(mesh.tets, count);
  mesh.vertices.conservativeResize(3, count);
  for (const Tet& tet : mesh.tets) {
    for (const auto& [a, b] : tet_edges) {
      mesh.vertices.col(edges.between(tet[a], tet[b])) =
          (mesh.vertices.col(tet[a]) + mesh.vertices.col(tet[b])) / 2;
    }
  }
  mesh.bulges.clear();
  if (curved.empty()) return;
  Points moves = moves_within(curved, mesh, edges);
  edges.to_controls(moves);
  mesh.vertices += moves;
}

}  // namespace slipstick
