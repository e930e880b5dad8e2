#pragma once

#include "src/step/state.h"

namespace slipstick {

/// Adds to each node the mean of the `distances` that its contacts have slipped, weighted by their normal
/// forces on it. An empty `by_node` stays so.
void add_slip_distances(std::span<const ActiveContact> contacts, std::span<const double> distances,
                        Vector& by_node);

}  // namespace slipstick
