#include "contact/problem/islands.h"

#include <numeric>

namespace slipstick {
namespace {

class Forest {
 public:
  explicit Forest(Index count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

  Index root(Index i) {
    while (parent_[i] != i) i = parent_[i] = parent_[parent_[i]];
    return i;
  }

  void join(Index one, Index other) { parent_[root(one)] = root(other); }

  Islands trees() {
    Islands islands(parent_.size());
    for (Index i = 0; i < std::ssize(parent_); ++i) islands[root(i)].push_back(i);
    std::erase_if(islands, [](const auto& island) { return island.empty(); });
    return islands;
  }

 private:
  std::vector<Index> parent_;
};

}  // namespace

Islands islands_of(const SparseRows& compliance) {
  Forest forest(compliance.rows() / 3);
  for (Index row = 0; row < compliance.rows(); ++row) {
    for (SparseRows::InnerIterator entry(compliance, row); entry; ++entry) {
      if (entry.value() != 0) forest.join(entry.col() / 3, row / 3);
    }
  }
  return forest.trees();
}

Islands islands_of(const Matrix& compliance) {
  const Index count = compliance.rows() / 3;
  Forest forest(count);
  for (Index b = 0, apart = count; b < count && apart > 1; ++b) {
    for (Index a = b + 1; a < count; ++a) {
      if (forest.root(a) == forest.root(b) || compliance.block<3, 3>(3 * a, 3 * b).isZero(0)) continue;
      forest.join(a, b);
      --apart;
    }
  }
  return forest.trees();
}

}  // namespace slipstick
