#pragma once

#include "src/step/attempt.h"
#include "src/step/frozen_step.h"
#include "src/step/workspace.h"

namespace slipstick {

/// Finds the contacts, has the method solve them, and repeats until they fit the solution. It leaves the
/// state as it is. Throws SimulationError if obstacles pinch a body.
Attempt attempt_step(const Model& model, const State& state, Workspace& workspace, Scheme scheme,
                     bool may_halve = false);

/// Makes an attempt in order to find the contacts, and then shows its problem to `visit`.
void freeze_attempt(const Model& model, const State& state, Workspace& workspace, Scheme scheme,
                    const std::function<void(const FrozenStep&)>& visit);

}  // namespace slipstick
