#include "geometry/mesh/refine.h"

#include <algorithm>

#include "geometry/mesh/groups.h"

namespace slipstick {
namespace {

using VertexPair = std::pair<int, int>;

class Refiner {
 public:
  Refiner(TetMesh& mesh, const SurfaceMap& curved)
      : tets_(mesh.tets), curved_(curved), around_(mesh.vertices.cols()) {
    for (Index v = 0; v < mesh.vertices.cols(); ++v) points_.emplace_back(mesh.vertices.col(v));
    for (int t = 0; t < std::ssize(tets_); ++t) {
      for (const int v : tets_[t]) around_[v].push_back(t);
    }
  }

  bool run(const SizeField& size) {
    // A split only shortens a tetrahedron, and the new halves join the end of the list.
    for (std::size_t t = 0; t < tets_.size(); ++t) {  // NOLINT(modernize-loop-convert)
      for (VertexPair edge = longest(tets_[t]); length(edge) > size(middle(edge)); edge = longest(tets_[t])) {
        split(last_on_path(edge));
        if (std::ssize(tets_) > max_tets) return false;
      }
    }
    return true;
  }

  Points vertices() const { return to_points(points_); }

 private:
  double length(const VertexPair& edge) const { return (points_[edge.first] - points_[edge.second]).norm(); }
  Vector3 middle(const VertexPair& edge) const { return (points_[edge.first] + points_[edge.second]) / 2; }

  /// Equal lengths go by the vertices' numbers, so that all tetrahedra agree on the order.
  bool is_longer(const VertexPair& a, const VertexPair& b) const {
    return std::pair(length(a), a) > std::pair(length(b), b);
  }

  VertexPair longest(const Tet& tet) const {
    VertexPair found = std::minmax(tet[0], tet[1]);
    for (std::size_t i = 2; i < 4; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (const VertexPair edge = std::minmax(tet[i], tet[j]); is_longer(edge, found)) found = edge;
      }
    }
    return found;
  }

  std::vector<int> ring(const VertexPair& edge) const {
    std::vector<int> tets = around_[edge.first];
    std::erase_if(tets, [&](int t) { return std::ranges::count(tets_[t], edge.second) == 0; });
    return tets;
  }

  /// Follows ever longer edges to one that is the longest of all its tetrahedra.
  VertexPair last_on_path(VertexPair edge) const {
    for (VertexPair before{-1, -1}; edge != before;) {
      before = edge;
      for (const int t : ring(before)) {
        if (const VertexPair other = longest(tets_[t]); is_longer(other, edge)) edge = other;
      }
    }
    return edge;
  }

  bool is_on_curve(const Vector3& point, double allowed) const {
    return (curved_(point) - point).norm() <= allowed;
  }

  /// Whether a boundary face at the edge has its corners on the curved surface and lies along it.
  bool borders_curve(const VertexPair& edge, const std::vector<int>& tets) const {
    std::vector<int> corners;
    for (const int t : tets) corners.insert(corners.end(), tets_[t].begin(), tets_[t].end());
    const Vector3 bulge = (curved_(middle(edge)) - middle(edge)).normalized();
    return std::ranges::any_of(corners, [&](int third) {
      if (third == edge.first || third == edge.second || std::ranges::count(corners, third) > 1) return false;
      const Triangle face{edge.first, edge.second, third};
      return std::ranges::all_of(face, [&](int v) { return is_on_curve(points_[v], 1e-6 * length(edge)); }) &&
             std::abs(
                 area_vector(points_[face[0]], points_[face[1]], points_[face[2]]).normalized().dot(bulge)) >
                 0.5;
    });
  }

  double volume_of(const Tet& tet) const {
    TetVertices x;
    x << points_[tet[0]], points_[tet[1]], points_[tet[2]], points_[tet[3]];
    return signed_volume(x);
  }

  void split(const VertexPair& edge) {
    const std::vector<int> tets = ring(edge);
    const bool snaps = curved_ && borders_curve(edge, tets);
    const auto vertex = static_cast<int>(points_.size());
    points_.push_back(snaps ? curved_(middle(edge)) : middle(edge));
    around_.emplace_back();
    for (const int t : tets) {
      Tet half = tets_[t];
      std::ranges::replace(half, edge.first, vertex);
      std::ranges::replace(tets_[t], edge.second, vertex);
      std::erase(around_[edge.second], t);
      around_[vertex].push_back(t);
      for (const int v : half) around_[v].push_back(static_cast<int>(tets_.size()));
      tets_.push_back(half);
    }
    if (snaps && std::ranges::any_of(around_[vertex], [&](int t) { return volume_of(tets_[t]) <= 0; }))
      points_.back() = middle(edge);
  }

  std::vector<Tet>& tets_;
  const SurfaceMap& curved_;
  std::vector<Vector3> points_;
  std::vector<std::vector<int>> around_;  ///< Each vertex's tetrahedra.
};

}  // namespace

bool refine(TetMesh& mesh, const SizeField& size, const SurfaceMap& curved) {
  Refiner refiner(mesh, curved);
  // Splitting for a neighbour's sake can leave an earlier tetrahedron with an edge in a finer region.
  for (std::size_t count = 0; count < mesh.tets.size();) {
    count = mesh.tets.size();
    if (!refiner.run(size)) return false;
  }
  // The earlier vertices keep their numbers.
  mesh.vertices = refiner.vertices();
  mesh.groups = carried_over(mesh.groups, mesh.vertices, mesh);
  return true;
}

}  // namespace slipstick
