#include "contact/solvers/lbfgs.h"

#include <algorithm>

namespace slipstick {

const Vector& Lbfgs::direction(const Vector& gradient, const Preconditioner& inverse) {
  const Index count = std::min(added_, steps_.cols());
  Vector shares(count);
  direction_ = -gradient;
  for (Index age = 0; age < count; ++age) {
    shares[age] = steps_.col(slot(age)).dot(direction_) / curvatures_[slot(age)];
    direction_ -= shares[age] * changes_.col(slot(age));
  }
  const double multiple = count > 0
                              ? inverse.apply(direction_, changes_.col(slot(0)).data(), curvatures_[slot(0)])
                              : inverse.apply(direction_, gradient.data(), 0);
  direction_ *= multiple;
  for (Index age = count; age-- > 0;) {
    direction_ += (shares[age] - changes_.col(slot(age)).dot(direction_) / curvatures_[slot(age)]) *
                  steps_.col(slot(age));
  }
  return direction_;
}

void Lbfgs::add(double length, const Vector& gradient, const Vector& next_gradient) {
  const double curvature = length * direction_.dot(next_gradient - gradient);
  if (!(curvature > 0)) return;
  ++added_;
  steps_.col(slot(0)) = length * direction_;
  changes_.col(slot(0)) = next_gradient - gradient;
  curvatures_[slot(0)] = curvature;
}

}  // namespace slipstick
