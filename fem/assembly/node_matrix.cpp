#include "fem/assembly/node_matrix.h"

#include <algorithm>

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
  for (int column = 0; column < std::ssize(couplings); ++column) {
    rows_.push_back(column);
    rows_.insert(rows_.end(), std::ranges::upper_bound(couplings[column], column), couplings[column].end());
    starts_.push_back(static_cast<int>(rows_.size()));
  }
  blocks_.assign(rows_.size(), Matrix3::Zero());
}

void NodeMatrix::set_zero() { std::ranges::fill(blocks_, Matrix3::Zero()); }

}  // namespace slipstick
