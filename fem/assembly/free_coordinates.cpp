#include "fem/assembly/free_coordinates.h"

namespace slipstick {

template <class Visit>
void FreeCoordinates::for_each_lower_entry(const NodeMatrix& matrix, const Visit& visit) const {
  matrix.for_each_lower_block([&](int row_node, int column_node, const Matrix3& block) {
    for (int j = 0; j < 3; ++j) {
      const int column = of(column_node, j);
      for (int i = 0; i < 3 && column != held; ++i) {
        const int row = of(row_node, i);
        if (row >= column) visit(row, column, block(i, j));
        // The block's mirror image. Where both axes follow one unknown, both count.
        if (row <= column && row != held && row_node != column_node) visit(column, row, block(i, j));
      }
    }
  });
}

FreeCoordinates::FreeCoordinates(Index node_count, std::span<const HeldNodes> groups, int further)
    : coordinates_(3 * node_count, held), is_free_(node_count, true), is_identity_(groups.empty()) {
  Eigen::Array<bool, 3, Eigen::Dynamic> is_taken(3, node_count);
  is_taken.setConstant(false);
  for (const auto& [nodes, axes] : groups) {
    const Eigen::Array<bool, 3, 1> takes(axes[0] != Hold::loose, axes[1] != Hold::loose,
                                         axes[2] != Hold::loose);
    for (const int node : nodes) {
      is_free_[node] = false;
      is_taken.col(node) = is_taken.col(node) || takes;
    }
  }
  for (Index entry = 0; entry < 3 * node_count; ++entry) {
    if (is_free_[entry / 3]) coordinates_[entry] = size_++;
  }
  for (Index entry = 0; entry < 3 * node_count; ++entry) {
    if (!is_free_[entry / 3] && !is_taken(entry)) coordinates_[entry] = size_++;
  }
  first_tied_ = size_;
  for (const HeldNodes& group : groups) {
    for (int axis = 0; axis < 3; ++axis) {
      if (group.axes[axis] != Hold::tied) continue;
      for (const int node : group.nodes) coordinates_[3 * node + axis] = size_;
      ++size_;
    }
  }
  size_ += further;
}

void FreeCoordinates::find_slots(const NodeMatrix& pattern) const {
  std::vector<Eigen::Triplet<double>> entries;
  for_each_lower_entry(pattern, [&](int row, int column, double) { entries.emplace_back(row, column, 0); });
  pattern_.resize(size_, size_);
  pattern_.setFromTriplets(entries.begin(), entries.end());
  slots_.reserve(entries.size());
  for (const auto& entry : entries) {
    slots_.push_back(static_cast<int>(&pattern_.coeffRef(entry.row(), entry.col()) - pattern_.valuePtr()));
  }
}

QuickChange FreeCoordinates::reduce(QuickChange by_node) const {
  if (is_identity_) return by_node;
  // Free nodes come in long runs, which are copied whole.
  struct Run {
    Index node;
    Index column;
    Index size;
  };
  std::vector<Run> runs;
  int count = 0;
  for (int node = 0; node < std::ssize(is_free_); ++node) {
    if (!is_free_[node]) continue;
    if (node == 0 || !is_free_[node - 1]) runs.push_back({node, count, 0});
    ++runs.back().size;
    ++count;
  }
  // Of the unknowns of nodes that are not free: the entry by node, and the column.
  std::vector<std::pair<int, int>> followers;
  for (int entry = 0; entry < std::ssize(coordinates_); ++entry) {
    if (coordinates_[entry] >= 3 * count)
      followers.emplace_back(entry + entry / 3, coordinates_[entry] - 2 * count);
  }
  const Quads zero = Quads::Zero(4, std::ssize(is_free_));
  return [by_node = std::move(by_node), runs = std::move(runs), followers = std::move(followers),
          moves = zero, own = zero](const Quads& change, Quads& sums) mutable {
    for (const auto& [node, column, size] : runs) std::copy_n(&change(0, column), 4 * size, &moves(0, node));
    for (const auto& [entry, column] : followers) moves(entry) = change(0, column);
    own.setZero();
    by_node(moves, own);
    for (const auto& [node, column, size] : runs)
      Eigen::VectorXf::Map(&sums(0, column), 4 * size) += Eigen::VectorXf::Map(&own(0, node), 4 * size);
    for (const auto& [entry, column] : followers) sums(0, column) += own(entry);
  };
}

Vector FreeCoordinates::reduce(const Points& by_node) const {
  if (is_identity_) return Vector::Map(by_node.data(), size_);
  Vector sums = Vector::Zero(size_);
  for (Index entry = 0; entry < by_node.size(); ++entry) {
    if (coordinates_[entry] != held) sums[coordinates_[entry]] += by_node(entry);
  }
  return sums;
}

Vector FreeCoordinates::sample(const Points& by_node) const {
  Vector values = Vector::Zero(size_);
  for (Index entry = 0; entry < by_node.size(); ++entry) {
    if (coordinates_[entry] != held) values[coordinates_[entry]] = by_node(entry);
  }
  return values;
}

void FreeCoordinates::spread(const Vector& values, Points& by_node) const {
  if (is_identity_) {
    Vector::Map(by_node.data(), size_) = values;
    return;
  }
  for (Index entry = 0; entry < by_node.size(); ++entry) {
    if (coordinates_[entry] != held) by_node(entry) = values[coordinates_[entry]];
  }
}

SparseMatrix FreeCoordinates::reduce(const NodeMatrix& matrix) const {
  if (slots_.empty()) find_slots(matrix);
  SparseMatrix reduced = pattern_;
  auto slot = slots_.begin();
  for_each_lower_entry(matrix, [&](int, int, double value) { reduced.valuePtr()[*slot++] += value; });
  return reduced;
}

}  // namespace slipstick
