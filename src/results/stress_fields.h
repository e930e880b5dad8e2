#pragma once

#include "src/results/grid.h"
#include "src/step/state.h"

namespace slipstick {

/// Adds the stress, the strain and the volume ratio of the bodies' cells, and the stress at their vertices.
void add_stress_fields(const State& state, Grid& grid);

}  // namespace slipstick
