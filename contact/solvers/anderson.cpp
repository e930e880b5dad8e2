#include "contact/solvers/anderson.h"

#include <Eigen/Cholesky>
#include <utility>

namespace slipstick {

Vector Anderson::mix(Vector image, Vector change, Vector weighted_change) {
  if (last_.image.size() > 0) {
    differences_.push_front(
        {image - last_.image, change - last_.change, weighted_change - last_.weighted_change});
    if (differences_.size() > depth_) differences_.pop_back();
  }
  last_ = {std::move(image), std::move(change), std::move(weighted_change)};
  const Index count = std::ssize(differences_);
  if (count == 0) return last_.image;

  // Only the newest difference, in the first row and column, needs new inner products.
  Matrix gram(count, count);
  gram.bottomRightCorner(count - 1, count - 1) = gram_.topLeftCorner(count - 1, count - 1);
  Vector right_side(count);
  for (Index i = 0; i < count; ++i) {
    gram(i, 0) = gram(0, i) = differences_[i].change.dot(differences_[0].weighted_change);
    right_side[i] = differences_[i].change.dot(last_.weighted_change);
  }
  gram_ = gram;

  // The differences become dependent near the solution.
  gram.diagonal() *= 1 + 1e-10;
  const Vector weights = gram.ldlt().solve(right_side);
  Vector mixed = last_.image;
  if (!weights.allFinite()) return mixed;
  for (Index i = 0; i < count; ++i) mixed -= weights[i] * differences_[i].image;
  return mixed;
}

void Anderson::clear() {
  last_ = {};
  differences_.clear();
}

Vector GuardedAnderson::mix(Vector image, Vector change, Vector weighted_change) {
  const double error = change.dot(weighted_change);
  if (plain_.size() > 0 && !(error <= tolerated_rise_ * last_error_)) {
    anderson_.clear();
    return std::exchange(plain_, Vector());
  }
  last_error_ = error;
  plain_ = image;
  return anderson_.mix(std::move(image), std::move(change), std::move(weighted_change));
}

void GuardedAnderson::clear() {
  anderson_.clear();
  plain_.resize(0);
}

}  // namespace slipstick
