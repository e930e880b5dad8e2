#include "contact/solvers/sparse_system.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "contact/problem/jacobian_rows.h"

namespace slipstick {
namespace {

/// The share of the positive tangent changes by this factor, and drops to zero below the second value. The
/// smaller the share, the faster Newton's method converges (Longva et al. 2023).
constexpr double share_factor = 4;
constexpr double least_positive_share = 0.05;

/// A fresh factorisation leaves GMRES about five products. Many more show a matrix that is nearly singular.
constexpr int most_products = 30;

/// Assembly and the copies of a factorisation cost this many products, however small the matrix is.
constexpr int least_factor_products = 8;

/// A factorisation still preconditions well for a block that has changed by less than this factor.
constexpr double block_change = 2;

/// The rows that a contact adds to one column of the lower triangle, and where their slots go.
struct ContactColumn {
  std::span<const int> rows;
  std::size_t first_slot;
};

struct ContactColumns {
  std::vector<ContactColumn> columns;  ///< Sorted by unknown.
  std::vector<int> starts;             ///< Where each unknown's begin.
  std::size_t slot_count = 0;
};

ContactColumns contact_columns(const SparseRows& jacobian) {
  const Index contacts = jacobian.rows() / 3;
  ContactColumns all{.starts = std::vector(jacobian.cols() + 1, 0)};
  for (Index i = 0; i < contacts; ++i) {
    for (const int unknown : JacobianRows(jacobian, i).unknowns) ++all.starts[unknown];
  }
  std::partial_sum(all.starts.begin(), all.starts.end(), all.starts.begin());
  all.columns.resize(all.starts.back());
  for (Index i = 0; i < contacts; ++i) {
    for (std::span<const int> rows = JacobianRows(jacobian, i).unknowns; !rows.empty();
         rows = rows.subspan(1)) {
      all.columns[--all.starts[rows.front()]] = {rows, all.slot_count};
      all.slot_count += rows.size();
    }
  }
  return all;
}

}  // namespace

SparseSystem::SparseSystem(VelocityProblem& problem, const Vector& velocity, Cholesky& factor)
    : problem_(problem), jacobian_(problem.contacts().jacobian), factor_(factor) {
  linearise(velocity);
  find_pattern();
  compliances_ = Vector(lower_.diagonal()).cwiseAbs().cwiseInverse();
  const Vector compliance = jacobian_.cwiseAbs2() * compliances_;
  held_masses_ = compliance.reshaped(3, compliance.size() / 3).row(0).cwiseInverse();
}

Vector SparseSystem::relative_velocity(const Vector& velocity) const {
  return problem_.contacts().relative_velocity(velocity);
}

Vector SparseSystem::relative_change(const Vector& change) const { return jacobian_ * change; }

Vector SparseSystem::spread(const Vector& impulses) const { return jacobian_.transpose() * impulses; }

Vector SparseSystem::momentum(const Vector& change) const {
  return lower_.selfadjointView<Eigen::Lower>() * change;
}

double SparseSystem::energy_of(const Vector& imbalance) const {
  return imbalance.cwiseAbs2().dot(compliances_);
}

double SparseSystem::residual(const PrimalDual& iterate) {
  return problem_.residual(iterate.velocity, iterate.impulses);
}

void SparseSystem::find_pattern() {
  const auto [columns, starts, slot_count] = contact_columns(jacobian_);
  slots_.resize(slot_count);
  own_slots_.reserve(lower_.nonZeros());
  sum_.resize(lower_.rows(), lower_.cols());
  sum_.reserve(lower_.nonZeros());
  std::vector<int> slot_of_row(lower_.rows(), -1);
  std::vector<int> rows;
  for (int column = 0, filled = 0; column < lower_.cols(); ++column) {
    const std::span own(lower_.innerIndexPtr() + lower_.outerIndexPtr()[column],
                        lower_.innerIndexPtr() + lower_.outerIndexPtr()[column + 1]);
    const std::span added(columns.data() + starts[column], columns.data() + starts[column + 1]);
    rows.assign(own.begin(), own.end());
    for (const int row : own) slot_of_row[row] = filled;
    for (const ContactColumn& contact : added) {
      for (const int row : contact.rows) {
        if (std::exchange(slot_of_row[row], filled) != filled) rows.push_back(row);
      }
    }
    if (rows.size() > own.size()) std::ranges::sort(rows);
    sum_.startVec(column);
    for (const int row : rows) {
      sum_.insertBack(row, column) = 0;
      slot_of_row[row] = filled++;
    }
    for (const int row : own) own_slots_.push_back(slot_of_row[row]);
    for (const ContactColumn& contact : added)
      std::ranges::transform(contact.rows, &slots_[contact.first_slot],
                             [&](int row) { return slot_of_row[row]; });
  }
  sum_.finalize();
}

void SparseSystem::linearise(const Vector& velocity) {
  if (linearised_at_.size() > 0 && (is_linear() || velocity == linearised_at_)) return;
  linearised_at_ = velocity;
  Eigen::SparseMatrix<double> tangent = problem_.tangent(velocity);
  lower_.swap(tangent);
  exact_values_ = lower_.coeffs();
  positive_values_.resize(0);
  if (!std::exchange(keeps_share_, false))
    positive_share_ =
        positive_share_ > share_factor * least_positive_share ? positive_share_ / share_factor : 0;
  blend();
}

void SparseSystem::blend() {
  if (positive_share_ == 0) return;
  if (positive_values_.size() == 0) positive_values_ = problem_.positive_tangent(linearised_at_).coeffs();
  lower_.coeffs() = (1 - positive_share_) * exact_values_ + positive_share_ * positive_values_;
}

bool SparseSystem::factor(std::span<const Matrix3> blocks) {
  factored_.assign(blocks.begin(), blocks.end());
  const auto succeeds = [&](const Eigen::SparseMatrix<double>& lower) {
    ++factorisations_;
    return factor_.factor(lower);
  };
  for (assemble(blocks); positive_share_ < 1; assemble(blocks)) {
    if (succeeds(sum_)) return true;
    positive_share_ = positive_share_ == 0 ? 1 / share_factor : share_factor * positive_share_;
    keeps_share_ = true;
    blend();
  }
  return factor_with_least_shift(sum_, succeeds);
}

void SparseSystem::assemble(std::span<const Matrix3> blocks) {
  sum_.coeffs().setZero();
  double* const values = sum_.valuePtr();
  for (std::size_t k = 0; k < own_slots_.size(); ++k) values[own_slots_[k]] = lower_.valuePtr()[k];
  const int* slot = slots_.data();
  for (Index i = 0; i < std::ssize(blocks); ++i) {
    const Index width = std::ssize(JacobianRows(jacobian_, i).unknowns);
    if (blocks[i].isZero(0)) {
      slot += width * (width + 1) / 2;
      continue;
    }
    Matrix3 symmetric = blocks[i];
    symmetric.col(0) = symmetric.row(0).transpose().eval();
    const double* rows = jacobian_.valuePtr() + jacobian_.outerIndexPtr()[3 * i];
    for (Index b = 0; b < width; ++b) {
      const Vector3 pushed = symmetric * Vector3(rows[b], rows[width + b], rows[2 * width + b]);
      for (Index a = b; a < width; ++a)
        values[*slot++] +=
            rows[a] * pushed[0] + rows[width + a] * pushed[1] + rows[2 * width + a] * pushed[2];
    }
  }
}

KrylovSolution SparseSystem::iterate(std::span<const Matrix3> blocks, const Vector& right_side,
                                     double tolerance, int max_products) const {
  const auto product = [&](const Vector& change) -> Vector {
    return momentum(change) + spread(multiply_blocks(blocks, relative_change(change)));
  };
  return gmres(
      product, [&](const Vector& impulse) { return precondition(impulse); }, right_side, tolerance,
      max_products);
}

Vector SparseSystem::solve(std::span<const Matrix3> blocks, const Vector& right_side,
                           double tolerance) const {
  return iterate(blocks, right_side, tolerance, most_products).values;
}

std::optional<Vector> SparseSystem::solve_unfactored(std::span<const Matrix3> blocks,
                                                     const Vector& right_side, double tolerance) const {
  if (factorisations_ == 0) return std::nullopt;
  const int affordable =
      std::min(most_products,
               least_factor_products + static_cast<int>(factor_.factor_cost() / (2 * factor_.solve_cost())));
  // Each direction in which a block has changed much costs GMRES about one more product.
  int changed = 0;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const auto differ = [](double a, double b) { return a > block_change * b || b > block_change * a; };
    changed += differ(blocks[i](0, 0), factored_[i](0, 0)) ? 1 : 0;
    changed += differ(blocks[i].diagonal().tail<2>().sum(), factored_[i].diagonal().tail<2>().sum()) ? 2 : 0;
  }
  if (2 * changed > affordable) return std::nullopt;
  KrylovSolution found = iterate(blocks, right_side, tolerance, affordable);
  return found.converged ? std::optional(std::move(found.values)) : std::nullopt;
}

}  // namespace slipstick
