#pragma once

#include <slipstick/contact_problem.h>

#include "fem/linear/cholesky.h"
#include "src/dynamics/state.h"

namespace slipstick {

/// A factored tangent A₀, with the entries of its inverse that contacts have asked for.
class KeptFactor {
 public:
  /// False if the matrix is not positive definite.
  bool factor(Eigen::SparseMatrix<double> lower);

  const Cholesky& cholesky() const { return cholesky_; }
  const Eigen::SparseMatrix<double>& matrix() const { return matrix_; }

  /// J A₀⁻¹ Jᵀ. Each entry of the inverse has the same bits whatever was asked for before.
  Matrix compliance(const SparseRows& jacobian);

  std::shared_ptr<const Linearisation> at;
  std::vector<Matrix3> orientations;  ///< Each body's best-fit rotation there.

 private:
  void forget_columns();
  Matrix inverse_among(const std::vector<int>& unknowns);

  Eigen::SparseMatrix<double> matrix_;
  Cholesky cholesky_;
  std::vector<int> slot_of_unknown_;
  std::vector<InverseColumn> columns_;
  std::vector<std::vector<double>> inverse_;  ///< A lower triangle, by slot. NaN until it is needed.
};

}  // namespace slipstick
