#pragma once

#include "contact/solvers/contact_system.h"
#include "contact/solvers/gmres.h"
#include "contact/solvers/velocity_problem.h"
#include "fem/linear/cholesky.h"

namespace slipstick {

/// The system in the velocities, which never forms W. GMRES solves with it, preconditioned by the Cholesky
/// factor of the matrix without the coupling of friction to the normal impulse.
class SparseSystem final : public ContactSystem {
 public:
  /// It takes A at `velocity`. `factor` is reused for its ordering.
  SparseSystem(VelocityProblem& problem, const Vector& velocity, Cholesky& factor);

  const Frictions& friction() const override { return friction_; }
  const Vector& masses() const override { return held_masses_; }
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

  /// If the sum is not positive definite, A moves towards the positive tangent until it is.
  bool factor(std::span<const Matrix3> blocks) override;
  Vector solve(std::span<const Matrix3> blocks, const Vector& right_side, double tolerance) const override;
  std::optional<Vector> solve_unfactored(std::span<const Matrix3> blocks, const Vector& right_side,
                                         double tolerance) const override;
  Vector precondition(const Vector& right_side) const override { return factor_.solve(right_side); }

  int factorisations() const { return factorisations_; }

 private:
  void find_pattern();
  void blend();
  void assemble(std::span<const Matrix3> blocks);
  KrylovSolution iterate(std::span<const Matrix3> blocks, const Vector& right_side, double tolerance,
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
  Eigen::SparseMatrix<double> sum_;    ///< The lower triangle, with room for every contact.
  std::vector<int> own_slots_;         ///< In `sum_`: the entries of A.
  std::vector<int> slots_;         ///< In `sum_`: the lower triangle of each contact's unknowns, by columns.
  std::vector<Matrix3> factored_;  ///< The blocks of G in the factorisation.
  int factorisations_ = 0;
};

}  // namespace slipstick
