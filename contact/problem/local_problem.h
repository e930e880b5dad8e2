#pragma once

#include <slipstick/contact_method.h>

namespace slipstick {

/// `LocalProblem`'s `natural_map` and `error`, for impulses that give these relative velocities.
double natural_map_of(const Vector& impulses, const Vector& velocities, const Vector& friction);
double scaled_error_of(const Vector& impulses, const Vector& velocities, const Vector& friction,
                       const Vector& normal_compliances);

/// Solves each island of coupled contacts by itself, which spares every method the others' unknowns.
/// `iterations` is that of the island that took most.
LocalSolution solve_by_islands(const ContactMethodEntry& method, const Settings& settings,
                               const LocalProblem& problem);

/// FCLIB's global form: M v = H r + f and u = Hᵀ v + w.
struct GlobalProblem {
  Eigen::SparseMatrix<double> mass;
  Eigen::SparseMatrix<double> transposed_jacobian;
  Vector momentum;
  Vector offset;
  Vector friction;
  bool is_made_positive = false;  ///< M stands in for a tangent that is not positive definite.
};

/// The step's problem, with g replaced by its tangent at `velocity`. If that is not positive definite, it
/// takes the positive tangent. A solution at that velocity stays one.
GlobalProblem linearise(const ContactProblem& problem, const Vector& velocity);

/// Eliminates v. Returns nothing if M is singular.
std::optional<LocalProblem> condense(const GlobalProblem& problem);

}  // namespace slipstick
