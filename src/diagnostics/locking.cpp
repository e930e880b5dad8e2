#include "src/diagnostics/locking.h"

#include <Eigen/LU>

namespace slipstick {
namespace {

/// A body bends if its elements turn against each other by this many times their strain, both as mean
/// squares.
constexpr double least_turn_ratio = 4;

/// Its mesh is too coarse for that if this part of the mean square strain is in the jumps between elements.
constexpr double greatest_jump_share = 0.15;

/// A strain below this, as a mean, may be round-off or the solver's error.
constexpr double least_bending_strain = 1e-9;

}  // namespace

// The jumps are the error estimate of Zienkiewicz and Zhu (1987): what is lost in averaging at the nodes.
bool locks_in_bending(const State& state, const Body& body) {
  const CellTable cells = body.cells();
  if (cells.rows() != std::tuple_size_v<Tet>) return false;
  const Discretisation& mesh = *state.mesh;
  const Matrix3 rotation = best_fit_rotation(mesh, body, state.displacement);
  std::vector<Matrix3> sums(body.node_count, Matrix3::Zero());
  Vector volumes = Vector::Zero(body.node_count);
  double strained = 0;
  double turned = 0;
  for (const auto& cell : cells.colwise()) {
    const auto edges_in = [&](const Points& x) {
      Matrix3 edges;
      for (Index k = 0; k < 3; ++k) edges.col(k) = x.col(cell[k + 1]) - x.col(cell[0]);
      return edges;
    };
    const Matrix3 rest = edges_in(mesh.rest);
    const double volume = rest.determinant() / 6;
    const Matrix3 h = edges_in(state.displacement) * rest.inverse();
    const Matrix3 strain = (h + h.transpose() + h.transpose() * h) / 2;
    const Matrix3 shear = strain - strain.trace() / 3 * Matrix3::Identity();
    const Matrix3 turn = rotation.transpose() * (Matrix3::Identity() + h);
    strained += volume * shear.squaredNorm();
    turned += volume * (turn - turn.transpose()).squaredNorm() / 4;
    for (const int node : cell) {
      sums[node - body.first_node] += volume / 4 * shear;
      volumes[node - body.first_node] += volume / 4;
    }
  }
  double smooth = 0;
  for (int node = 0; node < body.node_count; ++node) smooth += sums[node].squaredNorm() / volumes[node];
  return strained > least_bending_strain * least_bending_strain * body.volume &&
         turned > least_turn_ratio * strained && strained - smooth > greatest_jump_share * strained;
}

}  // namespace slipstick
