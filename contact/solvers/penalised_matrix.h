#pragma once

#include <slipstick/contact_problem.h>

#include <span>

namespace slipstick {

/// A block of G without the coupling of friction to the normal impulse, which makes it symmetric.
inline Matrix3 uncoupled(const Matrix3& block) {
  Matrix3 symmetric = block;
  symmetric.col(0) = block.row(0).transpose();
  return symmetric;
}

/// The lower triangle of A + Jᵀ G J, in a pattern with room for every contact.
class PenalisedMatrix {
 public:
  /// Takes the pattern of A's lower triangle. J must outlive it.
  PenalisedMatrix(const Eigen::SparseMatrix<double>& lower, const SparseRows& jacobian);

  /// It takes G's blocks `uncoupled`.
  Eigen::SparseMatrix<double>& assemble(const Eigen::SparseMatrix<double>& lower,
                                        std::span<const Matrix3> blocks);

 private:
  const SparseRows& jacobian_;
  Eigen::SparseMatrix<double> sum_;
  std::vector<int> own_slots_;  ///< In `sum_`: the entries of A.
  std::vector<int> slots_;      ///< In `sum_`: the lower triangle of each contact's unknowns, by columns.
};

}  // namespace slipstick
