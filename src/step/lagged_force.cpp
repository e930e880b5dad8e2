#include "src/step/lagged_force.h"

namespace slipstick {
namespace {

constexpr std::size_t mixed_rounds = 4;
constexpr std::size_t most_rounds = 40;

/// It gives up if the last so many rounds together have not cut the change by the second factor.
constexpr std::size_t patient_rounds = 3;
constexpr double least_progress = 0.5;

/// In statics, inertia that carries more than this part of the loads shows a body that is still on its way.
constexpr double greatest_inertia = 0.03;

/// So does a move that the rounds extend by this factor.
constexpr double greatest_extension = 4;

}  // namespace

LaggedForce::LaggedForce(const State& state, const StepBalance& balance)
    : mesh_(*state.mesh), balance_(balance), anderson_(mixed_rounds) {
  if (balance.scheme().is_static()) return;
  start_ = without_translation(mesh_, state.displacement);
  gradients_ = discrete_gradients(mesh_, start_, balance.scheme().span, state.internal);
}

// A method that takes one linear solve for a step keeps to that, and so to the trapezoidal rule.
bool LaggedForce::is_needed(const StepTimes& times, const SolverSpec& solver) {
  return times.is_static() || (times.integrator == Integrator::newmark && solver.method.max_iterations > 1);
}

Points LaggedForce::at(const Vector& velocity) const {
  const Scheme& scheme = balance_.scheme();
  if (scheme.is_static())
    return (scheme.base_velocity - balance_.node_velocity(velocity)) *
           (mesh_.mass / scheme.span).asDiagonal();
  const Points end = balance_.shape(velocity);
  Points force = Points::Zero(3, mesh_.node_count());
  for (const DiscreteGradient& gradient : gradients_) gradient.add_correction(end, force);
  return force;
}

void LaggedForce::restart() {
  anderson_.clear();
  changes_.clear();
}

std::optional<Points> LaggedForce::next(const Points& used, const Points& fresh, double error) {
  const Vector change = (used.size() > 0 ? Points(fresh - used) : fresh).reshaped();
  changes_.push_back(change.norm());
  const bool is_slow = changes_.size() > patient_rounds &&
                       changes_.back() > least_progress * changes_[changes_.size() - 1 - patient_rounds];
  const bool is_on_its_way =
      balance_.scheme().is_static() && changes_.size() == 1 && error > greatest_inertia;
  if (!std::isfinite(changes_.back()) || is_slow || is_on_its_way || changes_.size() == most_rounds)
    return std::nullopt;
  if (changes_.size() == 1) first_size_ = fresh.norm();
  Points mixed = anderson_.mix(fresh.reshaped(), change, change).reshaped(3, fresh.cols());
  // Mixing that turns the move back heads for an unstable equilibrium, or holds a body that should slide.
  const bool strays = mixed.norm() > greatest_extension * first_size_ || mixed.cwiseProduct(fresh).sum() < 0;
  if (balance_.scheme().is_static() && strays) return std::nullopt;
  return mixed;
}

}  // namespace slipstick
