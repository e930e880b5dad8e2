#include "src/step/part.h"

#include "src/step/advance.h"
#include "src/step/contact_passes.h"
#include "src/step/failure.h"

namespace slipstick {
namespace {

/// A step is too long for its contacts if their gap work exceeds this part of the energy that the bodies
/// hold. At a few times this share, planes that have outlasted their features hold a slippery body under a
/// press.
constexpr double greatest_gap_work = 0.002;

int find_overrun_body(const Model& model, const State& state, const GapWork& work, const EnergyBudget& end) {
  if (work.energy == 0) return nobody;
  const double held = std::max(state.energy.kinetic + state.energy.elastic, end.kinetic + end.elastic);
  return work.energy > greatest_gap_work * held + negligible_energy(model, state) ? work.body : nobody;
}

void add_to_tape(const Model& model, const State& state, Attempt& attempt, Tape& tape) {
  const StepTimes& times = attempt.scheme;
  State before{.mesh = state.mesh,
               .step = state.step,
               .time = state.time,
               .displacement = state.displacement,
               .velocity = state.velocity,
               .strain = state.strain,
               .previous_step = state.previous_step,
               .acceleration = state.acceleration,
               .is_smooth = state.is_smooth,
               .controls = state.controls,
               .pin_holds = state.pin_holds};
  if (coefficients_of(times.integrator).uses_previous_step()) {
    before.previous_displacement = state.previous_displacement;
    before.previous_velocity = state.previous_velocity;
    before.previous_strain = state.previous_strain;
  }
  if (times.is_static() && !tape.empty() && tape.back().before.step == state.step) tape.back().share = 0;
  tape.push_back({std::move(before), times, std::move(attempt.first_guess), std::move(attempt.passes),
                  attempt.converged, attempt.held_nodes > 0, attempt.lagged_force.size() > 0,
                  !attempt.compressed.empty(), times.is_static() ? 1 : times.step / model.time.step});
}

}  // namespace

Trial Stepper::try_part(const State& state, Scheme scheme, bool may_halve) const {
  Attempt attempt = attempt_step(model, state, workspace, std::move(scheme), may_halve);
  Accounts accounts = book(model, state, attempt);
  accounts.report.overrun_body = find_overrun_body(model, state, attempt.gap_work, accounts.energy);
  return {std::move(attempt), std::move(accounts)};
}

StepReport Stepper::accept(Trial trial, State& state) const {
  if (tape != nullptr) add_to_tape(model, state, trial.attempt, *tape);
  return advance(model, std::move(trial.attempt), std::move(trial.accounts), state);
}

}  // namespace slipstick
