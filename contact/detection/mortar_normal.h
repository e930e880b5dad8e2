#pragma once

#include <algorithm>
#include <cmath>

#include "geometry/mesh/mesh.h"

namespace slipstick {

/// The sums over a slave node's faces from which its contact normal follows.
///
/// Where the two surfaces are tilted against each other, the normal may differ from that of either only as
/// far as that surface bends towards the other. A flat face under an edge or a ball thus keeps its own.
/// Within those limits the stiffer surface tells the normal, since the softer one conforms to it.
struct MortarNormal {
  /// A surface may turn by this multiple of its bend, since a node's faces take in only a part of a dent.
  /// With less, a hard punch feels the facets of a soft pad.
  static constexpr double bend_credit = 3;

  /// ∫ N n dA of the slave and of the master, m². Both point into the slave.
  Vector3 own = Vector3::Zero();
  Vector3 opposite = Vector3::Zero();

  /// ∫ θ ds along the edges at which each turns towards the other by θ, times the mean of N beside them, m.
  double own_bend = 0;
  double opposite_bend = 0;

  MortarNormal& operator+=(const MortarNormal& more) {
    own += more.own;
    opposite += more.opposite;
    own_bend += more.own_bend;
    opposite_bend += more.opposite_bend;
    return *this;
  }

  /// `master_share` is the master's part of the two moduli.
  Vector3 direction(double master_share) const {
    const double bends = own_bend + opposite_bend;
    // The bend at which a surface accounts for the whole tilt, m.
    const double needed = (opposite - own).norm() / (bend_credit * std::sqrt(own.norm()));
    double share = master_share;
    if (bends > needed) {
      share = std::min(std::max(share, 1 - opposite_bend / needed), own_bend / needed);
    } else if (bends > 0) {
      share = own_bend / bends;
    }
    return (own + share * (opposite - own)).normalized();
  }
};

}  // namespace slipstick
