#pragma once

#include <optional>
#include <variant>

#include "fem/linear/elimination.h"

namespace slipstick {

/// The three columns of L⁻¹ for one block of unknowns. They are nonzero only from its front up to the root.
struct InverseColumns {
  int front = Elimination::none;
  Vector values;  ///< As `triple_products` takes them.
};

/// The sparse factorisation A = L Lᵀ by the multifrontal method (Duff and Reid 1983), on the ordering and the
/// supernodes of CHOLMOD (Chen, Davis, Hager and Rajamanickam 2008). The symbolic analysis is reused while
/// the pattern stays the same. Results have the same bits for any number of threads. Only one call may run at
/// a time.
class Cholesky {
 public:
  /// Each `block` consecutive unknowns are ordered together, as suits those of a node.
  explicit Cholesky(int block = 3) : block_(block) {}

  /// Takes the lower triangle. False if the matrix is not positive definite or not finite.
  bool factor(const Eigen::SparseMatrix<double>& lower) { return factor(lower, false); }

  /// The same, for a caller that needs only an approximate inverse. A large factor is then rounded to single
  /// precision, which halves its memory and the time to read it. The relative error of a solution is about
  /// 10⁻⁷ √(diagonal / `mass`), and the factor is not rounded where that would be large.
  bool factor_roughly(const Eigen::SparseMatrix<double>& lower, const Vector& mass);

  Vector solve(const Vector& right_side) const;

  /// For blocks of three. Each block's have the same bits whichever others are asked for.
  std::vector<InverseColumns> inverse_columns(std::span<const int> blocks) const;

  /// The block of A⁻¹ in the rows of the first and the columns of the second. Several threads may call it.
  Matrix3 inverse_block(const InverseColumns& rows, const InverseColumns& columns) const;

  /// What a factorisation and a solve cost, in operations of dense algebra. They are the same in every run.
  double factor_cost() const { return plan_->operations; }
  double solve_cost() const;

 private:
  using Front = Elimination::Front;

  bool factor(const Eigen::SparseMatrix<double>& lower, bool may_round);
  bool factor_front(int number, const double* entries, std::vector<Matrix>& rests);
  void solve_forwards(const Vector& right_side) const;
  void solve_together(std::span<const int> blocks, std::span<InverseColumns* const> columns) const;
  bool has_long_solves() const;
  void forward(const Front& front, std::size_t sides, double* x) const;

  int block_;
  std::vector<int> pattern_;  ///< Column starts, and then rows.
  std::optional<Elimination> plan_;
  std::variant<Eigen::VectorXd, Eigen::VectorXf> panels_;
  mutable Vector rows_;  ///< A solve's numbers for the rows of all fronts.
};

/// Where stiffness dwarfs mass, round-off can spoil a matrix that is positive in theory. This raises its
/// diagonal by ever larger parts until `factor(lower)` returns true. False if doubling it does not help,
/// which shows an entry that is not finite.
template <class Factor>
bool factor_with_least_shift(Eigen::SparseMatrix<double>& lower, const Factor& factor) {
  constexpr double least_shift = 1e-14;
  for (double shift = least_shift; !factor(lower); shift *= 100) {
    if (shift > 2) return false;
    lower.diagonal() *= 1 + shift;
  }
  return true;
}

}  // namespace slipstick
