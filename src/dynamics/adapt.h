#pragma once

#include "src/dynamics/step_report.h"

namespace slipstick {

/// Remeshes the cloths that are due, and tears those that are overloaded. Nothing if no mesh changes.
std::optional<State> adapt(const Model& model, const State& state, Adaptation& done);

}  // namespace slipstick
