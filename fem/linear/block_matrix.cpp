#include "fem/linear/block_matrix.h"

#include <algorithm>

namespace slipstick {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

/// A thread takes this many rows of a product at a time.
constexpr Index rows_per_range = 1024;

/// Calls `add` for the entries of the transpose of three columns.
template <class Add>
void add_columns(const Sparse& lower, int block, const Add& add) {
  for (int column = 3 * block; column < std::min<Index>(3 * block + 3, lower.cols()); ++column) {
    for (Sparse::InnerIterator entry(lower, column); entry; ++entry)
      add(entry.index() / 3, [&](Matrix3& sum) { sum(column % 3, entry.index() % 3) = entry.value(); });
  }
}

}  // namespace

BlockMatrix BlockMatrix::symmetric(const Sparse& lower) {
  const auto size = static_cast<int>((lower.cols() + 2) / 3);
  const BlockMatrix upper(size, size, [&](int row, const auto& add) { add_columns(lower, row, add); });
  const BlockMatrix mirrored = upper.transposed();
  return {size, size, [&](int row, const auto& add) {
            mirrored.for_row(row, [&](int column, const Matrix3& block) {
              add(column, [&](Matrix3& sum) {
                sum = block;
                if (column == row) sum.diagonal().setZero();
              });
            });
            upper.for_row(row, [&](int column, const Matrix3& block) {
              add(column, [&](Matrix3& sum) { sum += block; });
            });
          }};
}

Vector BlockMatrix::operator*(const Vector& values) const {
  Vector product(3 * Index{rows()});
  for_each_in_ranges(rows(), rows_per_range, [&](Index row) {
    product.segment<3>(3 * row) = row_times(static_cast<int>(row), values);
  });
  return product;
}

BlockMatrix BlockMatrix::operator*(const BlockMatrix& right) const {
  return {rows(), right.column_count_, [&](int row, const auto& add) {
            for_row(row, [&](int middle, const Matrix3& first) {
              right.for_row(middle, [&](int column, const Matrix3& second) {
                add(column, [&](Matrix3& sum) { add_product(first, second, sum); });
              });
            });
          }};
}

BlockMatrix BlockMatrix::transposed() const {
  BlockMatrix turned;
  turned.column_count_ = rows();
  turned.starts_.assign(column_count_ + 1, 0);
  for (const int column : columns_) ++turned.starts_[column + 1];
  std::partial_sum(turned.starts_.begin(), turned.starts_.end(), turned.starts_.begin());
  turned.columns_.resize(columns_.size());
  turned.blocks_.resize(blocks_.size());
  std::vector<int> ends = turned.starts_;
  for (int row = 0; row < rows(); ++row) {
    for_row(row, [&](int column, const Matrix3& block) {
      turned.columns_[ends[column]] = row;
      turned.blocks_[ends[column]++] = block.transpose();
    });
  }
  return turned;
}

Sparse BlockMatrix::lower() const {
  Sparse triangle(3 * Index{rows()}, 3 * Index{rows()});
  triangle.reserve(9 * (std::ssize(blocks_) + rows()) / 2);
  std::vector<std::pair<int, const Matrix3*>> upper;
  for (int row = 0; row < rows(); ++row) {
    upper.clear();
    for_row(row, [&](int column, const Matrix3& block) {
      if (column >= row) upper.emplace_back(column, &block);
    });
    std::ranges::sort(upper);
    for (int j = 3 * row; j < 3 * row + 3; ++j) {
      triangle.startVec(j);
      for (const auto& [column, block] : upper) {
        for (int i = std::max(j, 3 * column); i < 3 * column + 3; ++i)
          triangle.insertBack(i, j) = (*block)(j % 3, i % 3);
      }
    }
  }
  triangle.finalize();
  return triangle;
}

}  // namespace slipstick
