#pragma once

#include "contact/solvers/penalty.h"
#include "fem/assembly/quads.h"

namespace slipstick {

using Quad = Eigen::Vector4f;

inline Quad quad_of(const Vector3& v) {
  return {static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2]), 0};
}

/// A Penalty in single precision, on the change of velocity from an anchor. Its impulses are divided by a
/// mean mass, so that all its numbers are velocities.
struct QuickPenalty {
  Quad shift;
  Quad normal;
  std::array<float, 4> weights;
  std::array<int, 4> nodes;
  int count;
  float stiffness;
  float bound;
  const Penalty* exact;

  /// Calls `visit(impulse, grip)` unless it is open. Returns the normal part of the trial impulse.
  template <class Visit>
  [[gnu::always_inline]] float respond(const Quads& change, const Visit& visit) const {
    Quad relative = weights[0] * change.col(nodes[0]);
    for (int k = 1; k < count; ++k) relative += weights[k] * change.col(nodes[k]);
    const Quad trial = shift - stiffness * relative;
    const float pressure = normal.dot(trial);
    if (bound == 0 && pressure <= 0) return pressure;
    const Quad friction = trial - pressure * normal;
    const float grip = std::min(1.0F, bound / std::sqrt(friction.squaredNorm() + 1e-36F));
    visit(grip * friction + std::max(pressure, 0.0F) * normal, grip);
    return pressure;
  }
};

}  // namespace slipstick
