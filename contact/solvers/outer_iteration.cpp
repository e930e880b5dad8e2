#include <slipstick/contact_method.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "contact/solvers/anderson.h"

namespace slipstick {
namespace {

/// Full steps rotate a stiff body quickly, though its energy rises on the way. A line search would forbid
/// that, so it starts only after this many refreshes have not been enough.
constexpr int bold_refreshes = 5;

struct Iterate {
  Vector velocity;
  Vector impulses;
};

/// The solution of the linear model at one iterate.
struct Round {
  Vector change;      ///< δ, of the velocity.
  Vector unbalanced;  ///< Â δ = Jᵀr − g.
  Vector impulses;
  double size;  ///< The norm of δ in Â: the square root of twice the energy that the model would release.
};

/// Rounds that an ageing factorisation has cost over several steps. Once they add up to a refresh, one is
/// due.
struct Wear {
  double fewest_rounds = INFINITY;
  double wasted_rounds = 0;

  static Wear from(const Vector& memory) { return memory.size() == 2 ? Wear{memory[0], memory[1]} : Wear{}; }

  void add(int rounds) {
    fewest_rounds = std::min<double>(fewest_rounds, rounds);
    wasted_rounds += std::max(0.0, rounds - fewest_rounds - 1);
  }
};

class OuterIteration {
 public:
  OuterIteration(const ContactProblem& problem, ImpulseSolver& solver)
      : problem_(problem),
        solver_(solver),
        now_{problem.velocity, problem.impulses},
        wear_(Wear::from(problem.memory)) {}

  ContactSolution run() {
    ContactSolution solution{now_.velocity, now_.impulses};
    if (!retreat_to_finite(problem_.balance.standstill())) return solution;
    start_ = now_;
    if (problem_.pass == 0 && wear_.wasted_rounds > problem_.inverse.refresh_cost()) refresh();

    const Projection law = [&](const Vector3& impulse, double friction) {
      return solver_.project(impulse, friction);
    };
    // Even a guess within the tolerance gets one round, or sticking bodies would creep at that tolerance.
    while (solution.iterations < problem_.max_iterations && !solution.converged) {
      ++solution.iterations;
      if (!advance()) break;
      residual_ = problem_.residual_under(now_.velocity, now_.impulses, law);
      solution.converged = residual_ <= problem_.tolerance;
      if (residual_ < least_residual_) {
        least_residual_ = residual_;
        solution.velocity = now_.velocity;
        solution.impulses = now_.impulses;
      }
    }
    if (refreshes_ == 0) wear_.add(solution.iterations);
    solution.memory = Vector2(wear_.fewest_rounds, wear_.wasted_rounds);
    solution.inner_iterations = inner_iterations_;
    return solution;
  }

 private:
  bool careful() const { return refreshes_ > bold_refreshes; }

  bool retreat_to_finite(const Vector& safe) {
    for (int halving = 0; halving < 40; ++halving) {
      if (problem_.balance.imbalance(now_.velocity).allFinite()) return true;
      now_.velocity = (now_.velocity + safe) / 2;
      anderson_.clear();
    }
    return false;
  }

  void refresh() {
    problem_.inverse.refresh(now_.velocity);
    ++refreshes_;
    wear_ = {};
    sizes_.clear();
    linearised_ = false;
    is_fresh_ = true;
  }

  Round solve_model() {
    if ((!is_fresh_ && problem_.inverse.align(now_.velocity)) || !linearised_) {
      if (problem_.contacts.size() > 0) solver_.linearise(problem_);
      anderson_.clear();
      linearised_ = true;
    }
    const SparseRows& jacobian = problem_.contacts.jacobian;
    Round round{{},
                jacobian.transpose() * now_.impulses - problem_.balance.imbalance(now_.velocity),
                now_.impulses,
                0};
    round.change = problem_.inverse.solve(round.unbalanced);
    if (problem_.contacts.size() > 0) {
      inner_iterations_ += solver_.correct(
          problem_, problem_.contacts.relative_velocity(now_.velocity + round.change), round.impulses);
      if (round.impulses != now_.impulses) {
        const Vector push = jacobian.transpose() * (round.impulses - now_.impulses);
        round.change += problem_.inverse.solve(push);
        round.unbalanced += push;
      }
    }
    round.size = std::sqrt(std::abs(round.change.dot(round.unbalanced)));
    return round;
  }

  /// Whether the rounds still needed at the recent rate would cost more than a refresh.
  bool is_slow(double size) const {
    const std::size_t window = 4;
    if (sizes_.size() < window) return false;
    const double gain = std::log(sizes_[sizes_.size() - window] / size) / window;
    const double rounds_left = problem_.max_iterations - static_cast<double>(sizes_.size());
    return !(gain * std::min(problem_.inverse.refresh_cost(), rounds_left) >
             std::log(residual_ / problem_.tolerance));
  }

  /// Whether the step's energy, at these impulses, falls along `change`. It integrates the slope by Gauss's
  /// two-point rule, since slopes keep their digits near the solution and energies do not.
  bool descends(const Vector& from, const Vector& change, const Vector& impulses) {
    const double push = change.dot(problem_.contacts.jacobian.transpose() * impulses);
    const auto slope = [&](double at) {
      return change.dot(problem_.balance.imbalance(from + at * change)) - push;
    };
    constexpr double offset = std::numbers::inv_sqrt3 / 2;
    return slope(0.5 - offset) + slope(0.5 + offset) < 0;
  }

  /// Full steps have led away. The residual is relative to the inertia, so it does not show how far.
  void start_over() {
    now_ = start_;
    least_residual_ = INFINITY;
  }

  bool advance() {
    Round round = solve_model();
    const bool diverges = !sizes_.empty() && !(round.size < 2 * std::ranges::min(sizes_));
    if (diverges || is_slow(round.size) || was_cut_short_) {
      // A rise straight after a full Newton step is the rotation described above. Any other is a wrong turn.
      if (diverges && !careful() && (refreshes_ == 0 || sizes_.size() > 1)) now_ = best_;
      if (refreshes_ == bold_refreshes && !(round.size < first_size_)) start_over();
      refresh();
      round = solve_model();
    }
    if (!std::isfinite(round.size)) return false;
    if (sizes_.empty() || round.size < std::ranges::min(sizes_)) best_ = now_;
    sizes_.push_back(round.size);
    if (first_size_ == 0) first_size_ = round.size;
    is_fresh_ = false;

    const Vector before = now_.velocity;
    double length = problem_.balance.trusted_fraction(round.change);
    while (careful() && length > 1e-9 && !descends(before, length * round.change, round.impulses))
      length /= 2;
    was_cut_short_ = length < 1;
    if (was_cut_short_) {
      now_ = {before + length * round.change, round.impulses};
    } else {
      const Iterate plain{before + round.change, round.impulses};
      Vector image(before.size() + round.impulses.size());
      image << plain.velocity, plain.impulses;
      const Vector mixed =
          anderson_.mix(std::move(image), std::move(round.change), std::move(round.unbalanced));
      now_ = {mixed.head(before.size()), mixed.tail(round.impulses.size())};
      if (careful() && !descends(before, now_.velocity - before, round.impulses)) {
        now_ = plain;
        anderson_.clear();
      }
    }
    return retreat_to_finite(before);
  }

  const ContactProblem& problem_;
  ImpulseSolver& solver_;
  Anderson anderson_{5};
  Iterate start_;
  Iterate now_;
  Iterate best_;               ///< Since the last refresh.
  std::vector<double> sizes_;  ///< Of the rounds since the last refresh.
  Wear wear_;
  double first_size_ = 0;
  double residual_ = INFINITY;
  double least_residual_ = INFINITY;
  long inner_iterations_ = 0;
  int refreshes_ = 0;
  bool linearised_ = false;
  bool is_fresh_ = false;
  bool was_cut_short_ = false;
};

}  // namespace

ContactSolution iterate_linearisation(const ContactProblem& problem, ImpulseSolver& solver) {
  return OuterIteration(problem, solver).run();
}

}  // namespace slipstick
