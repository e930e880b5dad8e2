#include "src/step/reused_factorisation.h"

#include <algorithm>
#include <cmath>

#include "fem/linear/block_matrix.h"
#include "fem/linear/factorisation_clock.h"
#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

/// A matrix by 3 × 3 blocks, padded with zeros.
struct BlockRows {
  struct Term {
    int column;  ///< In `columns`.
    Matrix3 block;
  };

  explicit BlockRows(const SparseRows& matrix) : rows((matrix.rows() + 2) / 3), columns_so_far(rows.size()) {
    std::vector<int> place((matrix.cols() + 2) / 3, -1);
    for (Index row = 0; row < matrix.rows(); ++row) {
      std::vector<Term>& terms = rows[row / 3];
      for (SparseRows::InnerIterator entry(matrix, row); entry; ++entry) {
        int& column = place[entry.index() / 3];
        if (column < 0) {
          column = static_cast<int>(columns.size());
          columns.push_back(entry.index() / 3);
        }
        auto term = std::ranges::find(terms, column, &Term::column);
        if (term == terms.end()) term = terms.insert(term, {column, Matrix3::Zero()});
        term->block(row % 3, entry.index() % 3) = entry.value();
      }
      columns_so_far[row / 3] = static_cast<int>(columns.size());
    }
  }

  std::vector<std::vector<Term>> rows;
  std::vector<int> columns;         ///< Those in use, in the order in which the rows first use them.
  std::vector<int> columns_so_far;  ///< By row.
};

}  // namespace

bool ReusedFactorisation::factor(Eigen::SparseMatrix<double> lower, const Vector& mass) {
  matrix_.swap(lower);
  forget_columns();
  return cholesky_.factor_roughly(matrix_, mass);
}

void ReusedFactorisation::forget_columns() {
  slot_of_block_.assign((matrix_.rows() + 2) / 3, -1);
  columns_.clear();
  inverse_.clear();
}

/// Also computes what is missing of the inverse among them.
std::vector<int> ReusedFactorisation::slots_of(const std::vector<int>& blocks) {
  // A rolling body would otherwise collect its whole surface.
  if (columns_.size() > 300 + 2 * blocks.size()) forget_columns();
  std::vector<int> slots;
  std::vector<int> missing;
  for (const int block : blocks) {
    if (slot_of_block_[block] < 0) {
      slot_of_block_[block] = static_cast<int>(inverse_.size());
      inverse_.emplace_back(inverse_.size() + 1, Matrix3::Constant(NAN));
      missing.push_back(block);
    }
    slots.push_back(slot_of_block_[block]);
  }
  std::ranges::move(cholesky_.inverse_columns(missing), std::back_inserter(columns_));

  // A few rows at a time stay in the cache while the others pass.
  constexpr std::size_t group = 4;
  std::vector<int> ascending = slots;
  std::ranges::sort(ascending);
  for_each_index((ascending.size() + group - 1) / group, 4, [&](std::size_t g) {
    const std::size_t end = std::min(group * (g + 1), ascending.size());
    for (std::size_t j = 0; j < end; ++j) {
      for (std::size_t i = std::max(group * g, j); i < end; ++i) {
        Matrix3& block = inverse_[ascending[i]][ascending[j]];
        if (std::isnan(block(0)))
          block = cholesky_.inverse_block(columns_[ascending[i]], columns_[ascending[j]]);
      }
    }
  });
  return slots;
}

Matrix ReusedFactorisation::compliance(const SparseRows& jacobian, const std::function<Matrix3(int)>& warp) {
  const FactorisationClock clock;
  BlockRows turned(jacobian);
  for (auto& terms : turned.rows) {
    for (auto& [column, block] : terms) block *= warp(turned.columns[column]);
  }
  const std::vector<int> slots = slots_of(turned.columns);
  const auto inverse = [&](int row, int column) -> Matrix3 {
    const auto [i, j] = std::pair(slots[row], slots[column]);
    return i >= j ? inverse_[i][j] : inverse_[j][i].transpose();
  };
  const Index count = std::ssize(turned.rows);
  Matrix product(3 * count, 3 * count);
  for_each_index(count, 16, [&](Index b) {
    // Row b of J R A₀⁻¹, as far as the rows up to b need it.
    std::vector<Matrix3> half(turned.columns_so_far[b], Matrix3::Zero());
    for (const auto& [i, left] : turned.rows[b]) {
      for (int j = 0; j < turned.columns_so_far[b]; ++j) add_product(left, inverse(i, j), half[j]);
    }
    for (Index a = 0; a <= b; ++a) {
      Matrix3 sum = Matrix3::Zero();
      for (const auto& [j, right] : turned.rows[a]) add_product(half[j], right.transpose(), sum);
      product.block<3, 3>(3 * a, 3 * b) = sum.transpose();
      product.block<3, 3>(3 * b, 3 * a) = sum;
    }
  });
  product.conservativeResize(jacobian.rows(), jacobian.rows());
  return product;
}

}  // namespace slipstick
