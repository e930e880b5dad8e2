#include "fem/solids/vertex_rings.h"

#include <algorithm>

namespace slipstick {

VertexRings::VertexRings(const TetMesh& mesh, int first_node) : first_node_(first_node) {
  Couplings rings(mesh.vertices.cols());
  for (const Tet& tet : mesh.tets) join(tet, rings);
  for (const std::vector<int>& ring : rings) {
    for (const int vertex : ring) nodes_.push_back(first_node + vertex);
    starts_.push_back(nodes_.size());
  }
}

void VertexRings::couple(Couplings& couplings) const {
  for (int vertex = 0; vertex + 1 < std::ssize(starts_); ++vertex)
    join(ring_of(first_node_ + vertex), couplings);
}

std::size_t VertexRings::place_in_ring(int centre, int node) const {
  // Rings are short, and counting has no branch to mispredict.
  int before = 0;
  for (const int other : ring_of(centre)) before += int{other < node};
  return starts_[centre - first_node_] + before;
}

void VertexRings::add_element(const Tet& nodes, const TetVertices& first, const TetVertices& second,
                              Slopes& slopes) const {
  for (const int centre : nodes) {
    for (Index i = 0; i < 4; ++i) {
      Eigen::Matrix<double, 3, 2>& sum = slopes[place_in_ring(centre, nodes[i])];
      sum.col(0) += first.col(i);
      sum.col(1) += second.col(i);
    }
  }
}

void VertexRings::add_squares(const Slopes& slopes, const Vector2& moduli, const Vector& volumes,
                              NodeMatrix& hessian) const {
  // The columns are long, so each is filled in one go instead of being searched for every block.
  std::vector<Matrix3*> blocks(volumes.size());
  for (int column = first_node_; column < first_node_ + volumes.size(); ++column) {
    hessian.for_lower_column(column, [&](int row, Matrix3& block) {
      if (row - first_node_ < volumes.size()) blocks[row - first_node_] = &block;
    });
    for (const int centre : ring_of(column)) {
      const std::size_t own = place_in_ring(centre, column);
      const Eigen::Matrix<double, 3, 2> right =
          slopes[own] * (moduli / volumes[centre - first_node_]).asDiagonal();
      for (std::size_t i = own; i < starts_[centre - first_node_ + 1]; ++i) {
        const Vector3 first = slopes[i].col(0);
        const Vector3 second = slopes[i].col(1);
        Matrix3& block = *blocks[nodes_[i] - first_node_];
        for (Index k = 0; k < 3; ++k) block.col(k) += right(k, 0) * first + right(k, 1) * second;
      }
    }
  }
}

}  // namespace slipstick
