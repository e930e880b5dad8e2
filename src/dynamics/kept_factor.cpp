#include "src/dynamics/kept_factor.h"

#include <algorithm>
#include <cmath>

namespace slipstick {

bool KeptFactor::factor(Eigen::SparseMatrix<double> lower) {
  matrix_.swap(lower);
  forget_columns();
  return cholesky_.factor(matrix_);
}

void KeptFactor::forget_columns() {
  slot_of_unknown_.assign(matrix_.rows(), -1);
  columns_.clear();
  inverse_.clear();
}

Matrix KeptFactor::inverse_among(const std::vector<int>& unknowns) {
  // A rolling body would otherwise collect its whole surface.
  if (columns_.size() > 1000 + 2 * unknowns.size()) forget_columns();
  std::vector<int> slots;
  for (const int unknown : unknowns) {
    if (slot_of_unknown_[unknown] < 0) {
      slot_of_unknown_[unknown] = static_cast<int>(columns_.size());
      columns_.push_back(cholesky_.inverse_column(unknown));
      inverse_.emplace_back(columns_.size(), NAN);
    }
    slots.push_back(slot_of_unknown_[unknown]);
  }
  const Index count = std::ssize(slots);
  Matrix block(count, count);
  for (Index j = 0; j < count; ++j) {
    for (Index i = 0; i <= j; ++i) {
      const auto [low, high] = std::minmax(slots[i], slots[j]);
      double& entry = inverse_[high][low];
      if (std::isnan(entry)) entry = dot(columns_[low], columns_[high]);
      block(i, j) = block(j, i) = entry;
    }
  }
  return block;
}

Matrix KeptFactor::compliance(const SparseRows& jacobian) {
  const std::span columns(jacobian.innerIndexPtr(), jacobian.nonZeros());
  std::vector<int> unknowns(columns.begin(), columns.end());
  std::ranges::sort(unknowns);
  unknowns.erase(std::unique(unknowns.begin(), unknowns.end()), unknowns.end());
  std::vector<Index> places;
  for (const int column : columns)
    places.push_back(std::ranges::lower_bound(unknowns, column) - unknowns.begin());

  // Multiplies by Jᵀ from the right, a whole column at a time.
  const auto times_transpose = [&](const Matrix& dense) {
    Matrix product = Matrix::Zero(dense.rows(), jacobian.rows());
    for (Index row = 0; row < jacobian.rows(); ++row) {
      for (int k = jacobian.outerIndexPtr()[row]; k < jacobian.outerIndexPtr()[row + 1]; ++k) {
        product.col(row) += jacobian.valuePtr()[k] * dense.col(places[k]);
      }
    }
    return product;
  };
  return times_transpose(times_transpose(inverse_among(unknowns)).transpose());
}

}  // namespace slipstick
