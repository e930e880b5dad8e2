#pragma once

#include <functional>

#include "geometry/shapes/support.h"

// Where a flat or straight side of a shape lies against a feature of a surface, their nearest point jumps
// from end to end at the least tilt. A rigid body would rock on that one contact, and a sheet would slip up
// past the rim. So they get one at each end.
namespace slipstick {

struct FlushPoint {
  Nearest nearest;
  int feature;  ///< Tells the points on one feature apart.
};

struct FlushPoints {
  std::vector<FlushPoint> points;
  bool has_nearest = false;  ///< They stand for the feature's nearest point too.
};

/// For an edge or a face in the shape's frame. A face must point at the shape, unless it `is_two_sided`.
/// They are the shape's corners over a face, or the crossings of an edge with the rim of a flat side. Only
/// those that `admits` accepts count.
FlushPoints flush_points(const Shape& shape, const Simplex& corners,
                         const std::function<bool(const Nearest&)>& admits, bool is_two_sided = false);

}  // namespace slipstick
