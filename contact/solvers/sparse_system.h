#pragma once

#include "contact/solvers/contact_system.h"
#include "contact/solvers/gmres.h"
#include "contact/solvers/grid_plan.h"
#include "contact/solvers/penalised_matrix.h"
#include "contact/solvers/velocity_problem.h"
#include "fem/linear/two_grid.h"

namespace slipstick {

/// The system in the velocities, which never forms W. GMRES solves with it, preconditioned by the matrix
/// without the coupling of friction to the normal impulse. That is inverted by its Cholesky factor, or on two
/// grids for as long as they are the cheaper way.
class SparseSystem final : public ContactSystem {
 public:
  /// It takes A at `velocity`. `factor` is reused for its ordering.
  SparseSystem(VelocityProblem& problem, const Vector& velocity, Cholesky& factor,
               const std::optional<GridPlan>& grids = std::nullopt);

  const Frictions& friction() const override { return friction_; }
  const Vector& masses() const override { return held_masses_; }
  Vector masses_under(const Vector& impulses) const override;
  const Vector& weights() const override { return problem_.contacts().weight; }
  Vector relative_velocity(const Vector& velocity) const override;
  Vector relative_change(const Vector& change) const override;
  Vector spread(const Vector& impulses) const override;
  Vector momentum(const Vector& change) const override;
  Vector imbalance(const Vector& velocity) override { return problem_.imbalance(velocity); }
  double energy_of(const Vector& imbalance) const override;
  double residual(const PrimalDual& iterate) override;
  bool is_linear() const override { return problem_.is_linear(); }
  void linearise(const Vector& velocity) override;
  double trusted_fraction(const Vector& change) const override { return problem_.trusted_fraction(change); }

  /// If the sum is not positive definite, A moves towards the positive tangent until it is. On two grids that
  /// may show only in `solve`, which then does the same.
  bool factor(std::span<const Matrix3> blocks) override;
  Vector solve(std::span<const Matrix3> blocks, const Vector& right_side, double tolerance) override;
  std::optional<Vector> solve_unfactored(std::span<const Matrix3> blocks, const Vector& right_side,
                                         double tolerance) const override;
  Vector precondition(const Vector& right_side) const override;

  int factorisations() const { return factorisations_; }
  bool is_on_grids() const { return grid_.has_value(); }

 private:
  struct GridSolution {
    std::optional<Vector> change;
    bool is_indefinite = false;  ///< The reason why there is none, if it is not the cost.
  };

  void blend();
  void blend_further();
  bool update_grid();
  void leave_grids();
  Eigen::SparseMatrix<double>& assemble(std::span<const Matrix3> blocks);
  LinearMap product(std::span<const Matrix3> blocks) const;
  GridSolution solve_on_grids(std::span<const Matrix3> blocks, const Vector& right_side, double tolerance,
                              double most) const;
  KrylovSolution iterate(const LinearMap& matrix, const Vector& right_side, double tolerance,
                         int max_products) const;

  VelocityProblem& problem_;
  Frictions friction_{problem_.contacts()};
  const SparseRows& jacobian_;
  Cholesky& factor_;
  Vector linearised_at_;
  Eigen::SparseMatrix<double> lower_;  ///< Of A.
  Vector exact_values_;                ///< Of the tangent, in the pattern of `lower_`.
  Vector positive_values_;             ///< Empty until they are needed.
  double positive_share_ = 0;          ///< Of the positive tangent in A.
  bool keeps_share_ = false;           ///< It has just had to grow.
  Vector compliances_;                 ///< The inverse of A's first diagonal, 1/kg.
  Vector held_masses_;                 ///< What each contact would meet if all other nodes were held.
  std::optional<GridPlan> plan_;
  std::optional<TwoGrid> grid_;
  bool is_grid_current_ = false;        ///< It holds the present A.
  std::optional<PenalisedMatrix> sum_;  ///< What `factor_` takes: on the coarse grid, if there is one.
  std::vector<Matrix3> factored_;       ///< The blocks of G in the factorisation.
  int factorisations_ = 0;
};

}  // namespace slipstick
