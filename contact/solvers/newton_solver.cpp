#include "contact/solvers/newton_solver.h"

#include "contact/problem/hooks.h"
#include "contact/solvers/dense_solver.h"
#include "contact/solvers/dense_system.h"
#include "contact/solvers/grid_plan.h"
#include "contact/solvers/outer_iteration.h"
#include "contact/solvers/proximal_newton.h"
#include "contact/solvers/sparse_newton.h"
#include "contact/solvers/two_stage.h"

namespace slipstick {
namespace {

/// In a bulky solid, this many times `dense_limit` contacts stay dense if that takes fewer operations.
constexpr Index bulky_allowance = 5;

/// An iteration of the sparse form costs a refresh, and this many outer iterations for GMRES and its search.
constexpr double sparse_overhead = 8;

// Costs in iterations of the sparse form. That form takes about the first for an easy problem, which needs
// one dense factorisation. It takes about the second for a hard one, and so the dense form may spend as much.
constexpr double easy_sparse_iterations = 3;
constexpr double hard_sparse_iterations = 15;

/// Two stages need tens of factorisations. They stay dense if each costs less than this part of a sparse one.
constexpr double cheap_dense_share = 0.3;

// A body is like a rigid one beyond the first ratio of stiffness to inertia, if up to the second number of
// contacts bear it. It may then roll or rock. The sparse form's penalties dwarf its mass, and that form takes
// the third number of iterations.
constexpr double rigid_like_stiffness = 1e8;
constexpr Index rigid_like_contacts = 20;
constexpr double rigid_like_iterations = 200;

/// Within this many tolerances, the sparse form is quick on such a body too.
constexpr double last_digits = 100;

/// The dense form needs a factor of all the bodies. Where that costs more than this many products on two
/// grids, as much as ten ordinary steps, it is not made. It would also take over three times their memory.
constexpr double dearest_factor_products = 2000;

// From this many outer iterations and contacts on, a collision detection costs less than going on with
// outdated contacts.
constexpr int iterations_before_asking = 10;
constexpr Index contacts_before_asking = 50;

bool are_rigid_like(const ContactProblem& problem) {
  const Index pressed = (problem.impulses.reshaped(3, problem.contacts.size()).row(0).array() > 0).count();
  return pressed > 0 && pressed <= rigid_like_contacts &&
         least_stiffness_ratio(problem.balance) > rigid_like_stiffness;
}

}  // namespace

NewtonSolver::Begun NewtonSolver::begin(const ContactProblem& problem, double rival_operations) {
  const Index count = problem.contacts.size();
  const auto decline = [&] { return Begun{{problem.velocity, problem.impulses}, false}; };
  const bool is_rigid_like = are_rigid_like(problem);
  if ((pause_.lasts() && !is_rigid_like) || count > bulky_allowance * dense_limit_ ||
      DenseLu::operations(3 * count) > rival_operations)
    return decline();
  if (const std::optional<GridPlan> plan = grid_pause_.lasts() ? std::nullopt : plan_grids(problem);
      plan && plan->affordable_products > dearest_factor_products)
    return decline();
  // In operations of dense algebra.
  const double outer_cost = 2 * problem.inverse.solve_cost();
  const double sparse_cost = (problem.inverse.refresh_cost() + sparse_overhead) * outer_cost;
  const double dense_share = DenseLu::operations(3 * count) / sparse_cost;
  if (dense_share > easy_sparse_iterations) return decline();

  const double usual_budget = std::min(hard_sparse_iterations * sparse_cost, rival_operations);
  const double budget =
      is_rigid_like ? std::min(rigid_like_iterations * sparse_cost, rival_operations) : usual_budget;
  const bool is_cheap = is_rigid_like || dense_share < cheap_dense_share;
  DenseSolver solver(is_cheap ? budget : 0);
  bool is_outdated = false;
  ContactSolution solution = iterate_linearisation(problem, solver, [&](const OuterProgress& progress) {
    const double outer =
        (progress.iterations + progress.refreshes * problem.inverse.refresh_cost()) * outer_cost;
    const bool is_slow = solver.has_stalled() ||
                         (progress.iterations >= iterations_before_asking && count >= contacts_before_asking);
    is_outdated =
        is_slow && is_settled_and_outdated(problem, progress.velocity, progress.impulses, progress.residual);
    const bool lacks_last_digits = progress.residual < last_digits * problem.tolerance;
    return is_outdated || outer + solver.operations() > (lacks_last_digits ? usual_budget : budget) ||
           (solver.has_stalled() && !is_cheap);
  });
  solution.used_fallback = solver.has_stalled();
  const bool is_spent = !solution.converged && !is_outdated && solution.iterations < problem.max_iterations;
  pause_.count(problem, is_spent);
  return {std::move(solution), !is_spent};
}

ContactSolution NewtonSolver::solve(const ContactProblem& problem) {
  recall(problem);
  auto [solution, is_final] = begin(problem);
  if (!is_final) solution = finish(problem, solution, problem.max_iterations - solution.iterations);
  remember(solution.memory);
  return solution;
}

ContactSolution NewtonSolver::finish(const ContactProblem& problem, const ContactSolution& begun,
                                     int max_iterations) {
  // An iterate whose error exceeds the forces is a worse start than the step's own guess.
  const bool is_near = begun.iterations > 0 && problem.residual(begun.velocity, begun.impulses) < 1;
  ContactSolution solution = solve_by_sparse_newton(
      problem,
      is_near ? PrimalDual{begun.velocity, begun.impulses} : PrimalDual{problem.velocity, problem.impulses},
      max_iterations, factor_, grid_pause_);
  solution.iterations += begun.iterations;
  solution.inner_iterations += begun.inner_iterations;
  solution.used_fallback = true;
  return solution;
}

LocalSolution finish_by_dense_newton(const LocalProblem& problem, LocalSolution best) {
  double least = problem.error(best.impulses);
  const auto iterations_left = [&] {
    return least <= problem.allowed_error ? 0
                                          : problem.max_iterations.value_or(default_local_iterations) -
                                                static_cast<int>(best.iterations);
  };
  const auto offer = [&](Vector impulses, long iterations) {
    best.iterations += iterations;
    const double error = problem.error(impulses);
    if (error < least) best.impulses = std::move(impulses);
    least = std::min(least, error);
  };
  if (iterations_left() > 0) {
    const Matrix compliance = problem.compliance;
    const double scale = problem.free_velocity.norm();
    const Vector diagonal = compliance.diagonal();
    DenseSystem system(compliance, problem.free_velocity, problem.friction,
                       diagonal.reshaped(3, problem.friction.size()).row(0).cwiseInverse(),
                       [&](const Vector& impulses) { return problem.error(impulses) / scale; });
    TwoStageResult found = solve_in_two_stages(
        system, {best.impulses, best.impulses},
        {problem.allowed_error / scale, std::min(iterations_left(), default_local_iterations / 5)});
    offer(std::move(found.best.impulses), found.iterations);
  }
  if (iterations_left() > 0) {
    LocalProblem rest = problem;
    rest.max_iterations = iterations_left();
    LocalSolution found = solve_by_proximal_newton(rest, true);
    offer(std::move(found.impulses), found.iterations);
  }
  return best;
}

}  // namespace slipstick
