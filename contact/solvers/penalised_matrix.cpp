#include "contact/solvers/penalised_matrix.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "contact/problem/jacobian_rows.h"

namespace slipstick {
namespace {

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

PenalisedMatrix::PenalisedMatrix(const Eigen::SparseMatrix<double>& lower, const SparseRows& jacobian)
    : jacobian_(jacobian) {
  const auto [columns, starts, slot_count] = contact_columns(jacobian_);
  slots_.resize(slot_count);
  own_slots_.reserve(lower.nonZeros());
  sum_.resize(lower.rows(), lower.cols());
  sum_.reserve(lower.nonZeros());
  std::vector<int> slot_of_row(lower.rows(), -1);
  std::vector<int> rows;
  for (int column = 0, filled = 0; column < lower.cols(); ++column) {
    const std::span own(lower.innerIndexPtr() + lower.outerIndexPtr()[column],
                        lower.innerIndexPtr() + lower.outerIndexPtr()[column + 1]);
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

Eigen::SparseMatrix<double>& PenalisedMatrix::assemble(const Eigen::SparseMatrix<double>& lower,
                                                       std::span<const Matrix3> blocks) {
  sum_.coeffs().setZero();
  double* const values = sum_.valuePtr();
  for (std::size_t k = 0; k < own_slots_.size(); ++k) values[own_slots_[k]] = lower.valuePtr()[k];
  const int* slot = slots_.data();
  for (Index i = 0; i < std::ssize(blocks); ++i) {
    const Index width = std::ssize(JacobianRows(jacobian_, i).unknowns);
    if (blocks[i].isZero(0)) {
      slot += width * (width + 1) / 2;
      continue;
    }
    const Matrix3 symmetric = uncoupled(blocks[i]);
    const double* rows = jacobian_.valuePtr() + jacobian_.outerIndexPtr()[3 * i];
    for (Index b = 0; b < width; ++b) {
      const Vector3 pushed = symmetric * Vector3(rows[b], rows[width + b], rows[2 * width + b]);
      for (Index a = b; a < width; ++a)
        values[*slot++] +=
            rows[a] * pushed[0] + rows[width + a] * pushed[1] + rows[2 * width + a] * pushed[2];
    }
  }
  return sum_;
}

}  // namespace slipstick
