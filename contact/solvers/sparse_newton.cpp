#include "contact/solvers/sparse_newton.h"

#include "contact/solvers/sparse_system.h"
#include "contact/solvers/step_velocity_problem.h"
#include "contact/solvers/two_stage.h"

namespace slipstick {
namespace {

class LinearVelocityProblem final : public VelocityProblem {
 public:
  explicit LinearVelocityProblem(const FactoredProblem& problem)
      : problem_(problem),
        lower_(problem.global().mass.triangularView<Eigen::Lower>()),
        contacts_{.jacobian = problem.global().transposed_jacobian.transpose(),
                  .offset = problem.global().offset,
                  .friction = problem.global().friction,
                  .weight = problem.normal_compliances().cwiseInverse()} {
    give_rows_same_columns();
  }

  const Contacts& contacts() const override { return contacts_; }
  const Vector& imbalance(const Vector& velocity) override {
    return imbalance_ = problem_.global().mass * velocity - problem_.global().momentum;
  }
  Eigen::SparseMatrix<double> tangent(const Vector& /*velocity*/) override { return lower_; }
  Eigen::SparseMatrix<double> positive_tangent(const Vector& /*velocity*/) override { return lower_; }
  double trusted_fraction(const Vector& /*change*/) const override { return 1; }
  bool is_linear() const override { return true; }
  double residual(const Vector& /*velocity*/, const Vector& impulses) override {
    return problem_.error(impulses) / problem_.free_speed();
  }

 private:
  /// A file leaves out zeros, but the sparse system takes a contact's three rows as one dense block.
  void give_rows_same_columns() {
    std::vector<Eigen::Triplet<double>> entries;
    for (Index row = 0; row < contacts_.jacobian.rows(); ++row) {
      for (SparseRows::InnerIterator entry(contacts_.jacobian, row); entry; ++entry) {
        for (Index same = row / 3 * 3; same < row / 3 * 3 + 3; ++same)
          entries.emplace_back(same, entry.col(), same == row ? entry.value() : 0);
      }
    }
    contacts_.jacobian.setFromTriplets(entries.begin(), entries.end());
  }

  const FactoredProblem& problem_;
  Eigen::SparseMatrix<double> lower_;
  Contacts contacts_;
  Vector imbalance_;
};

}  // namespace

LocalSolution solve_by_sparse_newton(const FactoredProblem& problem, double tolerance, int max_iterations) {
  PrimalDual start{{}, Vector::Zero(problem.global().offset.size())};
  if (problem.error(start.impulses) <= tolerance * problem.free_speed()) return {start.impulses};
  start.velocity = problem.velocity(start.impulses);
  LinearVelocityProblem linear(problem);
  Cholesky factor;
  SparseSystem system(linear, start.velocity, factor);
  TwoStageResult found = solve_in_two_stages(system, std::move(start), {tolerance, max_iterations});
  return {std::move(found.best.impulses), found.iterations};
}

ContactSolution solve_by_sparse_newton(const ContactProblem& problem, PrimalDual start, int max_iterations,
                                       Cholesky& factor, Pause& grids) {
  StepVelocityProblem step(problem);
  if (!step.retreat_to_finite(start.velocity)) return {start.velocity, start.impulses};
  const std::optional<GridPlan> plan = grids.lasts() ? std::nullopt : plan_grids(problem);
  SparseSystem system(step, start.velocity, factor, plan);
  const double stiffness = gentle_stiffness(system, start, problem.balance.mass().sum() / 3);
  TwoStageResult found = solve_in_two_stages(
      system, std::move(start), {problem.tolerance, max_iterations, problem.is_outdated}, stiffness);
  if (plan) grids.count(problem, !system.is_on_grids());

  return {.velocity = std::move(found.best.velocity),
          .impulses = std::move(found.best.impulses),
          .iterations = found.iterations,
          .converged = found.residual <= problem.tolerance,
          .inner_iterations = system.factorisations()};
}

}  // namespace slipstick
