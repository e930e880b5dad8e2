// The exact Coulomb cone by semismooth Newton on the dense contact problem, with sparse solvers to fall back
// on.

#include "contact/methods/methods.h"
#include "contact/solvers/dense_solver.h"
#include "contact/solvers/lagrangian.h"
#include "contact/solvers/proximal_newton.h"
#include "contact/solvers/splitting.h"

namespace slipstick {
namespace {

/// Contacts between vertices outnumber what they hold, and many such stall Newton's method on the impulses.
bool are_redundant(const Contacts& contacts) {
  return contacts.size() > 40 && contacts.jacobian.nonZeros() > 9 * contacts.size();
}

/// Where each step would need several factorisations, the solver without matrices is the faster. Its steps
/// grow with the root of the stiffness ratio, and with the digits that are asked for.
bool suits_diagonal(const ContactProblem& problem) {
  const double greatest_ratio = problem.contacts.size() > 100 ? 3e6 : 2e4;
  return problem.velocity.size() > 0 && problem.inverse.ages_quickly() && problem.tolerance >= 1e-6 &&
         problem.balance.stiffness_ratio() < greatest_ratio;
}

class Newton final : public ContactMethod {
 public:
  explicit Newton(const Settings& settings)
      : may_fall_back_(std::get<bool>(settings.at("fallback"))),
        dense_limit_(static_cast<Index>(std::get<double>(settings.at("dense_limit")))) {}

  ContactSolution solve(const ContactProblem& problem) override {
    std::optional<ContactSolution> first;
    if (may_fall_back_ && suits_diagonal(problem)) {
      first = solve_by_multipliers(problem, nullptr);
    } else if (may_fall_back_ && are_redundant(problem.contacts)) {
      first = solve_by_multipliers(problem, &factor_);
    }
    if (!first) return solve_by_rounds(problem);
    first->used_fallback = true;
    return std::move(*first);
  }

 private:
  /// In a bulky mesh, a sparse factorisation and a hundred solves with it cost more than two dense ones.
  bool suits_dense(const ContactProblem& problem) const {
    const Index count = problem.contacts.size();
    if (count <= dense_limit_) return true;
    if (count > 5 * dense_limit_ || problem.inverse.ages_quickly()) return false;
    return 20 * std::pow(count, 3) <
           (2 * problem.inverse.refresh_cost() + 100) * problem.inverse.solve_cost();
  }

  ContactSolution solve_by_rounds(const ContactProblem& problem) {
    if (may_fall_back_ && !suits_dense(problem)) {
      ContactSolution solution = iterate_linearisation(problem, sparse_solver_);
      solution.used_fallback = true;
      return solution;
    }
    DenseSolver solver(may_fall_back_);
    ContactSolution solution = iterate_linearisation(problem, solver);
    solution.used_fallback = solver.fell_back();
    return solution;
  }

  bool may_fall_back_;
  Index dense_limit_;
  Cholesky factor_;  ///< Kept for its ordering.
  SparseSplittingSolver sparse_solver_;
};

LocalSolution solve_local_by_newton(const LocalProblem& problem, const Settings& settings) {
  if (!std::get<bool>(settings.at("fallback"))) return solve_by_proximal_newton(problem, true);
  const bool is_small =
      static_cast<double>(problem.friction.size()) <= std::get<double>(settings.at("dense_limit"));
  LocalSolution best{Vector::Zero(problem.free_velocity.size())};
  const auto try_solver = [&](const auto& solve) {
    LocalProblem rest = problem;
    if (rest.max_iterations) *rest.max_iterations -= static_cast<int>(best.iterations);
    if (problem.error(best.impulses) <= problem.allowed_error || rest.max_iterations.value_or(1) <= 0)
      return false;
    LocalSolution next = solve(rest);
    best.iterations += next.iterations;
    if (problem.error(next.impulses) < problem.error(best.impulses)) best.impulses = std::move(next.impulses);
    return true;
  };
  if (is_small) try_solver([](const LocalProblem& rest) { return solve_by_proximal_newton(rest, false); });
  best.used_fallback = try_solver(solve_by_splitting);
  if (is_small) try_solver([](const LocalProblem& rest) { return solve_by_proximal_newton(rest, true); });
  return best;
}

}  // namespace

ContactMethodEntry newton_entry() {
  return {
      .name = "newton",
      .description = "the exact Coulomb cone, by semismooth Newton",
      .create = [](const Settings& settings) { return std::make_unique<Newton>(settings); },
      .settings = {{.name = "fallback",
                    .default_value = true,
                    .help = "Lets ADMM step in where Newton stalls and past `dense_limit`, and the "
                            "method of multipliers on cloth and between bodies. "
                            "The summary counts such steps as `fallback_steps`."},
                   {.name = "dense_limit",
                    .default_value = 600.0,
                    .help =
                        "The number of candidate contacts above which the sparse ADMM solves the "
                        "step. In bulky solids, where that costs more, up to five times as many stay dense.",
                    .least = 0,
                    .whole = true}},
      .retries_in_halves = true,
      .solve_local = solve_local_by_newton};
}

}  // namespace slipstick
