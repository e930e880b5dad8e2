#pragma once

#include <ranges>

#include "fem/solids/tet_kernels.h"
#include "geometry/mesh/quadratic.h"

// Builds batches of tetrahedra, and reads single elements from them.
namespace slipstick {

/// One number for each point of a batch.
inline auto column_of(ScalarBatch& batch) { return Eigen::Array<double, batch_size, 1>::Map(&batch(0)); }
inline auto column_of(const ScalarBatch& batch) {
  return Eigen::Array<double, batch_size, 1>::Map(&batch(0));
}

/// The elements are quadratic unless `edges` is empty. Vertex i of `rest` is node `first_node + i`.
TetBatch make_batch(const Points& rest, std::span<const Tet> tets, const EdgeNodes& edges, int first_node);

/// Each node's share of the volume; times the density, the lumped mass. These are the row sums of the mass
/// matrix.
Vector nodal_volumes(const TetMesh& mesh, const EdgeNodes& edges = {});

/// One element of a batch, with `n` nodes.
template <std::size_t n>
struct BatchElement {
  static constexpr std::size_t points = n == 4 ? 1 : gauss_points;
  using Gradients = Eigen::Matrix<double, 3, n>;

  const TetBatch& batch;
  std::size_t first_point;

  /// The scene's numbers.
  std::array<int, n> nodes() const {
    std::array<int, n> own;
    for (std::size_t k = 0; k < n; ++k) own[k] = batch.nodes[batch.places[first_point / points * n + k]];
    return own;
  }

  /// Column i is the gradient of node i's shape function at a point of the batch, at rest, 1/m.
  Gradients gradients(std::size_t point) const {
    using Rows = Eigen::Map<const Matrix3, 0, Eigen::Stride<batch_size, 3 * batch_size>>;
    const Matrix3 far = Rows(&batch.inverse_edges(point));
    TetVertices by_corner;
    by_corner << -far.rowwise().sum(), far;
    if constexpr (points == 1) {
      return by_corner;
    } else {
      return by_corner.lazyProduct(
          tangent_weights(gauss_point(static_cast<int>(point % points))).transpose());
    }
  }

  /// The points of the batch that are its own.
  auto own_points() const { return std::views::iota(first_point, first_point + points); }
};

/// Calls `visit(element)` with a `BatchElement` of the batch's order.
template <class Visit>
void for_each_element(const TetBatch& batch, const Visit& visit) {
  for (std::size_t point = 0; point < batch.count; point += batch.is_quadratic ? gauss_points : 1)
    batch.is_quadratic ? visit(BatchElement<10>{batch, point}) : visit(BatchElement<4>{batch, point});
}

}  // namespace slipstick
