#pragma once

#include <slipstick/contact_problem.h>

#include "fem/linear/cholesky.h"

namespace slipstick {

/// Solves the exact cone by the method of multipliers, which redundant contacts do not trouble. Each round
/// lowers the augmented Lagrangian by L-BFGS, and then updates the impulses and their friction bounds. It
/// preconditions by a sparse `factor`, or without one by the diagonal. Returns nothing if a contact acts on a
/// pin's free axis.
std::optional<ContactSolution> solve_by_multipliers(const ContactProblem& problem, Cholesky* factor);

}  // namespace slipstick
