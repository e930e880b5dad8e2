#pragma once

#include <array>
#include <cstddef>

namespace slipstick {

/// Some of the `QuickPenalties`, side by side. Each has four nodes: a weight of zero repeats its first.
struct alignas(64) PenaltyBatch {
  static constexpr std::size_t size = 16;
  using Lanes = std::array<float, size>;

  std::array<Lanes, 3> shift;
  std::array<Lanes, 3> normal;
  Lanes stiffness;
  Lanes bound;
  std::array<std::array<float, 4>, size> weights;
  std::array<std::array<int, 4>, size> nodes;
};

inline constexpr std::size_t penalties_per_chunk = 512;

/// Takes Jᵀ times the impulses of the first `count` penalties, at most a chunk, from `gradient`. None has
/// more than `width` nodes with a weight. Both arrays have four numbers for each node.
void subtract_pushes(const PenaltyBatch* batches, std::size_t count, int width, const float* change,
                     float* gradient);

}  // namespace slipstick
