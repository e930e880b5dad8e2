#include "contact/solvers/dense_system.h"

#include <slipstick/contact_problem.h>

#include <cmath>

#include "fem/linear/dense_blocks.h"

namespace slipstick {

DenseSystem::DenseSystem(const Matrix& compliance, Vector free_velocity, Frictions friction, Vector weights,
                         std::function<double(const Vector&)> error)
    : compliance_(compliance),
      free_velocity_(std::move(free_velocity)),
      friction_(std::move(friction)),
      weights_(std::move(weights)),
      error_(std::move(error)),
      masses_(friction_.size()) {
  for (Index i = 0; i < size(); ++i) masses_[i] = 1 / compliance(3 * i, 3 * i);
}

Vector DenseSystem::relative_change(const Vector& change) const {
  Vector sum = Vector::Zero(change.size());
  add_product(compliance_, change, sum);
  return sum;
}

Vector DenseSystem::relative_velocity(const Vector& velocity) const {
  return relative_change(velocity) + free_velocity_;
}

double DenseSystem::energy_of(const Vector& imbalance) const {
  return std::abs(imbalance.dot(relative_change(imbalance)));
}

double DenseSystem::residual(const PrimalDual& iterate) {
  const Vector& impulses = iterate.impulses;
  if (error_) return error_(impulses);
  const Vector trials = impulses - scale_contacts(weights_, relative_velocity(impulses));
  double sum = 0;
  for (Index i = 0; i < size(); ++i)
    sum += (impulses.segment<3>(3 * i) - friction_.project(i, trials.segment<3>(3 * i), weights_[i]))
               .squaredNorm();
  if (!trials.allFinite()) return INFINITY;
  return sum == 0 ? 0 : std::sqrt(sum / std::max(sum, impulses.squaredNorm()));
}

bool DenseSystem::factor(std::span<const Matrix3> blocks) {
  factored_.assign(blocks.begin(), blocks.end());
  rows_.clear();
  for (Index row = 0; row < 3 * size(); ++row) {
    if (!blocks[row / 3].row(row % 3).isZero(0)) rows_.push_back(row);
  }
  const Index count = std::ssize(rows_);
  // The rows of G differ by many orders of magnitude, which would mislead the pivoting.
  row_scales_.resize(count);
  Points rows(3, count);
  for (Index a = 0; a < count; ++a) {
    const Vector3 row = blocks[rows_[a] / 3].row(rows_[a] % 3);
    row_scales_[a] = 1 / (1 + row.norm() / masses_[rows_[a] / 3]);
    rows.col(a) = row_scales_[a] * row;
  }
  Matrix matrix(count, count);
  for (Index b = 0; b < count; ++b) {
    const double* column = &compliance_(0, rows_[b]);
    for (Index a = 0; a < count; ++a) matrix(a, b) = rows.col(a).dot(Vector3::Map(column + rows_[a] / 3 * 3));
    matrix(b, b) += row_scales_[b];
  }
  operations_ += DenseLu::operations(count);
  return count == 0 || lu_.factor(std::move(matrix));
}

Vector DenseSystem::precondition(const Vector& right_side) const {
  Vector solution = right_side;
  if (rows_.empty()) return solution;
  solution(rows_).setZero();
  const Vector felt = right_side - multiply_blocks(factored_, relative_change(solution));
  solution(rows_) = lu_.solve(row_scales_.cwiseProduct(felt(rows_)));
  return solution;
}

Vector DenseSystem::solve(std::span<const Matrix3> /*blocks*/, const Vector& right_side,
                          double /*tolerance*/) {
  return precondition(right_side);
}

std::optional<Vector> DenseSystem::solve_unfactored(std::span<const Matrix3> /*blocks*/,
                                                    const Vector& /*right_side*/,
                                                    double /*tolerance*/) const {
  return std::nullopt;
}

}  // namespace slipstick
