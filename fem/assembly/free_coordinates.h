#pragma once

#include <Eigen/SparseCore>

#include "fem/assembly/node_matrix.h"
#include "fem/assembly/quads.h"

namespace slipstick {

using SparseMatrix = Eigen::SparseMatrix<double>;

/// Nodes whose motion is prescribed, except along the `free` axes, where they move as one.
struct HeldNodes {
  std::span<const int> nodes;
  std::array<bool, 3> free;
};

/// The map P from the unknowns of a step to nodes. Each axis of a node follows one unknown, or none if held.
class FreeCoordinates {
 public:
  static constexpr int held = -1;

  /// No node may be in two groups.
  FreeCoordinates(Index node_count, std::span<const HeldNodes> groups);

  Index size() const { return size_; }
  int of(int node, int axis) const { return coordinates_[3 * node + axis]; }

  /// Whether the node has three unknowns of its own. They are then consecutive.
  bool is_free(int node) const { return is_free_[node]; }

  /// Pᵀ: sums forces or masses over the nodes that follow each unknown.
  Vector reduce(const Points& by_node) const;

  /// Takes each unknown's value from a node that follows it.
  Vector sample(const Points& by_node) const;

  /// Overwrites the entries that follow an unknown, and leaves the held ones.
  void spread(const Vector& values, Points& by_node) const;

  /// The lower triangle of Pᵀ A P, for matrices that all have one pattern.
  SparseMatrix reduce(const NodeMatrix& matrix) const;

  /// Pᵀ f(P δ), with a column for each free node and then one for each free axis of a group.
  QuickChange reduce(QuickChange by_node) const;

 private:
  /// Calls `visit(row, column, value)` for each entry that lands in the lower triangle.
  template <class Visit>
  void for_each_lower_entry(const NodeMatrix& matrix, const Visit& visit) const;

  void find_slots(const NodeMatrix& pattern) const;

  std::vector<int> coordinates_;
  std::vector<bool> is_free_;
  bool is_identity_;
  int size_ = 0;

  // Made for the first matrix, since the solver for cloth needs none.
  mutable SparseMatrix pattern_;
  mutable std::vector<int> slots_;
};

}  // namespace slipstick
