#include "fem/linear/triangular_kernels.h"

#include <algorithm>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fem/linear/triangular_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "geometry/simd/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

// Columns go three at a time, which is one node, and then singly.

template <std::size_t n>
HWY_INLINE void forward_columns(const Supernode& s, std::size_t first, double* HWY_RESTRICT work) {
  const double* HWY_RESTRICT columns = s.values + first * s.height;
  std::array<double, n> x{};
  for (std::size_t j = 0; j < n; ++j) {
    x[j] = work[first + j];
    for (std::size_t k = 0; k < j; ++k) x[j] -= columns[k * s.height + first + j] * x[k];
    work[first + j] = x[j] *= 1 / columns[j * s.height + first + j];
  }
  std::size_t row = first + n;
  for (; row + lanes <= s.height; row += lanes) {
    Real sum = load(work + row);
    HWY_UNROLL(3)
    for (std::size_t j = 0; j < n; ++j)
      sum = hn::NegMulAdd(splat(x[j]), load(columns + j * s.height + row), sum);
    store(sum, work + row);
  }
  for (; row < s.height; ++row) {
    HWY_UNROLL(3)
    for (std::size_t j = 0; j < n; ++j) work[row] -= x[j] * columns[j * s.height + row];
  }
}

template <std::size_t n>
HWY_INLINE void back_columns(const Supernode& s, std::size_t first, double* HWY_RESTRICT work) {
  const double* HWY_RESTRICT columns = s.values + first * s.height;
  std::array<Real, n> sums;
  sums.fill(splat(0));
  // From the bottom up, so that the entries solved last are needed last.
  std::size_t row = s.height;
  for (; row >= first + n + lanes; row -= lanes) {
    const Real known = load(work + row - lanes);
    HWY_UNROLL(3)
    for (std::size_t j = 0; j < n; ++j) {
      sums[j] = hn::MulAdd(known, load(columns + j * s.height + row - lanes), sums[j]);
    }
  }
  HWY_UNROLL(3)
  for (std::size_t k = 0; k < n; ++k) {
    const std::size_t j = n - 1 - k;
    double x = work[first + j] - hn::GetLane(hn::SumOfLanes(Tag{}, sums[j]));
    for (std::size_t i = row - 1; i > first + j; --i) x -= columns[j * s.height + i] * work[i];
    work[first + j] = x * (1 / columns[j * s.height + first + j]);
  }
}

void forward_kernel(const Supernode& s, double* x, double* work) {
  double* own = x + s.rows[0];
  // Right sides from contacts are zero on most of the tree.
  if (std::all_of(own, own + s.width, [](double value) { return value == 0; })) return;
  std::fill(std::copy_n(own, s.width, work), work + s.height, 0.0);
  std::size_t column = 0;
  for (; column + 3 <= s.width; column += 3) forward_columns<3>(s, column, work);
  for (; column < s.width; ++column) forward_columns<1>(s, column, work);
  std::copy_n(work, s.width, own);
  for (std::size_t row = s.width; row < s.height; ++row) x[s.rows[row]] += work[row];
}

void back_kernel(const Supernode& s, double* x, double* work) {
  for (std::size_t row = 0; row < s.height; ++row) work[row] = x[s.rows[row]];
  std::size_t column = s.width;
  for (; column >= 3; column -= 3) back_columns<3>(s, column - 3, work);
  for (; column > 0; --column) back_columns<1>(s, column - 1, work);
  std::copy_n(work, s.width, x + s.rows[0]);
}

double dot_kernel(const double* a, const double* b, std::size_t count) {
  Real even = splat(0);
  Real odd = splat(0);
  std::size_t i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    even = hn::MulAdd(load(a + i), load(b + i), even);
    odd = hn::MulAdd(load(a + i + lanes), load(b + i + lanes), odd);
  }
  double sum = hn::GetLane(hn::SumOfLanes(Tag{}, even + odd));
  for (; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(forward_kernel);
HWY_EXPORT(back_kernel);
HWY_EXPORT(dot_kernel);

void forward_substitute(const Supernode& supernode, double* x, double* work) {
  HWY_DYNAMIC_DISPATCH(forward_kernel)(supernode, x, work);
}

void back_substitute(const Supernode& supernode, double* x, double* work) {
  HWY_DYNAMIC_DISPATCH(back_kernel)(supernode, x, work);
}

double dot_product(const double* a, const double* b, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(dot_kernel)(a, b, count);
}

}  // namespace slipstick
#endif
