#pragma once

#include <slipstick/types.h>

#include <array>
#include <span>
#include <vector>

namespace slipstick {

/// For each node, the nodes that it shares a matrix block with, ascending and itself included.
using Couplings = std::vector<std::vector<int>>;

void insert_sorted(int node, std::vector<int>& nodes);

/// Couples every pair among `nodes`.
void join(std::span<const int> nodes, Couplings& couplings);

/// A sparse matrix of 3 × 3 blocks, one for each coupled pair of nodes. The pattern never changes.
class NodeMatrix {
 public:
  explicit NodeMatrix(const Couplings& couplings);

  void set_zero();

  /// The two nodes must be coupled.
  Matrix3& block(int row, int column);

  /// Calls `visit(i, block)` for the block of each of these ascending rows, which must be coupled to
  /// `column`.
  template <class Visit>
  void for_rows(std::span<const int> rows, int column, const Visit& visit) {
    int place = starts_[column];
    for (std::size_t i = 0; i < rows.size(); ++i) {
      while (rows_[place] < rows[i]) ++place;
      visit(i, blocks_[place]);
    }
  }

  /// Calls `visit(row, block)` for each block of a column.
  template <class Visit>
  void for_column(int column, const Visit& visit) {
    for (int k = starts_[column]; k < starts_[column + 1]; ++k) visit(rows_[k], blocks_[k]);
  }

  /// Adds an element's matrix, in which axis k of its node i is row 3i + k.
  template <std::size_t n, class Local>
  void add(const std::array<int, n>& nodes, const Local& local) {
    for (Index j = 0; j < Index{n}; ++j) {
      // One pass over the column counts the places of all the rows, without a branch.
      std::array<int, n> places;
      places.fill(starts_[nodes[j]]);
      for (int k = starts_[nodes[j]]; k < starts_[nodes[j] + 1]; ++k) {
        for (std::size_t i = 0; i < n; ++i) places[i] += int{rows_[k] < nodes[i]};
      }
      for (Index i = 0; i < Index{n}; ++i) blocks_[places[i]] += local.template block<3, 3>(3 * i, 3 * j);
    }
  }

  /// Calls `visit(row, column, block)` for each block, always in the same order.
  template <class Visit>
  void for_each_block(const Visit& visit) const {
    for (int column = 0; column + 1 < std::ssize(starts_); ++column) {
      for (int k = starts_[column]; k < starts_[column + 1]; ++k) visit(rows_[k], column, blocks_[k]);
    }
  }

 private:
  std::vector<int> starts_{0};
  std::vector<int> rows_;
  std::vector<Matrix3> blocks_;
};

}  // namespace slipstick
