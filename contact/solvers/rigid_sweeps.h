#pragma once

#include "contact/solvers/newton_solver.h"

namespace slipstick {

/// Gauss–Seidel sweeps for a step whose tangent is diagonal, as that of rigid bodies is. They update the
/// velocities and never form W, so a sweep's cost is in proportion to the contacts. Most of the work goes to
/// the patches where the error is greatest. They improve on `start` until they gain slowly, which is final
/// only if they have converged or the contacts are outdated.
NewtonSolver::Begun sweep_rigid_bodies(const ContactProblem& problem, ContactSolution start);

}  // namespace slipstick
