#pragma once

#include <slipstick/contact_problem.h>

#include "contact/problem/factored_problem.h"
#include "contact/solvers/contact_system.h"
#include "contact/solvers/pause.h"
#include "fem/linear/cholesky.h"

namespace slipstick {

/// Newton's method in its sparse form, for the nonlinear step. `inner_iterations` counts its factorisations.
/// `factor` is reused for its ordering. It works on two grids where that pays, unless `grids` pauses them.
ContactSolution solve_by_sparse_newton(const ContactProblem& problem, PrimalDual start, int max_iterations,
                                       Cholesky& factor, Pause& grids);

/// The same for a linear problem, from a cold start. `tolerance` is on its error over its free speed.
LocalSolution solve_by_sparse_newton(const FactoredProblem& problem, double tolerance, int max_iterations);

}  // namespace slipstick
