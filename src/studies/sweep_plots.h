#pragma once

#include "src/results/labels.h"
#include "src/results/plot_format.h"
#include "src/studies/journal.h"
#include "src/studies/sweep_request.h"

namespace slipstick {

/// Draws each plotted column as sweep_COLUMN: a curve over one dimension, a map over two, and a panel for
/// each combination of any others. Returns what the user should know of it.
Notes plot_sweep(const Sweep& sweep, const Labels& labels, PlotFormat format, Journal& journal,
                 ResultFolder& folder);

}  // namespace slipstick
