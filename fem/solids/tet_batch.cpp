#include "fem/solids/tet_batch.h"

#include <Eigen/LU>
#include <algorithm>

namespace slipstick {

TetBatch make_batch(const Points& rest, std::span<const Tet> tets, const EdgeNodes& edges, int first_node) {
  TetBatch batch{.is_quadratic = !edges.empty()};
  const auto add_point = [&](const TetVertices& x, double volume) {
    const Matrix3 inverse = Matrix3(x.rightCols<3>().colwise() - x.col(0)).inverse();
    for (Index entry = 0; entry < 9; ++entry) batch.inverse_edges(batch.count, entry) = inverse(entry);
    batch.volume(batch.count++) = volume;
  };
  auto* place = batch.places.begin();
  const auto add_nodes = [&](std::span<const int> vertices) {
    for (const int vertex : vertices) {
      const auto position = std::ranges::find(batch.nodes, first_node + vertex) - batch.nodes.begin();
      if (position == std::ssize(batch.nodes)) batch.nodes.push_back(first_node + vertex);
      *place++ = static_cast<std::uint8_t>(position);
    }
  };
  for (const Tet& tet : tets) {
    if (!batch.is_quadratic) {
      add_point(corners(rest, tet), signed_volume(corners(rest, tet)));
      add_nodes(tet);
      continue;
    }
    const QuadraticTet nodes = edges.nodes_of(tet);
    const ControlPoints x = rest(Eigen::indexing::all, nodes).colwise() - rest.col(tet[0]);
    for (int k = 0; k < gauss_points; ++k)
      add_point(x.lazyProduct(tangent_weights(gauss_point(k))), gauss_volume(x, k));
    add_nodes(nodes);
  }
  return batch;
}

Vector nodal_volumes(const TetMesh& mesh, const EdgeNodes& edges) {
  Vector volumes = Vector::Zero(mesh.vertices.cols());
  for (const Tet& tet : mesh.tets) {
    if (edges.empty()) {
      volumes(tet).array() += signed_volume(corners(mesh.vertices, tet)) / 4;
      continue;
    }
    const QuadraticTet nodes = edges.nodes_of(tet);
    for (int k = 0; k < gauss_points; ++k)
      volumes(nodes) +=
          gauss_volume(mesh.vertices(Eigen::indexing::all, nodes), k) * bernstein(gauss_point(k));
  }
  return volumes;
}

}  // namespace slipstick
