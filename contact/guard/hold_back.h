#pragma once

#include "contact/detection/passage.h"

namespace slipstick {

struct HeldBack {
  Points end;  ///< The displacement.
  int nodes = 0;
  std::optional<std::array<int, 4>>
      crossing;  ///< A pair that still crosses, because what it is tied to moves.
};

/// The guard's last resort. The nodes of pairs that would cross are joined in zones, until no pair does. Each
/// zone moves as one without turning, and keeps its momentum unless it holds a vertex whose motion is given.
/// `mass` is by node, and zero where the motion is given.
HeldBack hold_back(const Passage& step, const Vector& mass);

}  // namespace slipstick
