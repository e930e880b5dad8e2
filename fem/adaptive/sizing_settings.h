#pragma once

#include <slipstick/types.h>

#include <optional>

namespace slipstick {

struct SizingSettings {
  double finest;               ///< m: no shorter edge is split.
  double coarsest;             ///< m
  double angle;                ///< rad, between the normals at an edge's ends.
  double velocity_difference;  ///< m/s
  double compression;          ///< m: the height of the wrinkles that compression is expected to make.
  double aspect;
};

/// Where a sheet is seen from.
struct Viewpoint {
  Vector3 position;
  Vector3 target;
  double half_angle;    ///< Of the cone that is seen, rad.
  double finest_angle;  ///< No edge that looks smaller is split, rad.
  double unseen;        ///< Outside the cone, edges are this many times as long.
};

}  // namespace slipstick
