#pragma once

#include <slipstick/types.h>

#include <vector>

namespace slipstick {

/// LU with partial pivoting through LAPACK, which picks its instruction set at run time.
class DenseLu {
 public:
  /// False if the matrix is singular or not finite.
  bool factor(Matrix matrix);
  Vector solve(Vector right_side) const;

 private:
  Matrix factors_;
  std::vector<int> pivots_;
};

}  // namespace slipstick
