#include "src/step/step.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <cmath>

#include "src/step/contact_passes.h"
#include "src/step/footing.h"
#include "src/step/substeps.h"

namespace slipstick {

void release_pins(const Model& model, State& state) {
  for (std::size_t p = 0; p < model.pins.size(); ++p) {
    if (!state.pin_holds[p] || state.time < model.pins[p].until - 1e-9 * model.time.step) continue;
    state.pin_holds[p] = false;
    restart_integrator(state);
    state.linearisations.clear();
    state.method_memory = {};
  }
}

StepReport step(const Model& model, State& state, Workspace& workspace, Tape* tape) {
  const auto timing = workspace.stopwatch().enter(Phase::solve);
  workspace.is_taping = tape != nullptr;
  release_pins(model, state);
  workspace.follow(state);
  StepReport report = take_substeps({model, workspace, tape}, state);
  follow_rotations(model, state);
  ++state.step;
  return report;
}

void freeze_step(const Model& model, State state, Workspace& workspace,
                 const std::function<void(const FrozenStep&)>& visit) {
  release_pins(model, state);
  workspace.follow(state);
  freeze_attempt(model, state, workspace,
                 (model.time.is_static() ? static_scheme : dynamic_scheme)(
                     model, state, first_substep(model, state, workspace)),
                 visit);
}

long step_reaching(const Model& model, double time, const std::string& place) {
  const double step = std::max(1.0, std::ceil(time / model.time.step * (1 - 1e-12)));
  if (time < 0 || step > static_cast<double>(model.time.steps)) {
    throw InputError(place, fmt::format("the run has no step at t = {:g} s", time),
                     fmt::format("Choose a time from 0 to {:g} s.",
                                 static_cast<double>(model.time.steps) * model.time.step));
  }
  return static_cast<long>(step);
}

}  // namespace slipstick
