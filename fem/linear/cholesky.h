#pragma once

#include <slipstick/types.h>

#include <Eigen/SparseCore>
#include <memory>
#include <vector>

#include "fem/linear/triangular_kernels.h"

namespace slipstick {

/// A column of L⁻¹. It is nonzero only along one path of the elimination tree.
struct InverseColumn {
  struct Run {
    int begin;
    int end;
  };
  std::vector<Run> runs;
  std::vector<double> values;
};

/// For the columns of unknowns i and j, this is entry (i, j) of A⁻¹.
double dot(const InverseColumn& a, const InverseColumn& b);

/// A = L Lᵀ by CHOLMOD's supernodal method. The ordering is kept while the pattern stays the same.
class Cholesky {
 public:
  Cholesky();
  ~Cholesky();
  Cholesky(const Cholesky&) = delete;
  Cholesky& operator=(const Cholesky&) = delete;

  /// Takes the lower triangle. False if the matrix is not positive definite or not finite.
  bool factor(const Eigen::SparseMatrix<double>& lower);

  Vector solve(const Vector& right_side) const;
  InverseColumn inverse_column(Index unknown) const;

  /// The cost of one factorisation in solves, estimated from operation counts and so the same in every run.
  double cost_in_solves() const { return cost_in_solves_; }

 private:
  struct Cholmod;
  void read_structure();

  std::unique_ptr<Cholmod> cholmod_;
  std::vector<int> pattern_;  ///< Column starts, and then rows.
  std::vector<Supernode> supernodes_;
  std::vector<int> position_;      ///< Of each unknown in the elimination order.
  std::vector<int> supernode_at_;  ///< For each position.
  double cost_in_solves_ = 1;
};

}  // namespace slipstick
