#include "contact/solvers/proximal_newton.h"

#include <algorithm>

#include "contact/solvers/cone_newton.h"

namespace slipstick {

LocalSolution solve_by_proximal_newton(const LocalProblem& problem, bool persists) {
  constexpr long stage_iterations = 15;
  const long max_iterations = problem.max_iterations.value_or(2000);
  const Matrix compliance = problem.compliance;
  const Vector own =
      compliance.diagonal().reshaped(3, problem.friction.size()).row(0).replicate(3, 1).reshaped();
  LocalSolution best{Vector::Zero(own.size())};
  double least = problem.error(best.impulses);
  Vector centre = best.impulses;
  double shift = 0.1;
  while (least > problem.allowed_error && best.iterations < max_iterations) {
    Matrix shifted = compliance;
    shifted.diagonal() += shift * own;
    ConeNewton newton(std::move(shifted), problem.friction,
                      static_cast<int>(std::min(stage_iterations, max_iterations - best.iterations)));
    Vector next = centre;
    const bool solved =
        newton.solve(problem.free_velocity - shift * own.cwiseProduct(centre), 0.3 * shift, next);
    best.iterations += newton.iterations();
    if (const double error = problem.error(next); error < least) {
      least = error;
      best.impulses = next;
    }
    // Without an iteration, round-off is all that is left.
    if (newton.iterations() == 0 || (!solved && !persists)) break;
    if (solved) centre = next;
    shift = solved ? std::max(shift / 10, 1e-13) : 5 * shift;
  }
  return best;
}

}  // namespace slipstick
