#pragma once

#include "geometry/shapes/support.h"

// How far apart two convex things are, and along which direction.
namespace slipstick {

/// A shape in a pose, or without a shape a point, a segment or a triangle.
struct Convex {
  const Shape* shape = nullptr;
  Matrix3 rotation = Matrix3::Identity();
  Vector3 centre = Vector3::Zero();
  Simplex corners;

  /// Null if it is of another kind.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(shape);
  }

  /// Its point that lies farthest along a unit vector. A plane gives its centre.
  Vector3 support(const Vector3& direction) const;
};

struct ConvexSeparation {
  Vector3 normal;   ///< A unit vector from the second thing towards the first.
  double distance;  ///< The width of the empty slab across that normal. It is negative where they overlap.
};

double distance_along(const Convex& one, const Convex& other, const Vector3& normal);

/// The widest slab between them, or the least overlap. Between two boxes it tries only the 15 axes of the
/// separating axis theorem, so there an open distance is a lower bound. The normal of a flat face is
/// preferred unless another is better by `tolerance`. `one` must be a bounded shape.
ConvexSeparation separate(const Convex& one, const Convex& other, double tolerance);

/// The radius of the greatest ball inside a shape, and of the least around it.
double inner_radius(const Shape& shape);
double outer_radius(const Shape& shape);

}  // namespace slipstick
