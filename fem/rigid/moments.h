#pragma once

#include "geometry/mesh/mesh.h"
#include "geometry/shapes/shape.h"

namespace slipstick {

/// The exact moments of a uniform solid.
struct VolumeMoments {
  double volume;   ///< m³
  Vector3 centre;  ///< m
  Matrix3 spread;  ///< The mean of r rᵀ about the centre, m².
};

/// The shape must be bounded.
VolumeMoments moments_of(const Shape& shape);

/// The surface must be closed and wound outwards.
VolumeMoments moments_of(const TriangleMesh& surface);

}  // namespace slipstick
