#include "geometry/shapes/convex.h"

#include <Eigen/Geometry>
#include <cmath>

#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

/// Two edges whose sine is below this have no common normal that a face does not have too.
constexpr double parallel_edge_sine = 1e-6;

// Newton's ascent between cylinders takes at most so many steps, each of at most that angle (rad).
constexpr int most_ascents = 30;
constexpr double longest_ascent = 0.5;

/// Where both are straight, the ascent takes this part of their other radii for their curvature.
constexpr double least_radius_share = 1e-4;

/// The ascent to a rim starts this far (rad) off the kinks at which a side or a cap faces the other.
constexpr double off_side = 0.05;

/// The point or the segment that a sphere or a capsule surrounds, or the simplex itself. Else it is empty.
Simplex core_of(const Convex& convex) {
  if (convex.shape == nullptr) return convex.corners;
  if (convex.as<Sphere>() != nullptr) return convex.centre;
  const auto* capsule = convex.as<Capsule>();
  if (capsule == nullptr) return Simplex(3, 0);
  const Vector3 half = capsule->length / 2 * convex.rotation.col(1);
  return (Simplex(3, 2) << convex.centre - half, convex.centre + half).finished();
}

/// The outward normal of a shape where it is nearest to a simplex.
Vector3 normal_towards(const Convex& shape, const Simplex& corners) {
  const Simplex local = shape.rotation.transpose() * (corners.colwise() - shape.centre);
  return shape.rotation * nearest_point(*shape.shape, local).plane.normal;
}

Matrix3 radii_at(const Convex& shape, const Vector3& direction) {
  return shape.rotation * curving_at(*shape.shape, shape.rotation.transpose() * direction).radii *
         shape.rotation.transpose();
}

class SlabSearch {
 public:
  SlabSearch(const Convex& one, const Convex& other, double tolerance)
      : one_(one), other_(other), tolerance_(tolerance) {}

  ConvexSeparation run() {
    const Simplex own = core_of(one_);
    const Simplex others = core_of(other_);
    if (other_.shape != nullptr && own.cols() > 0 && (others.cols() == 0 || own.cols() <= others.cols())) {
      offer(normal_towards(other_, own));
      return best_;
    }
    if (other_.shape == nullptr || others.cols() == 0) offer_faces();
    if (others.cols() > 0) {
      offer(-normal_towards(one_, others));
    } else {
      offer_edges();
    }
    return best_;
  }

 private:
  void offer(const Vector3& normal) {
    const double width = distance_along(one_, other_, normal);
    if (width > best_.distance + tolerance_) best_ = {normal, width};
  }

  void offer_axis(const Vector3& axis) {
    const double length = axis.norm();
    const Vector3 away = one_.centre - (other_.shape != nullptr ? other_.centre : other_.corners.col(0));
    if (length > parallel_edge_sine) offer(std::copysign(1 / length, axis.dot(away)) * axis);
  }

  void offer_faces() {
    const Simplex& x = other_.corners;
    if (x.cols() == 3) offer_axis((x.col(1) - x.col(0)).cross(x.col(2) - x.col(0)).normalized());
    for (const Convex* side : {&other_, &one_}) {
      for (int axis = 0; axis < 3; ++axis) {
        if (side->as<Box>() != nullptr || (side->as<Cylinder>() != nullptr && axis == 1))
          offer_axis(side->rotation.col(axis));
      }
    }
  }

  void offer_edges() {
    const bool is_box = one_.as<Box>() != nullptr;
    const bool meets_box = other_.as<Box>() != nullptr;
    if (is_box && meets_box) {
      for (int k = 0; k < 9; ++k) offer_axis(one_.rotation.col(k / 3).cross(other_.rotation.col(k % 3)));
    } else if (is_box || meets_box) {
      offer_box_edges(is_box ? one_ : other_, is_box ? other_ : one_, is_box ? 1 : -1);
    } else {
      offer_cylinders();
    }
  }

  void offer_box_edges(const Convex& box, const Convex& cylinder, double sign) {
    const Matrix3 halves = box.rotation * (box.as<Box>()->size / 2).asDiagonal();
    for (int edge = 0; edge < 12; ++edge) {
      const int along = edge / 4;
      const Vector3 middle = box.centre + (edge % 2 == 0 ? 1 : -1) * halves.col((along + 1) % 3) +
                             (edge % 4 < 2 ? 1 : -1) * halves.col((along + 2) % 3);
      const Simplex ends =
          (Simplex(3, 2) << middle - halves.col(along), middle + halves.col(along)).finished();
      offer(sign * normal_towards(cylinder, ends));
      offer_axis(box.rotation.col(along).cross(cylinder.rotation.col(1)));
    }
  }

  /// The width has kinks where the normal is at a right angle to an axis, and is smooth between them.
  void offer_cylinders() {
    offer_axis(one_.rotation.col(1).cross(other_.rotation.col(1)));
    for (const Convex* side : {&one_, &other_}) {
      const Vector3 axis = side->rotation.col(1);
      const Vector3 across = axis.cross(one_.centre - other_.centre).cross(axis);
      const Vector3 beside = ascend(across.isZero(0) ? axis.unitOrthogonal() : across.normalized(), axis);
      offer(beside);
      for (const double lean : {-off_side, off_side})
        offer(ascend((beside + lean * axis).normalized(), Vector3::Zero()));
      for (const double end : {-1.0, 1.0}) {
        const Vector3 beyond = side == &one_ ? one_.centre - other_.support(end * axis)
                                             : one_.support(-end * axis) - other_.centre;
        const Vector3 outwards = axis.cross(beyond).cross(axis);
        if (end * axis.dot(beyond) > 0 && outwards.norm() > side->as<Cylinder>()->radius)
          offer(ascend((end * axis + off_side * outwards.normalized()).normalized(), Vector3::Zero()));
      }
    }
  }

  /// Newton's method for the widest slab. The normal stays at a right angle to `axis`, which may be zero.
  Vector3 ascend(Vector3 normal, const Vector3& axis) const {
    double width = distance_along(one_, other_, normal);
    for (int k = 0; k < most_ascents; ++k) {
      const Matrix3 free = Matrix3::Identity() - normal * normal.transpose() - axis * axis.transpose();
      const Matrix3 radii = radii_at(one_, -normal) + radii_at(other_, normal);
      const Matrix3 curvature = free * radii * free +
                                least_radius_share * radii.trace() * Matrix3::Identity() +
                                std::max(width, 0.0) * Matrix3::Identity();
      Vector3 step = free * curvature.inverse() * free * (one_.support(-normal) - other_.support(normal));
      step /= std::max(1.0, step.norm() / longest_ascent);
      const auto width_after = [&] { return distance_along(one_, other_, (normal + step).normalized()); };
      while (step.norm() > parallel_edge_sine && width_after() < width) step /= 2;
      if (!(width_after() > width)) break;
      width = width_after();
      normal = (normal + step).normalized();
    }
    return normal;
  }

  const Convex& one_;
  const Convex& other_;
  double tolerance_;
  ConvexSeparation best_{Vector3::UnitY(), -INFINITY};
};

/// The inner and the outer radius.
struct BallRadii {
  Vector2 operator()(const Plane& /*plane*/) const { return {INFINITY, INFINITY}; }
  Vector2 operator()(const Sphere& sphere) const { return {sphere.radius, sphere.radius}; }
  Vector2 operator()(const Box& box) const { return {box.size.minCoeff() / 2, box.size.norm() / 2}; }
  Vector2 operator()(const Capsule& rod) const { return {rod.radius, rod.radius + rod.length / 2}; }
  Vector2 operator()(const Cylinder& rod) const {
    return {std::min(rod.radius, rod.length / 2), std::hypot(rod.radius, rod.length / 2)};
  }
};

}  // namespace

Vector3 Convex::support(const Vector3& direction) const {
  if (shape != nullptr) return centre + rotation * support_point(*shape, rotation.transpose() * direction);
  Index farthest = 0;
  direction.transpose().lazyProduct(corners).maxCoeff(&farthest);
  return corners.col(farthest);
}

double distance_along(const Convex& one, const Convex& other, const Vector3& normal) {
  return normal.dot(one.support(-normal) - other.support(normal));
}

ConvexSeparation separate(const Convex& one, const Convex& other, double tolerance) {
  const auto* plane = other.as<Plane>();
  if (plane == nullptr) return SlabSearch(one, other, tolerance).run();
  const Vector3 normal = other.rotation * plane->normal;
  return {normal, distance_along(one, other, normal)};
}

double inner_radius(const Shape& shape) { return std::visit(BallRadii{}, shape)[0]; }
double outer_radius(const Shape& shape) { return std::visit(BallRadii{}, shape)[1]; }

}  // namespace slipstick
