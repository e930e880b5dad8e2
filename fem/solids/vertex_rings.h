#pragma once

#include "fem/assembly/node_matrix.h"
#include "geometry/mesh/mesh.h"

namespace slipstick {

/// The nodes around each vertex of a solid, itself included. A mean at that vertex depends on them.
class VertexRings {
 public:
  /// By a ring's node: the derivatives of two sums over the elements around its vertex.
  using Slopes = std::vector<Eigen::Matrix<double, 3, 2>>;

  VertexRings() = default;

  /// Vertex i of `mesh` is node `first_node + i` of the scene.
  VertexRings(const TetMesh& mesh, int first_node);

  void couple(Couplings& couplings) const;

  Slopes no_slopes() const { return {nodes_.size(), Eigen::Matrix<double, 3, 2>::Zero()}; }

  /// Adds an element's derivatives by its `nodes` to the sums at each of them.
  void add_element(const Tet& nodes, const TetVertices& first, const TetVertices& second,
                   Slopes& slopes) const;

  /// Adds the outer squares of each vertex's slopes, times the `moduli` and over its volume.
  void add_squares(const Slopes& slopes, const Vector2& moduli, const Vector& volumes,
                   NodeMatrix& hessian) const;

 private:
  std::span<const int> ring_of(int node) const {
    return {nodes_.data() + starts_[node - first_node_], nodes_.data() + starts_[node - first_node_ + 1]};
  }

  /// In `nodes_` and in the slopes.
  std::size_t place_in_ring(int centre, int node) const;

  int first_node_ = 0;
  std::vector<std::size_t> starts_{0};
  std::vector<int> nodes_;  ///< Ascending in each ring.
};

}  // namespace slipstick
