#include "contact/solvers/rigid_sweeps.h"

#include "contact/problem/jacobian_rows.h"
#include "contact/solvers/anderson.h"
#include "contact/solvers/sweeper.h"
#include "contact/solvers/two_stage.h"

namespace slipstick {
namespace {

/// The residual costs about ten sweeps, so it is taken once in a round of this many.
constexpr int sweeps_in_round = 20;

/// The sweeps end once the residual has not halved in this many rounds. Newton's method takes about as long
/// for a digit.
constexpr int idle_rounds = 30;

// Anderson's method mixes after so many sweeps, from so many earlier results.
constexpr int sweeps_in_mix = 2;
constexpr std::size_t mixed_results = 8;

class RigidSweeps {
 public:
  RigidSweeps(const ContactProblem& problem, Vector mobilities, PrimalDual start)
      : problem_(problem),
        jacobian_(problem.contacts.jacobian),
        mobilities_(std::move(mobilities)),
        friction_(problem.contacts),
        sweeper_([this](Index i) { return compliance(i); }, friction_),
        now_(std::move(start)) {}

  /// Returns the residual.
  double round() {
    now_.velocity += mobilities_.cwiseProduct(jacobian_.transpose() * now_.impulses -
                                              problem_.balance.imbalance(now_.velocity));
    Vector mixed = now_.impulses;
    for (int k = 1; k <= sweeps_in_round; ++k) {
      sweeper_.sweep([this](Index i, const Vector3& change) { push(i, change); },
                     [this](Index i) { return velocity(i); }, now_.impulses);
      // A round ends on plain sweeps, whose impulses lie in their cones.
      if (k % sweeps_in_mix != 0 || k == sweeps_in_round) continue;
      const Vector change = now_.impulses - mixed;
      mixed = anderson_.mix(now_.impulses, change, change);
      now_.velocity += mobilities_.cwiseProduct(jacobian_.transpose() * (mixed - now_.impulses));
      now_.impulses = mixed;
    }
    return problem_.residual(now_.velocity, now_.impulses);
  }

  const PrimalDual& iterate() const { return now_; }

 private:
  Matrix3 compliance(Index i) const {
    const JacobianRows rows(jacobian_, i);
    Matrix3 sum = Matrix3::Zero();
    for (Index k = 0; k < rows.values.cols(); ++k)
      sum += mobilities_[rows.unknowns[k]] * rows.values.col(k) * rows.values.col(k).transpose();
    return sum;
  }

  Vector3 velocity(Index i) const {
    const JacobianRows rows(jacobian_, i);
    Vector3 sum = problem_.contacts.offset.segment<3>(3 * i);
    for (Index k = 0; k < rows.values.cols(); ++k)
      sum += now_.velocity[rows.unknowns[k]] * rows.values.col(k);
    return sum;
  }

  void push(Index i, const Vector3& change) {
    const JacobianRows rows(jacobian_, i);
    for (Index k = 0; k < rows.values.cols(); ++k)
      now_.velocity[rows.unknowns[k]] += mobilities_[rows.unknowns[k]] * change.dot(rows.values.col(k));
  }

  const ContactProblem& problem_;
  const SparseRows& jacobian_;
  Vector mobilities_;  ///< By unknown, 1/kg.
  Frictions friction_;
  Sweeper sweeper_;
  PrimalDual now_;
  GuardedAnderson anderson_{mixed_results};
};

}  // namespace

NewtonSolver::Begun sweep_rigid_bodies(const ContactProblem& problem, ContactSolution start) {
  ContactSolution best = std::move(start);
  const Vector diagonal = problem.balance.tangent(best.velocity).diagonal();
  // In statics a body has no inertia to sweep with.
  if ((2 * diagonal.array() < problem.balance.mass().array()).any()) return {std::move(best), false};

  RigidSweeps sweeps(problem, diagonal.cwiseInverse(), {best.velocity, best.impulses});
  double least = problem.residual(best.velocity, best.impulses);
  double mark = INFINITY;
  bool is_checked = !problem.is_outdated;
  bool is_outdated = false;
  for (int idle = 0; least > problem.tolerance && !is_outdated && idle < idle_rounds;) {
    const double residual = sweeps.round();
    ++best.iterations;
    best.inner_iterations += sweeps_in_round;
    idle = residual < mark / 2 ? 0 : idle + 1;
    if (idle == 0) mark = residual;
    if (!(residual < least)) continue;
    least = residual;
    best.velocity = sweeps.iterate().velocity;
    best.impulses = sweeps.iterate().impulses;
    if (is_checked || least >= settled_residual || least <= problem.tolerance) continue;
    is_checked = true;
    is_outdated = problem.is_outdated(best.velocity, best.impulses, true);
  }
  best.converged = least <= problem.tolerance;
  const bool is_final = best.converged || is_outdated;
  return {std::move(best), is_final};
}

}  // namespace slipstick
