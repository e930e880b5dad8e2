#pragma once

#include <array>
#include <cstdint>

namespace slipstick {

inline constexpr int leaf_size = 8;

/// The moving boxes of a leaf's items, side by side: along each axis at the start, and then at the end. An
/// unused place has infinite sides the wrong way round, and meets nothing.
struct alignas(32) LeafBoxes {
  std::array<std::array<float, leaf_size>, 6> low;
  std::array<std::array<float, leaf_size>, 6> high;
};

/// Bit 8i + j tells whether item i of one leaf may meet item j of the other. Within one leaf, only for i < j.
std::uint64_t leaf_meetings(const LeafBoxes& one, const LeafBoxes& other);

}  // namespace slipstick
