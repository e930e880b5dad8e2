#pragma once

#include "fem/linear/aggregates.h"
#include "fem/linear/block_matrix.h"
#include "fem/linear/cholesky.h"
#include "geometry/simd/colouring.h"

namespace slipstick {

/// An approximate inverse of A + Jᵀ G J, where A is the bodies' assembled matrix, by smoothed aggregation on
/// two levels (Vaněk, Mandel and Brezina 1996). Its work and memory grow about as A does.
///
/// The coarse level has the rigid motions of the aggregates. It also keeps each node that J touches, and each
/// unknown that is not a free node's. Gauss–Seidel smooths the rest. So G enters the coarse matrix alone, and
/// may be as stiff as in a factorisation of the whole. The caller adds it, and factors the sum.
class TwoGrid {
 public:
  using Rows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

  /// The aggregates must outlive it.
  TwoGrid(const Aggregates& aggregates, const Rows& jacobian);

  /// Takes A's lower triangle, always with the same pattern. The first unknowns are those of the free nodes
  /// at `places`. False if the diagonal block of a smoothed node is not positive definite.
  bool set_bodies(const Eigen::SparseMatrix<double>& lower, const Points& places);

  /// The lower triangle of A on the coarse level, and J there.
  const Eigen::SparseMatrix<double>& coarse_matrix() const { return coarse_matrix_; }
  const Rows& coarse_jacobian() const { return coarse_jacobian_; }

  /// One cycle, with the factor of the coarse sum. It is symmetric and positive if that sum and A are.
  Vector solve(const Vector& right_side, const Cholesky& coarse) const;

  /// A times a vector.
  Vector product(const Vector& values) const;

 private:
  bool split(const BlockMatrix& matrix);
  void order_sweeps(const BlockMatrix& matrix);
  BlockMatrix rigid_motions(const Points& places) const;
  BlockMatrix smoothed(const BlockMatrix& motions, const BlockMatrix& matrix) const;
  void regularise_coarse_matrix();
  Vector padded(const Vector& values) const;

  const Aggregates& aggregates_;
  Index size_;

  // A node here is any three consecutive unknowns.
  std::vector<int> nodes_;  ///< Those that are smoothed, aggregate by aggregate, and then the kept ones.
  int smoothed_count_ = 0;
  std::vector<int> coarse_node_;  ///< By node: its own, or its aggregate's translation. The turn is next.
  int first_kept_ = 0;            ///< Of the coarse nodes.
  int coarse_count_ = 0;
  Rows coarse_jacobian_;

  Colouring colouring_;     ///< Of the smoothed nodes.
  std::vector<int> turns_;  ///< By node: when a sweep reaches it. The kept ones count as before all others.

  // A is L + D + Lᵀ, where a row of L has the neighbours whose turn comes earlier. So each sweep reads half
  // of A, in the order of memory. These have a row for each of `nodes_`.
  BlockMatrix earlier_;
  std::vector<Matrix3> diagonal_;
  std::vector<Matrix3> inverse_diagonal_;

  BlockMatrix prolongation_;
  BlockMatrix restriction_;
  Eigen::SparseMatrix<double> coarse_matrix_;
};

}  // namespace slipstick
