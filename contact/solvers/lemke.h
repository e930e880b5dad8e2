#pragma once

#include <slipstick/types.h>

#include <optional>
#include <vector>

#include "fem/linear/dense_lu.h"

namespace slipstick {

/// Lemke's pivoting for the linear complementarity problem 0 ≤ z ⟂ M z + q ≥ 0. Ties go by the lexicographic
/// rule, so degenerate problems do not cycle. M's entries should be of order 1.
class Lemke {
 public:
  explicit Lemke(Matrix matrix) : matrix_(std::move(matrix)) {}

  /// It first tries the basis of its last answer. Returns nothing if the path ends on a ray, which for
  /// contact means that the problem has no solution, or if round-off has spoilt it.
  std::optional<Vector> solve(const Vector& offset);

  /// In the latest solve.
  int pivots() const { return pivots_; }

 private:
  std::optional<Vector> follow_path(const Vector& offset, const Vector& cover);
  std::optional<Vector> solve_in_basis(const Vector& offset) const;
  bool is_solution(const Vector& z, const Vector& offset) const;

  Matrix matrix_;
  std::vector<Index> basis_;  ///< The entries of z that may be positive.
  DenseLu lu_;
  int pivots_ = 0;
};

}  // namespace slipstick
