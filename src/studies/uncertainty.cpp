#include "src/studies/uncertainty.h"

#include <Eigen/Eigenvalues>
#include <cmath>

namespace slipstick {
namespace {

/// With the parameters scaled to equal effects, a combination of them that has less than this effect is lost
/// in the error of the differences.
constexpr double least_effect = 1e-3;

/// A parameter takes part in such combinations if it has this share in them.
constexpr double least_part = 0.05;

}  // namespace

Uncertainty find_uncertainty(const Matrix& slopes, const Vector& residuals) {
  const Vector effects = slopes.colwise().norm();
  const Matrix scaled =
      slopes * (effects.array() > 0).select(effects.cwiseInverse(), 0).matrix().asDiagonal();
  const Eigen::SelfAdjointEigenSolver<Matrix> modes(scaled.transpose() * scaled);
  const Eigen::ArrayX<bool> is_fixed = modes.eigenvalues().array() > least_effect * least_effect;
  const Matrix shares = modes.eigenvectors().cwiseAbs2();
  const Vector inverses = is_fixed.select(modes.eigenvalues().cwiseInverse(), 0);
  const Vector variances = shares * inverses;
  const Vector step = -modes.eigenvectors() * inverses.cwiseProduct(modes.eigenvectors().transpose() *
                                                                    (scaled.transpose() * residuals));
  const Vector unfixed = shares * (!is_fixed).cast<double>().matrix();
  const Index spare = residuals.size() - is_fixed.count();
  const double noise = spare > 0 ? residuals.squaredNorm() / static_cast<double>(spare) : NAN;

  Uncertainty found{(noise * variances).cwiseSqrt().cwiseQuotient(effects), step.cwiseQuotient(effects)};
  for (Index i = 0; i < effects.size(); ++i) {
    if (unfixed[i] < least_part * least_part) continue;
    found.standard_errors[i] = NAN;
    if (effects[i] > 0) found.inseparable.push_back(i);
  }
  return found;
}

}  // namespace slipstick
