#include "src/studies/rigid_block.h"

#include <algorithm>
#include <cmath>

namespace slipstick {

std::string RigidBlock::outcome() const {
  if (std::tan(slope) < std::min(friction, width / height)) return "stick";
  return friction < width / height ? "slide" : "topple";
}

double RigidBlock::acceleration() const { return gravity * (std::sin(slope) - friction * std::cos(slope)); }

double RigidBlock::time_to_tilt(double tilt) const {
  // The centre starts `lean` beyond the vertical through the edge. With the diagonal d, its fall gives
  // θ̇² = (3g/d) (cos lean − cos(lean + θ)). Substituting θ = s² makes the integral of dθ/θ̇ regular.
  const double lean = slope - std::atan2(width, height);
  const double rate = 3 * gravity / std::hypot(width, height);
  constexpr int intervals = 10'000;
  const double ds = std::sqrt(tilt) / intervals;
  double time = 0;
  for (int k = 0; k < intervals; ++k) {
    const double s = (k + 0.5) * ds;
    time += 2 * s * ds / std::sqrt(2 * rate * std::sin(lean + s * s / 2) * std::sin(s * s / 2));
  }
  return time;
}

}  // namespace slipstick
