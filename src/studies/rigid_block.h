#pragma once

#include <string>

namespace slipstick {

/// Closed forms for a uniform rigid block that starts at rest on a slope. Angles are in radians.
struct RigidBlock {
  double width;   ///< m, along the slope.
  double height;  ///< m
  double slope;
  double friction;
  double gravity;  ///< m/s²

  /// "stick", "slide" or "topple".
  std::string outcome() const;

  /// While it slides without tipping, m/s².
  double acceleration() const;

  /// The time that it takes to turn by `tilt` about its lower edge, if that edge holds, s.
  double time_to_tilt(double tilt) const;
};

}  // namespace slipstick
