#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace slipstick {

/// A vertex that moves on a straight line. Lengths in m.
struct alignas(64) SievedVertex {
  std::array<double, 4> start;  ///< A place, and its part of the gap above which a pair is clear.
  std::array<double, 4> end;    ///< A place, and its part of the gap above which a pair is far there.
};

/// Pairs of features, in the order of vertices that `closest_points` takes.
struct SievedPairs {
  static constexpr std::size_t capacity = 64;

  std::array<std::array<int, 4>, capacity> vertices;
  std::array<double, capacity> are_edges{};  ///< 1 for two edges, and 0 for a vertex and a face.
  std::size_t count = 0;
};

/// What the motion adds to the gap above which a pair is far.
struct SieveMargins {
  double of_move;      ///< As a part of the diagonal of the box around its vertices' moves.
  double of_approach;  ///< As a part of the distance by which it closes.
};

/// Bit i stands for pair i.
struct SievedBits {
  /// Clear only if one slab parts the pair throughout, clearly at the start and far at the end.
  std::uint64_t near;

  /// Set only for near edges that one slab parts clearly throughout, and that end up closest at an end of
  /// one.
  std::uint64_t at_ends;
};

/// A feature's part of a gap is the greatest among its vertices.
SievedBits sieve_pairs(const SievedVertex* vertices, const SievedPairs& pairs, SieveMargins margins);

}  // namespace slipstick
