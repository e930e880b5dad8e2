#pragma once

#include <slipstick/types.h>

#include <span>
#include <vector>

namespace slipstick {

/// Moves the lower half of some points, along their widest axis, to the front. Returns its size, in whole
/// groups.
std::size_t split_widest(std::span<int> numbers, const Points& points, std::size_t group);

/// The numbers of the points in an order that keeps each `group` of them, and each run of groups, close
/// together. Checkpoints hold strains in this order, so it must stay as it is.
std::vector<int> spatial_order(const Points& points, std::size_t group);

}  // namespace slipstick
