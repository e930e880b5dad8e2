#include "contact/laws/elliptic_cone.h"

#include <algorithm>
#include <cmath>

namespace slipstick {
namespace {

/// An ellipse needs an interior, so a coefficient of zero becomes this.
constexpr double least_semi_axis = 1e-9;

/// A smaller normal impulse, beside the trial's friction, counts as this part of it. Its powers would
/// underflow.
constexpr double least_normal_share = 1e-30;

/// Newton's method takes about five.
constexpr int most_ellipse_iterations = 50;

}  // namespace

EllipticCone::EllipticCone(const FrictionEllipse& ellipse, const Vector3& direction) {
  const double cosine = direction.tail<2>().norm();
  const Vector2 first = cosine > 0 ? Vector2(direction.tail<2>() / cosine) : Vector2::UnitX();
  axes_ << first, Vector2(-first.y(), first.x());
  const auto seen = [&](double along) {
    return std::max(std::hypot(along * cosine, ellipse.across * direction[0]), least_semi_axis);
  };
  ellipse_ = {seen(ellipse.along), seen(ellipse.backward), seen(ellipse.across)};
}

// The nearest point is zₖ aₖ² / (aₖ² + λ). The reciprocal of its elliptic norm is concave in λ, so Newton's
// method on that rises to the root from any lower bound (Moré and Sorensen 1983).
EllipticCone::Nearest EllipticCone::nearest(const Vector3& trial) const {
  const Eigen::Array2d z = axes_.transpose() * trial.tail<2>();
  const Eigen::Array2d axes = std::max(trial[0], least_normal_share * z.abs().maxCoeff()) *
                              Eigen::Array2d(z[0] < 0 ? ellipse_.along : ellipse_.backward, ellipse_.across);
  if ((z / axes).square().sum() <= 1) return {axes, Eigen::Array2d::Ones(), z, true};
  double lambda = std::max(0.0, (axes * z).matrix().norm() - axes.square().maxCoeff());
  for (int iteration = 0; iteration < most_ellipse_iterations; ++iteration) {
    const Eigen::Array2d sums = axes.square() + lambda;
    const Eigen::Array2d squares = (axes * z / sums).square();
    const double step = (std::sqrt(squares.sum()) - 1) * squares.sum() / (squares / sums).sum();
    if (!(lambda + step > lambda)) break;
    lambda += step;
  }
  const Eigen::Array2d shrinking = axes.square() / (axes.square() + lambda);
  return {axes, shrinking, shrinking * z, false};
}

Vector3 EllipticCone::project(const Vector3& trial, double /*weight*/) const {
  if (!(trial[0] > 0)) return Vector3::Zero();
  const Nearest found = nearest(trial);
  if (found.is_inside) return trial;
  return (Vector3() << trial[0], axes_ * found.point.matrix()).finished();
}

FrictionSlope EllipticCone::slope(const Vector3& trial, double weight) const {
  const auto [semi_axes, shrinking, point, is_inside] = nearest(trial);
  if (is_inside) return {};
  const Vector2 normal = (point / semi_axes.square()).matrix().normalized();
  const Vector2 friction = axes_ * point.matrix();
  return {.slides = true,
          .along = axes_ * normal,
          .lean = friction / trial[0],
          .grip_along = 0,
          .grip_across = shrinking.prod() / (shrinking * normal.array().square()).sum(),
          .speed = (trial.tail<2>() - friction).norm() / weight};
}

std::pair<Vector2, double> EllipticCone::resistance(const Vector2& slip) const {
  const Eigen::Array2d own = axes_.transpose() * slip;
  const Eigen::Array2d axes(own[0] > 0 ? ellipse_.along : ellipse_.backward, ellipse_.across);
  const double dissipation = (axes * own).matrix().norm();
  return {axes_ * (axes.square() * own / dissipation).matrix(),
          axes.square().prod() / std::pow(dissipation, 3)};
}

}  // namespace slipstick
