#include "contact/solvers/two_stage.h"

#include <algorithm>
#include <array>

#include "contact/solvers/augmented_newton.h"
#include "contact/solvers/interior_point.h"

namespace slipstick {
namespace {

/// ρ over a contact's mass, at the start and after the interior-point method.
constexpr double first_stiffness = 10;
constexpr double finishing_stiffness = 100;

// How many of Newton's steps may pass without gaining a digit: from the given start, and from the
// interior-point method's. Steps that the elements or a soft ρ limit do not count.
constexpr int first_patience = 8;
constexpr int finishing_patience = 80;

/// Within this many tolerances, Newton's method gets the second patience before the interior-point method
/// starts afresh. There too the interior-point method ends once its residual rises by the third factor, since
/// its linear solves have then run out of digits.
constexpr double near_tolerances = 100;
constexpr int near_patience = 16;
constexpr double spoilt_rise = 3;

/// An interior-point method that cannot leave its start was too near the boundary for the errors there. It
/// then starts again, with the next of these multiples of its first τ.
constexpr std::array start_tau_scales{1.0, 1e2, 1e4};

/// Where the elements are far from linear, the interior-point method may never get below this residual. Its
/// iterate has then left the contacts, and is a worse start than Newton's own.
constexpr double usable_residual = 0.1;

// The step is asked whether its contacts are outdated: at settled iterates once the solve has taken the first
// count of steps, and after each second count of nonlinear steps. Easy solves are thus spared the question.
constexpr int steps_before_asking = 3;
constexpr int nonlinear_steps_between_asking = 4;

class TwoStages {
 public:
  TwoStages(ContactSystem& system, PrimalDual start, TwoStageGoal goal)
      : system_(system), goal_(std::move(goal)), result_{start}, start_(std::move(start)) {}

  TwoStageResult run(double stiffness) {
    run_newton(stiffness, first_patience);
    while (goes_on()) {
      const int before = result_.iterations;
      if (system_.size() > 0) run_interior_point();
      run_newton(finishing_stiffness, finishing_patience);
      if (result_.iterations == before) break;
    }
    return std::move(result_);
  }

 private:
  bool goes_on() const {
    return result_.residual > goal_.tolerance && result_.iterations < goal_.max_iterations && !is_outdated_;
  }

  void record(const PrimalDual& iterate, double residual) {
    ++result_.iterations;
    if (!(residual < result_.residual)) return;
    result_.residual = residual;
    result_.best = iterate;
  }

  void ask(const PrimalDual& iterate, double residual, bool is_settled) {
    if (!goal_.is_outdated || !goes_on() ||
        !goal_.is_outdated(iterate.velocity, iterate.impulses, is_settled))
      return;
    result_.best = iterate;
    result_.residual = residual;
    is_outdated_ = true;
  }

  void run_newton(double stiffness, int patience) {
    AugmentedNewton newton(system_, start_, stiffness, goal_.tolerance);
    double mark = INFINITY;
    double least = INFINITY;
    for (int idle = 0, nonlinear = 0; idle < patience && goes_on() && newton.step();) {
      const double residual = newton.residual();
      record(newton.iterate(), residual);
      if (residual < least || newton.is_nonlinear()) start_ = newton.iterate();
      least = std::min(least, residual);
      if (newton.is_settled() && result_.iterations >= steps_before_asking) {
        ask(newton.iterate(), residual, true);
      } else if (newton.is_nonlinear() && ++nonlinear % nonlinear_steps_between_asking == 0) {
        ask(newton.iterate(), residual, false);
      }
      idle += newton.is_nonlinear() || newton.stiffness() < 1 ? 0 : 1;
      if (residual < mark / 10) {
        mark = residual;
        idle = 0;
      }
      if (newton.is_settled() && newton.law_error() < near_tolerances * goal_.tolerance)
        patience = std::max(patience, near_patience);
    }
    result_.stiffness = newton.stiffness();
  }

  void run_interior_point() {
    for (const double scale : start_tau_scales) {
      InteriorPoint interior(system_, start_, scale);
      follow(interior);
      if (interior.has_gained() || !goes_on()) return;
    }
  }

  void follow(InteriorPoint& interior) {
    double residual = 1;
    double least = INFINITY;
    double next_question = settled_residual;
    while (goes_on() && interior.advances() && interior.step(residual)) {
      residual = system_.residual(interior.iterate());
      record(interior.iterate(), residual);
      if (residual <= least && (system_.is_linear() || residual < usable_residual))
        start_ = interior.iterate();
      least = std::min(least, residual);
      if (least < near_tolerances * goal_.tolerance && residual > spoilt_rise * least) return;
      // It asks once for each digit. The step would take more questions for a stall.
      if (residual >= next_question) continue;
      ask(interior.iterate(), residual, true);
      next_question = residual / 10;
    }
  }

  ContactSystem& system_;
  TwoStageGoal goal_;
  TwoStageResult result_;
  PrimalDual start_;  ///< For the next stage.
  bool is_outdated_ = false;
};

}  // namespace

TwoStageResult solve_in_two_stages(ContactSystem& system, PrimalDual start, const TwoStageGoal& goal,
                                   double stiffness) {
  return TwoStages(system, std::move(start), goal).run(stiffness > 0 ? stiffness : first_stiffness);
}

double gentle_stiffness(const ContactSystem& system, const PrimalDual& start, double mass) {
  if (system.size() == 0) return first_stiffness;
  const auto normals = [&](const Vector& values) -> Vector {
    return values.reshaped(3, system.size()).row(0);
  };
  const Vector depths = (-normals(system.relative_velocity(start.velocity))).cwiseMax(0);
  const double speed = std::max(depths.maxCoeff(), normals(start.impulses).sum() / mass);
  const double penalty = depths.cwiseAbs2().dot(system.masses_under(start.impulses));
  return penalty > mass * speed * speed ? first_stiffness * mass * speed * speed / penalty : first_stiffness;
}

}  // namespace slipstick
