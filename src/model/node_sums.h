#pragma once

#include "geometry/simd/parallel.h"
#include "src/model/body.h"

namespace slipstick {

/// A thread takes this many nodes at a time in a pass that does little with each. That lasts about 20 µs.
inline constexpr Index nodes_in_range = 8192;

/// Calls `add(node, sum)` for each node of a body, on all threads, and returns the total.
template <class Sum, class Add>
Sum sum_over_nodes(const Body& body, const Sum& zero, const Add& add) {
  return sum_over_ranges(body.node_count, nodes_in_range, [&](Index begin, Index end) {
    Sum sum = zero;
    for (Index node = body.first_node + begin; node < body.first_node + end; ++node) add(node, sum);
    return sum;
  });
}

}  // namespace slipstick
