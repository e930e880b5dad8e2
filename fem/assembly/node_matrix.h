#pragma once

#include <slipstick/types.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace slipstick {

/// For each node, the nodes that it shares a matrix block with, ascending and itself included.
using Couplings = std::vector<std::vector<int>>;

void insert_sorted(int node, std::vector<int>& nodes);

/// Couples every pair among `nodes`.
void join(std::span<const int> nodes, Couplings& couplings);

/// A symmetric sparse matrix of 3 × 3 blocks, one for each coupled pair of nodes. It stores those on and
/// below the diagonal. The pattern never changes.
class NodeMatrix {
 public:
  explicit NodeMatrix(const Couplings& couplings);

  void set_zero();

  Matrix3& diagonal_block(int node) { return blocks_[starts_[node]]; }

  /// Calls `visit(row, block)` for each block of a column, from the diagonal down.
  template <class Visit>
  void for_lower_column(int column, const Visit& visit) {
    for (int k = starts_[column]; k < starts_[column + 1]; ++k) visit(rows_[k], blocks_[k]);
  }

  /// Adds an element's symmetric matrix, which has `block_of(i, j)` between its distinct nodes i and j.
  template <std::size_t n, class BlockOf>
  void add_blocks(const std::array<int, n>& nodes, const BlockOf& block_of) {
    // Counting sorts the nodes and finds their places, without a branch to mispredict.
    std::array<Index, n> order{};
    for (Index i = 0; i < Index{n}; ++i)
      order[std::ranges::count_if(nodes, [&](int other) { return other < nodes[i]; })] = i;
    for (std::size_t j = 0; j < n; ++j) {
      const int column = nodes[order[j]];
      std::array<int, n> places;
      places.fill(starts_[column]);
      for (int k = starts_[column]; k < starts_[column + 1]; ++k) {
        for (std::size_t i = 0; i < n; ++i) places[i] += int{rows_[k] < nodes[i]};
      }
      for (std::size_t i = j; i < n; ++i) blocks_[places[order[i]]] += block_of(order[i], order[j]);
    }
  }

  /// The same for a matrix in which axis k of node i is row 3i + k.
  template <std::size_t n, class Local>
  void add(const std::array<int, n>& nodes, const Local& local) {
    add_blocks(nodes, [&](Index i, Index j) { return local.template block<3, 3>(3 * i, 3 * j); });
  }

  /// The same for one that acts on each axis alone, and has a row for each node.
  template <std::size_t n, class Local>
  void add_to_each_axis(const std::array<int, n>& nodes, const Local& local) {
    add_blocks(nodes, [&](Index i, Index j) -> Matrix3 { return local(i, j) * Matrix3::Identity(); });
  }

  /// Calls `visit(row, column, block)` for each block on and below the diagonal, always in the same order.
  template <class Visit>
  void for_each_lower_block(const Visit& visit) const {
    for (int column = 0; column + 1 < std::ssize(starts_); ++column) {
      for (int k = starts_[column]; k < starts_[column + 1]; ++k) visit(rows_[k], column, blocks_[k]);
    }
  }

  /// The same for those above it too.
  template <class Visit>
  void for_each_block(const Visit& visit) const {
    for_each_lower_block([&](int row, int column, const Matrix3& block) {
      visit(row, column, block);
      if (row != column) visit(column, row, Matrix3(block.transpose()));
    });
  }

 private:
  std::vector<int> starts_{0};
  std::vector<int> rows_;
  std::vector<Matrix3> blocks_;
};

}  // namespace slipstick
