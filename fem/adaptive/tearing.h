#pragma once

#include "fem/adaptive/separation.h"

namespace slipstick {

struct TearSettings {
  double
      opening;  ///< m: the most that each lip moves away from the other, so that contact can tell them apart.
  double leeway;   ///< m, for straightening the lips later.
  bool may_split;  ///< If not, cuts follow the edges that there are.
};

/// Applies an edit to the sheet, with all that goes along with it. Before others see the new faces, it calls
/// the second argument, which may move the new vertices.
using ApplyEdit = std::function<void(const Edit&, const std::function<void()>&)>;

/// Cuts at the worst of the overloaded vertices, but not at two that are near each other. Returns the
/// vertices at which tears now end, or nothing if it made no cut.
std::optional<std::vector<int>> tear(MovingDraft& sheet, std::span<const Separation> separations,
                                     const TearSettings& settings, const ApplyEdit& apply);

}  // namespace slipstick
