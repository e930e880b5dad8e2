#include "fem/assembly/node_matrix.h"

#include <algorithm>
#include <cassert>

namespace slipstick {

void insert_sorted(int node, std::vector<int>& nodes) {
  const auto place = std::ranges::lower_bound(nodes, node);
  if (place == nodes.end() || *place != node) nodes.insert(place, node);
}

void join(std::span<const int> nodes, Couplings& couplings) {
  for (const int node : nodes) {
    for (const int other : nodes) insert_sorted(other, couplings[node]);
  }
}

NodeMatrix::NodeMatrix(const Couplings& couplings) {
  for (const std::vector<int>& column : couplings) {
    rows_.insert(rows_.end(), column.begin(), column.end());
    starts_.push_back(static_cast<int>(rows_.size()));
  }
  blocks_.assign(rows_.size(), Matrix3::Zero());
}

void NodeMatrix::set_zero() { std::ranges::fill(blocks_, Matrix3::Zero()); }

Matrix3& NodeMatrix::block(int row, int column) {
  // Columns are short, and counting has no branch to mispredict.
  int place = starts_[column];
  for (int k = starts_[column]; k < starts_[column + 1]; ++k) place += int{rows_[k] < row};
  assert(rows_[place] == row);
  return blocks_[place];
}

}  // namespace slipstick
