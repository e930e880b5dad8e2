#pragma once

#include <Eigen/SparseCore>

#include "fem/assembly/hold.h"
#include "fem/assembly/node_matrix.h"
#include "fem/assembly/quads.h"

namespace slipstick {

using SparseMatrix = Eigen::SparseMatrix<double>;

struct HeldNodes {
  std::span<const int> nodes;
  std::array<Hold, 3> axes;
};

/// The map P from the unknowns of a step to nodes. Each axis of a node follows one unknown, or none if held.
class FreeCoordinates {
 public:
  static constexpr int held = -1;

  /// Groups may share a node, but not an axis of it that one of them ties. The last `further` unknowns are
  /// left to the caller: no node follows them here.
  FreeCoordinates(Index node_count, std::span<const HeldNodes> groups, int further = 0);

  Index size() const { return size_; }
  int of(int node, int axis) const { return coordinates_[3 * node + axis]; }

  /// Whether the node has three unknowns of its own. They are then consecutive.
  bool is_free(int node) const { return is_free_[node]; }

  /// Whether this axis of the node has an unknown that no other node follows.
  bool is_loose(int node, int axis) const { return of(node, axis) != held && of(node, axis) < first_tied_; }
  bool has_loose_axis(int node) const { return is_loose(node, 0) || is_loose(node, 1) || is_loose(node, 2); }

  /// Pᵀ: sums forces or masses over the nodes that follow each unknown.
  Vector reduce(const Points& by_node) const;

  /// Takes each unknown's value from a node that follows it.
  Vector sample(const Points& by_node) const;

  /// Overwrites the entries that follow an unknown, and leaves the held ones.
  void spread(const Vector& values, Points& by_node) const;

  /// The lower triangle of Pᵀ A P, for matrices that all have one pattern.
  SparseMatrix reduce(const NodeMatrix& matrix) const;

  /// Pᵀ f(P δ), with a column for each free node and then one for each other unknown.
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
  int first_tied_ = 0;  ///< The unknowns of free nodes come first, then other loose ones, and then these.

  // Made for the first matrix, since the solver for cloth needs none.
  mutable SparseMatrix pattern_;
  mutable std::vector<int> slots_;
};

}  // namespace slipstick
