#include "src/results/stress_fields.h"

#include <Eigen/Eigenvalues>
#include <cmath>

namespace slipstick {
namespace {

using Components = Eigen::Vector<double, 6>;

/// In VTK's order.
Components components_of(const Matrix3& m) { return {m(0, 0), m(1, 1), m(2, 2), m(0, 1), m(1, 2), m(0, 2)}; }

Matrix von_mises_of(const Matrix& stresses) {
  const auto normal = stresses.topRows<3>();
  const Matrix deviators = normal.rowwise() - normal.colwise().mean();
  return (1.5 * deviators.colwise().squaredNorm() + 3 * stresses.bottomRows<3>().colwise().squaredNorm())
      .cwiseSqrt();
}

/// Hencky's strain, ln(F Fᵀ) / 2.
Matrix3 logarithmic_strain(const Matrix3& left_stretch) {
  // Below this, three terms of the series give nine digits at a tenth of the cost.
  constexpr double small_strain = 1e-3;
  const Matrix3 excess = left_stretch - Matrix3::Identity();
  if (excess.squaredNorm() < small_strain * small_strain)
    return excess * (Matrix3::Identity() / 2 - excess * (Matrix3::Identity() / 4 - excess / 6));
  Eigen::SelfAdjointEigenSolver<Matrix3> eigen;
  const Matrix3& axes = eigen.computeDirect(excess).eigenvectors();
  return axes * (eigen.eigenvalues().array().log1p() / 2).matrix().asDiagonal() * axes.transpose();
}

/// The stress that an element gives to its node number `k`.
Matrix3 stress_at(const ElementStress& element, Index k) {
  const std::vector<Matrix3>& corners = element.at_corners;
  if (corners.empty()) return element.cauchy;
  if (k < std::ssize(corners)) return corners[k];
  const auto [a, b] = tet_edges[k - corners.size()];
  return (corners[a] + corners[b]) / 2;
}

}  // namespace

void add_stress_fields(const State& state, Grid& grid) {
  Matrix stress(6, grid.cell_count());
  Matrix strain(6, stress.cols());
  Matrix volume_ratio(1, stress.cols());
  Matrix at_vertices = Matrix::Zero(6, grid.points.cols());
  Eigen::RowVectorXd counts = Eigen::RowVectorXd::Zero(grid.points.cols());
  const Points shape = without_translation(*state.mesh, state.displacement);
  Index cell = 0;
  for (const Body& body : state.mesh->bodies) {
    const InternalVariables* internal = state.internal.empty() ? nullptr : &state.internal[body.number];
    const CellTable cells = body.cells();
    for (Index own = 0; const ElementStress& element : body.stresses(shape, internal)) {
      for (Index k = 0; k < cells.rows(); ++k) {
        at_vertices.col(cells(k, own)).head<6>() += components_of(stress_at(element, k));
        ++counts[cells(k, own)];
      }
      ++own;
      stress.col(cell) = components_of(element.cauchy);
      strain.col(cell) = components_of(logarithmic_strain(element.left_stretch));
      volume_ratio(cell++) = element.volume_ratio;
    }
  }
  at_vertices.array().rowwise() /= counts.array().max(1);
  grid.cell_fields.push_back({"von_mises", von_mises_of(stress)});
  grid.cell_fields.push_back({"stress", std::move(stress)});
  grid.cell_fields.push_back({"volume_ratio", std::move(volume_ratio)});
  grid.cell_fields.push_back({"strain", std::move(strain)});
  grid.point_fields.push_back({"vertex_von_mises", von_mises_of(at_vertices)});
  grid.point_fields.push_back({"vertex_stress", std::move(at_vertices)});
}

}  // namespace slipstick
