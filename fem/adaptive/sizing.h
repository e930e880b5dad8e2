#pragma once

#include <functional>

#include "fem/adaptive/moving_draft.h"
#include "fem/adaptive/sizing_settings.h"

namespace slipstick {

/// Something that a vertex may soon meet.
struct NearThing {
  Vector3 normal;
  double distance;  ///< m, less the way that the two are about to make.
};

struct SizingCues {
  std::function<std::optional<NearThing>(int vertex)> nearest;
  std::optional<Viewpoint> viewpoint;
  std::vector<double> longest_edges;  ///< By vertex, m, where a tear needs them short. It may end early.
};

/// Sets the draft's metric from curvature, velocity, compression and nearness (Narain, Samii and O'Brien
/// 2012).
void set_sizing_field(MovingDraft& sheet, const SizingSettings& settings, SizingCues cues);

}  // namespace slipstick
