#pragma once

#include <slipstick/types.h>

#include <numeric>
#include <vector>

namespace slipstick {

/// Union-find over the numbers below a count. Each starts alone.
class DisjointSets {
 public:
  explicit DisjointSets(Index count) : parent_(count), count_(count) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  Index root(Index i) {
    while (parent_[i] != i) i = parent_[i] = parent_[parent_[i]];
    return i;
  }

  void join(Index one, Index other) {
    const Index first = root(one);
    const Index second = root(other);
    count_ -= first != second ? 1 : 0;
    parent_[first] = second;
  }

  Index count() const { return count_; }

  /// The members of each set, ascending.
  std::vector<std::vector<Index>> sets() {
    std::vector<std::vector<Index>> by_root(parent_.size());
    for (Index i = 0; i < std::ssize(parent_); ++i) by_root[root(i)].push_back(i);
    std::erase_if(by_root, [](const auto& set) { return set.empty(); });
    return by_root;
  }

 private:
  std::vector<Index> parent_;
  Index count_;
};

}  // namespace slipstick
