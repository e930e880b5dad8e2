#pragma once

#include "src/step/state.h"

namespace slipstick {

/// Throws SimulationError, with remedies that suit this scene.
[[noreturn]] void fail_diverged(const Model& model, double time, const std::string& cause);

/// Throws SimulationError if a solid has next to no volume left in this state, which explains a divergence.
void fail_if_collapsed(const Model& model, const State& state);

/// Energy (J) that a run may gain without it meaning anything: the work of its loads over the error of a gap.
/// It does not depend on stiffness.
double negligible_energy(const Model& model, const State& state);

/// Throws SimulationError for bodies that prescribed motions leave no room.
[[noreturn]] void fail_crushed(const Model& model, double time, const std::string& cause);

}  // namespace slipstick
