#pragma once

#include <slipstick/types.h>

#include <algorithm>
#include <functional>

namespace slipstick::testing {

/// The least relative error of `jacobian` against central differences of `f` at `x`, over shrinking steps.
/// A wrong derivative is wrong at all of them.
inline double derivative_error(const std::function<Vector(const Vector&)>& f, const Vector& x,
                               const Matrix& jacobian) {
  double least = INFINITY;
  for (const double step : {1e-4, 1e-5, 1e-6}) {
    Matrix estimate(jacobian.rows(), jacobian.cols());
    for (Index i = 0; i < x.size(); ++i) {
      const Vector nudge = step * Vector::Unit(x.size(), i);
      estimate.col(i) = (f(x + nudge) - f(x - nudge)) / (2 * step);
    }
    least = std::min(least, (estimate - jacobian).norm() / jacobian.norm());
  }
  return least;
}

}  // namespace slipstick::testing
