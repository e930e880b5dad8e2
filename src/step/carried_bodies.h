#pragma once

#include "src/step/integrator.h"

namespace slipstick {

/// For the first guess of a static step. Shifts the `move` (m, by node) of each free body along with the
/// obstacles and the pinned or driven bodies that it sticks to, directly or through others. A guess that left
/// it behind would find the wrong contacts.
void carry_free_bodies(const Model& model, const State& state, const StepTimes& times, Points& move);

}  // namespace slipstick
