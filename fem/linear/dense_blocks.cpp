#include "fem/linear/dense_blocks.h"

#include <algorithm>

#include "fem/linear/serial_blas.h"
#include "geometry/simd/parallel.h"

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names
extern "C" {
void dgemm_(const char* a_transposed, const char* b_transposed, const int* rows, const int* columns,
            const int* depth, const double* alpha, const double* a, const int* a_stride, const double* b,
            const int* b_stride, const double* beta, double* c, const int* c_stride);
void dgemv_(const char* transposed, const int* rows, const int* columns, const double* alpha, const double* a,
            const int* stride, const double* x, const int* x_increment, const double* beta, double* y,
            const int* y_increment);
void dsyrk_(const char* triangle, const char* transposed, const int* size, const int* depth,
            const double* alpha, const double* a, const int* a_stride, const double* beta, double* c,
            const int* c_stride);
void dtrsm_(const char* side, const char* triangle, const char* transposed, const char* unit, const int* rows,
            const int* columns, const double* alpha, const double* a, const int* a_stride, double* b,
            const int* b_stride);
void dpotrf_(const char* triangle, const int* size, double* a, const int* stride, int* info);
void dgetrf_(const int* rows, const int* columns, double* a, const int* stride, int* pivots, int* info);
void dlaswp_(const int* columns, double* a, const int* stride, const int* first, const int* last,
             const int* pivots, const int* increment);
void dgetrs_(const char* transposed, const int* size, const int* right_sides, const double* a,
             const int* stride, const int* pivots, double* b, const int* b_stride, int* info);
}
// NOLINTEND(readability-identifier-naming)

namespace slipstick {
namespace {

constexpr Index block_size = 160;
constexpr double plus_one = 1;
constexpr double minus_one = -1;

/// A matrix as Fortran takes it.
struct Dense {
  explicit Dense(MatrixView view)
      : data(view.data()),
        rows(static_cast<int>(view.rows())),
        columns(static_cast<int>(view.cols())),
        stride(static_cast<int>(view.outerStride())) {}

  double* data;
  int rows;
  int columns;
  int stride;
};

/// Calls `work(first, count)` for the blocks from `begin` to `end`.
template <class Work>
void for_each_block(Index begin, Index end, const Work& work) {
  for_each_nested((end - begin + block_size - 1) / block_size, [&](std::size_t k) {
    const SerialBlas serial;
    const Index first = begin + block_size * static_cast<Index>(k);
    work(first, std::min(block_size, end - first));
  });
}

/// c ← `kept` c − a b, with b transposed if `form` is "T".
void subtract_product(const Dense& a, const char* form, const Dense& b, double kept, const Dense& c) {
  if (c.rows == 0) return;
  dgemm_("N", form, &c.rows, &c.columns, &a.columns, &minus_one, a.data, &a.stride, b.data, &b.stride, &kept,
         c.data, &c.stride);
}

/// The same with a aᵀ, for some columns from their diagonal down.
void subtract_square(MatrixView a, double kept, MatrixView c) {
  const Dense top(a.topRows(c.cols()));
  const Dense corner(c.topRows(c.cols()));
  dsyrk_("L", "N", &top.rows, &top.columns, &minus_one, top.data, &top.stride, &kept, corner.data,
         &corner.stride);
  subtract_product(Dense(a.bottomRows(c.rows() - c.cols())), "T", top, kept,
                   Dense(c.bottomRows(c.rows() - c.cols())));
}

/// b ← b L⁻ᵀ. By halves, since OpenBLAS multiplies three times as fast as it solves.
void divide_by_transpose(MatrixView lower, MatrixView b) {
  if (lower.rows() <= 24) {
    const Dense l(lower);
    const Dense x(b);
    return dtrsm_("R", "L", "T", "N", &x.rows, &x.columns, &plus_one, l.data, &l.stride, x.data, &x.stride);
  }
  const Index half = lower.rows() / 8 * 4;
  const Index rest = lower.rows() - half;
  divide_by_transpose(lower.topLeftCorner(half, half), b.leftCols(half));
  subtract_product(Dense(b.leftCols(half)), "T", Dense(lower.bottomLeftCorner(rest, half)), 1,
                   Dense(b.rightCols(rest)));
  divide_by_transpose(lower.bottomRightCorner(rest, rest), b.rightCols(rest));
}

}  // namespace

bool eliminate_columns(MatrixView columns, MatrixView rest) {
  const SerialBlas serial;
  const Index height = columns.rows();
  for (Index first = 0; first < columns.cols(); first += block_size) {
    const Index width = std::min(block_size, columns.cols() - first);
    MatrixView strip = columns.middleCols(first, width);
    const Dense corner(strip.middleRows(first, width));
    int info = 0;
    dpotrf_("L", &corner.rows, corner.data, &corner.stride, &info);
    if (info != 0) return false;
    for_each_block(first + width, height, [&](Index row, Index count) {
      divide_by_transpose(strip.middleRows(first, width), strip.middleRows(row, count));
    });
    for_each_block(first + width, columns.cols(), [&](Index column, Index count) {
      subtract_square(strip.bottomRows(height - column), 1,
                      columns.block(column, column, height - column, count));
    });
  }
  for_each_block(0, rest.cols(), [&](Index column, Index count) {
    subtract_square(columns.bottomRows(rest.rows() - column), 0,
                    rest.block(column, column, rest.rows() - column, count));
  });
  return true;
}

void add_product(const Eigen::Ref<const Matrix>& matrix, const Eigen::Ref<const Vector>& vector,
                 Vector& sum) {
  if (matrix.size() == 0) return;
  const SerialBlas serial;
  const auto rows = static_cast<int>(matrix.rows());
  const auto columns = static_cast<int>(matrix.cols());
  const auto stride = static_cast<int>(matrix.outerStride());
  const int one = 1;
  dgemv_("N", &rows, &columns, &plus_one, matrix.data(), &stride, vector.data(), &one, &plus_one, sum.data(),
         &one);
}

bool factor_with_pivots(MatrixView matrix, std::span<int> pivots) {
  const SerialBlas serial;
  const Index size = matrix.rows();
  const int one = 1;
  for (Index first = 0, width = 0; first < size; first += width) {
    // A small rest is not worth dividing.
    width = size - first <= 2 * block_size ? size - first : block_size;
    const Index below = size - first - width;
    const Dense strip(matrix.block(first, first, size - first, width));
    int info = 0;
    dgetrf_(&strip.rows, &strip.columns, strip.data, &strip.stride, &pivots[first], &info);
    if (info != 0) return false;
    const auto swap_rows = [&](Index column, Index count) {
      const Dense part(matrix.block(first, column, size - first, count));
      dlaswp_(&part.columns, part.data, &part.stride, &one, &strip.columns, &pivots[first], &one);
    };
    for_each_block(0, first, swap_rows);
    for_each_block(first + width, size, [&](Index column, Index count) {
      swap_rows(column, count);
      const Dense top(matrix.block(first, column, width, count));
      dtrsm_("L", "L", "N", "U", &top.rows, &top.columns, &plus_one, strip.data, &strip.stride, top.data,
             &top.stride);
      subtract_product(Dense(matrix.block(first + width, first, below, width)), "N", top, 1,
                       Dense(matrix.block(first + width, column, below, count)));
    });
    for (int& pivot : pivots.subspan(first, width)) pivot += static_cast<int>(first);
  }
  return true;
}

void solve_with_pivots(const Matrix& factors, std::span<const int> pivots, Vector& right_side) {
  const auto size = static_cast<int>(factors.rows());
  if (size == 0) return;
  const SerialBlas serial;
  const int one = 1;
  int info = 0;
  dgetrs_("N", &size, &one, factors.data(), &size, pivots.data(), right_side.data(), &size, &info);
}

}  // namespace slipstick
