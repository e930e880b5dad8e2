#include "fem/linear/dense_lu.h"

#include "fem/linear/serial_blas.h"

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names
extern "C" {
void dgetrf_(const int* rows, const int* columns, double* a, const int* stride, int* pivots, int* info);
void dgetrs_(const char* transposed, const int* size, const int* right_sides, const double* a,
             const int* stride, const int* pivots, double* b, const int* b_stride, int* info);
}
// NOLINTEND(readability-identifier-naming)

namespace slipstick {

bool DenseLu::factor(Matrix matrix) {
  factors_ = std::move(matrix);
  const auto size = static_cast<int>(factors_.rows());
  pivots_.resize(size);
  if (size == 0) return true;
  const SerialBlas serial;
  int info = 0;
  dgetrf_(&size, &size, factors_.data(), &size, pivots_.data(), &info);
  return info == 0 && factors_.diagonal().allFinite();
}

Vector DenseLu::solve(Vector right_side) const {
  const auto size = static_cast<int>(factors_.rows());
  if (size == 0) return right_side;
  const SerialBlas serial;
  const int one = 1;
  int info = 0;
  dgetrs_("N", &size, &one, factors_.data(), &size, pivots_.data(), right_side.data(), &size, &info);
  return right_side;
}

}  // namespace slipstick
