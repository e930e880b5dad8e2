#pragma once

namespace slipstick {

/// How much farther apart pairs are listed in statics, or for a law that lets an open contact push.
struct ExtraReach {
  double moves = 0;  ///< In relative moves of the pair. A contact glides at μ times its slip.
  double skins = 0;

  /// All in m.
  double of(double move, double skin) const { return moves * move + skins * skin; }
};

}  // namespace slipstick
