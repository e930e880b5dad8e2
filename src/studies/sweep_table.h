#pragma once

#include "src/studies/grid.h"
#include "src/studies/journal.h"

namespace slipstick {

/// Writes sweep.csv and sweep_seconds.csv in the grid's order, a few rows at a time. A run that the journal
/// lacks has the status `interrupted`.
void write_sweep_table(const RunGrid& grid, Journal& journal, ResultFolder& folder);

}  // namespace slipstick
