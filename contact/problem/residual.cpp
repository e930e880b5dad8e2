#include "contact/problem/residual.h"

#include <algorithm>
#include <limits>

namespace slipstick {

Residual residual(const BalanceSample& balance, const Contacts& contacts,
                  std::span<const int> body_of_unknown, const Vector& velocity, const Vector& impulses,
                  const Projection& project) {
  // Sums of squares, by body.
  const Index bodies = balance.load.size();
  Vector momentum_error = Vector::Zero(bodies);
  Vector law_error = Vector::Zero(bodies);
  Vector contact_load = Vector::Zero(bodies);

  const Vector unbalanced = balance.imbalance - contacts.jacobian.transpose() * impulses;
  for (Index i = 0; i < unbalanced.size(); ++i)
    momentum_error[body_of_unknown[i]] += unbalanced[i] * unbalanced[i];

  const Vector relative = contacts.relative_velocity(velocity);
  for (Index i = 0; i < contacts.size(); ++i) {
    const Vector3 impulse = impulses.segment<3>(3 * i);
    const Vector3 trial = impulse - contacts.weight[i] * relative.segment<3>(3 * i);
    const double error = (impulse - project(trial, contacts.friction[i])).squaredNorm();
    int counted = -1;
    for (SparseRows::InnerIterator entry(contacts.jacobian, 3 * i); entry; ++entry) {
      if (body_of_unknown[entry.col()] == counted) continue;
      counted = body_of_unknown[entry.col()];
      law_error[counted] += error;
      contact_load[counted] += impulse.squaredNorm();
    }
  }

  Residual result{0, balance.load.cwiseMax(contact_load.cwiseSqrt())};
  if (!momentum_error.allFinite() || !law_error.allFinite() || !result.scale.allFinite()) {
    result.worst = std::numeric_limits<double>::infinity();
    return result;
  }
  for (Index body = 0; body < bodies; ++body) {
    const double error = std::sqrt(std::max(momentum_error[body], law_error[body])) - balance.round_off[body];
    // A body that nothing acts on yet has no scale; any error is then all that there is.
    if (error > 0)
      result.worst = std::max(result.worst, result.scale[body] > 0 ? error / result.scale[body] : 1);
  }
  return result;
}

}  // namespace slipstick
