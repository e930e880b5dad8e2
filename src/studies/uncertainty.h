#pragma once

#include <slipstick/types.h>

#include <vector>

namespace slipstick {

/// How well the data of a least-squares fit fix its parameters, from the model linearised at the optimum.
struct Uncertainty {
  /// NaN for a parameter that the data do not fix, and for all if no value is left over to show the noise.
  Vector standard_errors;

  /// The Gauss–Newton step, which is zero at a minimum.
  Vector remaining;

  /// Those that some change of the others can make up for. One without any effect is not among them.
  std::vector<Index> inseparable;
};

/// `slopes` holds the derivatives of the weighted `residuals`, with a column for each parameter. The noise is
/// taken to be independent and of one size.
Uncertainty find_uncertainty(const Matrix& slopes, const Vector& residuals);

}  // namespace slipstick
