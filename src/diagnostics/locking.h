#pragma once

#include "src/step/state.h"

namespace slipstick {

/// Whether a solid of linear elements bends as a thin part does, on too few of them to show that strain.
bool locks_in_bending(const State& state, const Body& body);

}  // namespace slipstick
