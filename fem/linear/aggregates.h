#pragma once

#include <slipstick/types.h>

#include <array>
#include <span>
#include <vector>

namespace slipstick {

/// A division of the free nodes into compact, connected groups.
struct Aggregates {
  static constexpr int held = -1;

  /// Two neighbours in different aggregates. The second may be `held`.
  using Link = std::array<int, 2>;

  /// `edges` lists each pair of neighbours once, in the same way.
  Aggregates(const Points& places, std::span<const Link> edges);

  int count() const { return static_cast<int>(starts.size()) - 1; }

  std::span<const int> members_of(int aggregate) const {
    return {members.data() + starts[aggregate], members.data() + starts[aggregate + 1]};
  }

  std::vector<int> members;    ///< The nodes, aggregate by aggregate.
  std::vector<int> starts{0};  ///< Of each aggregate in `members`.
  std::vector<int> of_node;
  std::vector<int> degrees;  ///< By node: how many neighbours it has.
  std::vector<Link> links;
  Vector radii;  ///< By aggregate: a length of about its size, m.

  /// The sum of the cubes of the separators, in nodes, of a nested dissection. The operations of a sparse
  /// factorisation are about in proportion to it. It is lowered where another order is found to need fewer.
  double separator_cubes = 0;
};

}  // namespace slipstick
