#include "contact/solvers/heap_solver.h"

#include <utility>

#include "contact/solvers/augmented_newton.h"
#include "contact/solvers/rigid_sweeper.h"
#include "contact/solvers/sparse_system.h"
#include "contact/solvers/step_velocity_problem.h"
#include "contact/solvers/two_stage.h"

namespace slipstick {
namespace {

// A round of sweeps ends with the residual, which costs about twenty of them. It has between these numbers.
// It ends once the sweeps' changes promise that part of the residual which is its goal.
constexpr long shortest_round = 10;
constexpr long longest_round = 200;
constexpr double goal_share = 0.8;

/// A round lags the gyroscopic terms. It ends once the sweeps change this part of their last correction.
constexpr double gyroscopic_share = 0.02;

// A turn ends once the residual has not halved in this many sweeps, or steps of Newton's method.
constexpr long idle_sweeps = 1000;
constexpr long idle_newton_steps = 40;

// Within the first number of tolerances the sweeps get the second. A turn of Newton's method costs more than
// that, and seldom gains the last digit sooner.
constexpr double patient_tolerances = 10;
constexpr long near_idle_sweeps = 4000;

/// Newton's first ρ, over a contact's mass. The sweeps have done what a softer one would.
constexpr double stiffness_after_sweeps = 1e3;

/// After each run of so many idle steps, Newton's method asks whether the contacts are outdated. Repeated
/// questions show the step a stall, and it then stops pushing wedged bodies apart.
constexpr long idle_steps_between_asking = 8;

/// Bodies spin too fast for lagged gyroscopic terms if the correction is this part of a round's change of
/// momentum.
constexpr double greatest_lag = 0.3;

/// Rigid bodies are linear but for their gyroscopic terms.
class RigidVelocityProblem final : public StepVelocityProblem {
 public:
  using StepVelocityProblem::StepVelocityProblem;
  bool is_linear() const override { return !spins_fast; }

  bool spins_fast = false;
};

/// Counts the work since a residual last halved.
class IdleCount {
 public:
  long work() const { return work_; }

  void add(long work, double residual) {
    work_ = residual < mark_ / 2 ? 0 : work_ + work;
    if (work_ == 0) mark_ = residual;
  }

 private:
  long work_ = 0;
  double mark_ = INFINITY;
};

class Heap {
 public:
  Heap(const ContactProblem& problem, Vector inertia, std::vector<int> sets, Cholesky& factor)
      : problem_(problem),
        inertia_(std::move(inertia)),
        sets_(std::move(sets)),
        factor_(factor),
        best_{.velocity = problem.velocity,
              .impulses = problem.impulses,
              .used_fallback = true,
              .solver = "gauss-seidel"},
        least_(problem.residual(problem.velocity, problem.impulses)) {}

  ContactSolution solve() {
    for (PrimalDual start{best_.velocity, best_.impulses}; goes_on();) {
      start = sweep(std::move(start));
      if (goes_on()) start = run_newton(std::move(start));
    }
    best_.converged = least_ <= problem_.tolerance;
    return std::move(best_);
  }

 private:
  bool goes_on() const {
    return least_ > problem_.tolerance && best_.iterations < problem_.max_iterations && !is_outdated_;
  }

  /// The residual is relative to the impulses. Where bodies have no room these grow without bound, and an
  /// iterate short of the tolerance gets no credit for that.
  double merit(const PrimalDual& iterate, double residual) const {
    if (residual <= problem_.tolerance || first_load_ == 0) return residual;
    return residual * std::max(1.0, iterate.impulses.norm() / first_load_);
  }

  void record(const PrimalDual& iterate, double residual, const char* solver) {
    const double own = merit(iterate, residual);
    if (!(own < least_)) return;
    least_ = own;
    best_.velocity = iterate.velocity;
    best_.impulses = iterate.impulses;
    best_.solver = solver;
  }

  void ask() {
    if (!problem_.is_outdated || !goes_on()) return;
    has_asked_ = true;
    is_outdated_ = problem_.is_outdated(best_.velocity, best_.impulses, true);
  }

  /// Returns the best of its iterates.
  PrimalDual sweep(PrimalDual now) {
    RigidSweeper sweeper(problem_.contacts, sets_, inertia_, now);
    PrimalDual own_best = now;
    double own_least = INFINITY;
    double change_per_residual = INFINITY;
    double moved = INFINITY;  // N·s
    const auto patience = [&] {
      return own_least < patient_tolerances * problem_.tolerance ? near_idle_sweeps : idle_sweeps;
    };
    for (IdleCount idle; idle.work() < patience() && goes_on();) {
      // This also brings the gyroscopic terms up to date.
      const Vector correction =
          problem_.contacts.jacobian.transpose() * now.impulses - problem_.balance.imbalance(now.velocity);
      sweeper.push(correction);
      const double lag = correction.lpNorm<Eigen::Infinity>();
      velocities_.spins_fast = lag > greatest_lag * moved;
      const bool will_ask = problem_.is_outdated && !has_asked_;
      const double goal = std::max(
          goal_share * change_per_residual * std::max(problem_.tolerance, will_ask ? settled_residual : 0),
          gyroscopic_share * lag);
      // On a plateau the changes would promise the goal again and again.
      const long least_sweeps = std::clamp(idle.work() / 2, shortest_round, idle_sweeps);
      long sweeps = 0;
      double change = 0;
      for (; sweeps < least_sweeps || (change > goal && sweeps < longest_round); ++sweeps)
        change = sweeper.sweep();
      const Vector before = std::exchange(now, sweeper.iterate()).velocity;
      moved = inertia_.cwiseProduct(now.velocity - before).lpNorm<Eigen::Infinity>();
      const double residual = problem_.residual(now.velocity, now.impulses);
      change_per_residual = change / residual;
      if (first_load_ == 0) first_load_ = now.impulses.norm();
      best_.inner_iterations += sweeps;
      idle.add(sweeps, residual);
      ++best_.iterations;
      record(now, residual, "gauss-seidel");
      if (const double own = merit(now, residual); own < own_least) {
        own_best = now;
        own_least = own;
      }
      if (will_ask && least_ < settled_residual) ask();
    }
    return own_best;
  }

  /// Returns its last settled iterate. That may have a greater residual than an earlier one, but has passed
  /// on more load.
  PrimalDual run_newton(PrimalDual settled) {
    if (!system_) system_.emplace(velocities_, settled.velocity, factor_);
    AugmentedNewton newton(*system_, settled, stiffness_after_sweeps, problem_.tolerance);
    for (IdleCount idle; idle.work() < idle_newton_steps && goes_on() && newton.step();) {
      record(newton.iterate(), newton.residual(), "newton");
      ++best_.inner_iterations;
      idle.add(1, newton.residual());
      if (newton.is_settled()) {
        settled = newton.iterate();
        ++best_.iterations;
      }
      if (idle.work() > 0 && idle.work() % idle_steps_between_asking == 0) ask();
    }
    return settled;
  }

  const ContactProblem& problem_;
  Vector inertia_;
  std::vector<int> sets_;
  Cholesky& factor_;
  RigidVelocityProblem velocities_{problem_};
  std::optional<SparseSystem> system_;

  ContactSolution best_;
  double least_;           ///< Its merit.
  double first_load_ = 0;  ///< The impulses' norm after the first round, N·s.
  bool has_asked_ = false;
  bool is_outdated_ = false;
};

}  // namespace

std::optional<ContactSolution> solve_heap(const ContactProblem& problem, Cholesky& factor) {
  Vector inertia = problem.balance.tangent(problem.velocity).diagonal();
  std::vector<int> sets = coupled_sets(problem.balance);
  // The sweeps divide by the tangent's diagonal, so that must hold the bodies' mass.
  if ((2 * inertia.array() < problem.balance.mass().array()).any() ||
      !RigidSweeper::suits(problem.contacts, sets))
    return std::nullopt;
  return Heap(problem, std::move(inertia), std::move(sets), factor).solve();
}

}  // namespace slipstick
