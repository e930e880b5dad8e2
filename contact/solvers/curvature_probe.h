#pragma once

#include <slipstick/types.h>

#include <vector>

namespace slipstick {

/// Watches a symmetric matrix on the span of the directions that an iterative solver tries.
class CurvatureProbe {
 public:
  /// `image` is the matrix times the direction.
  void add(const Vector& direction, const Vector& image);

  /// False proves that the matrix is not positive definite.
  bool is_positive() const;

 private:
  std::vector<Vector> directions_;
  Matrix projected_;  ///< The lower triangle of the matrix between the directions.
};

}  // namespace slipstick
