#include "geometry/shapes/manifold.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "geometry/collision/closest.h"

namespace slipstick {
namespace {

/// A face lies across the normal if its cosine is within this of 1 (0.08°).
constexpr double level_cosine_loss = 1e-6;

// Lengths as parts of the smaller thing's size. A level face ends short of its edges by the first, so that a
// flat side passes the seam between two flush bodies. Any other face reaches beyond them by the second, which
// covers the error of the normal. Points within the third of each other are one.
constexpr double rim_share = 1e-4;
constexpr double clip_share = 1e-6;
constexpr double merge_share = 1e-3;

// A rim that tilts by less than the sine below has the first number of points, and so tips at 99.5% or more
// of its true moment in any direction. Else it has the second.
constexpr int level_rim_points = ManifoldPoint::other_corners;
constexpr int rim_points = 8;
constexpr double level_rim_tilt = 0.01;

/// From this sine on, one of those points is the rim's lowest.
constexpr double rim_tilt = 1e-5;

/// A triangle whose cosine with the normal is below this meets things by an edge.
constexpr double edge_on_cosine = 0.5;

// Lines whose sine is below the first value meet at both ends of their overlap. Above the second they also
// meet where they cross.
constexpr double alongside_sine = 0.1;
constexpr double crossing_sine = 1e-4;

struct OutlineCorner {
  Vector3 place;
  int feature;
  int edge;  ///< The number of the corner at which its outgoing edge starts; see `Outline::clip_by`.
};

/// The side of a convex thing that faces a direction: a point, a line or a convex polygon.
struct Outline {
  std::vector<OutlineCorner> corners;
  Vector3 normal = Vector3::Zero();  ///< Of a polygon, outwards.
  double radius = 0;                 ///< Of the round surface that a point or a line lies on, or of a rim.
  Vector3 middle = Vector3::Zero();

  bool is_polygon() const { return !normal.isZero(0); }
  bool is_rim() const { return is_polygon() && radius > 0; }
  void add(const Vector3& place, int feature) { corners.push_back({place, feature, feature}); }

  /// Keeps what lies in front of the plane through the edge that starts at another outline's corner.
  void clip_by(const Face& plane, int start, int end);
};

int crossing_of(int edge, int other_edge) {
  return ManifoldPoint::crossings + ManifoldPoint::other_corners * std::min(edge, other_edge) +
         std::max(edge, other_edge) - ManifoldPoint::other_corners;
}

void Outline::clip_by(const Face& plane, int start, int end) {
  const auto is_other = [](int feature) { return feature >= ManifoldPoint::other_corners; };
  std::vector<OutlineCorner> kept;
  kept.reserve(corners.size() + 1);
  for (std::size_t k = 0; k < corners.size(); ++k) {
    const OutlineCorner& from = corners[k];
    const OutlineCorner& to = corners[(k + 1) % corners.size()];
    const double before = plane.gap(from.place);
    const double after = plane.gap(to.place);
    if (before >= 0) kept.push_back(from);
    if ((before >= 0) == (after >= 0) || (!is_polygon() && k > 0)) continue;
    // Where an edge that an earlier plane has cut meets this one, that is a corner of the other outline.
    const int corner = from.edge == end ? end : start;
    kept.push_back({from.place + before / (before - after) * (to.place - from.place),
                    is_other(from.edge) == is_other(start) ? corner : crossing_of(from.edge, start),
                    before >= 0 && is_polygon() ? start : from.edge});
  }
  corners = std::move(kept);
}

void outline_box(const Convex& box, const Vector3& direction, int first, Outline& outline) {
  const Vector3 local = box.rotation.transpose() * direction;
  Index axis = 0;
  local.cwiseAbs().maxCoeff(&axis);
  Vector3 signs;
  signs[axis] = std::copysign(1.0, local[axis]);
  outline.normal = signs[axis] * box.rotation.col(axis);
  for (int k = 0; k < 4; ++k) {
    signs[(axis + 1) % 3] = k < 2 ? 1 : -1;
    signs[(axis + 2) % 3] = k % 3 == 0 ? 1 : -1;
    outline.add(box.centre + box.rotation * signs.cwiseProduct(box.as<Box>()->size / 2),
                first + int{signs[0] > 0} + 2 * int{signs[1] > 0} + 4 * int{signs[2] > 0});
  }
}

void outline_cylinder(const Convex& cylinder, const Vector3& direction, int first, Outline& outline) {
  const auto [radius, length] = *cylinder.as<Cylinder>();
  const Vector3 axis = std::copysign(1.0, direction.dot(cylinder.rotation.col(1))) * cylinder.rotation.col(1);
  const Vector3 radial = direction - direction.dot(axis) * axis;
  const Vector3 lowest = radius * (radial.norm() > rim_tilt ? radial.normalized() : cylinder.rotation.col(0));
  outline.radius = radius;
  if (direction.dot(axis) < radial.norm()) {
    for (int end = 0; end < 2; ++end)
      outline.add(cylinder.centre + (end - 0.5) * length * cylinder.rotation.col(1) + lowest, first + end);
    return;
  }
  outline.normal = axis;
  const int stride = radial.norm() < level_rim_tilt ? 1 : level_rim_points / rim_points;
  for (int k = 0; k < level_rim_points; k += stride) {
    const double angle = 2 * std::numbers::pi * k / level_rim_points;
    outline.add(
        cylinder.centre + length / 2 * axis + std::cos(angle) * lowest + std::sin(angle) * axis.cross(lowest),
        first + k);
  }
}

void outline_simplex(const Simplex& x, const Vector3& direction, int first, Outline& outline) {
  Index hidden = -1;
  if (x.cols() == 3) {
    const Vector3 normal = (x.col(1) - x.col(0)).cross(x.col(2) - x.col(0)).normalized();
    if (std::abs(normal.dot(direction)) >= edge_on_cosine) {
      outline.normal = std::copysign(1.0, normal.dot(direction)) * normal;
    } else {
      (direction.transpose() * x).minCoeff(&hidden);
    }
  }
  for (int k = 0; k < x.cols(); ++k) {
    if (k != hidden) outline.add(x.col(k), first + k);
  }
}

/// Its corners are numbered from `first`.
Outline outline_of(const Convex& convex, const Vector3& direction, int first) {
  Outline outline;
  outline.corners.reserve(rim_points);
  if (convex.shape == nullptr) {
    outline_simplex(convex.corners, direction, first, outline);
  } else if (convex.as<Box>() != nullptr) {
    outline_box(convex, direction, first, outline);
  } else if (convex.as<Cylinder>() != nullptr) {
    outline_cylinder(convex, direction, first, outline);
  } else if (const auto* capsule = convex.as<Capsule>()) {
    outline.radius = capsule->radius;
    for (int end = 0; end < 2; ++end)
      outline.add(convex.centre + (end - 0.5) * capsule->length * convex.rotation.col(1) +
                      capsule->radius * direction,
                  first + end);
  } else {
    outline.add(convex.support(direction), first);
  }
  for (const OutlineCorner& corner : outline.corners)
    outline.middle += corner.place / static_cast<double>(outline.corners.size());
  return outline;
}

class ManifoldMaker {
 public:
  ManifoldMaker(const Convex& one, const Convex& other, const ManifoldRequest& request)
      : one_(one),
        other_(other),
        request_(request),
        normal_(request.separation.normal),
        own_(outline_of(one, -normal_, 0)),
        others_(outline_of(other, normal_, ManifoldPoint::other_corners)) {}

  Manifold run() {
    if (other_.as<Plane>() != nullptr) {
      for (const OutlineCorner& corner : own_.corners)
        add({corner.place, normal_.dot(corner.place - other_.centre), corner.feature});
      if (is_level(own_)) manifold_.area = area_of(own_, own_);
    } else if (request_.is_nearest && (own_.corners.size() == 1 || others_.corners.size() == 1)) {
      add_nearest();
    } else if (own_.is_polygon() || others_.is_polygon()) {
      clip();
    } else {
      cross_lines();
    }
    return std::move(manifold_);
  }

 private:
  bool is_level(const Outline& outline) const {
    return std::abs(outline.normal.dot(normal_)) > 1 - level_cosine_loss;
  }

  void add(const ManifoldPoint& point) {
    for (ManifoldPoint& known : manifold_.points) {
      if ((known.place - point.place).norm() > merge_share * request_.size) continue;
      if (point.gap < known.gap) known = point;
      return;
    }
    manifold_.points.push_back(point);
  }

  /// The corner of either outline that is nearest to the other thing.
  void add_nearest() {
    const auto lowest = [&](const Outline& outline, double side) {
      return *std::ranges::min_element(
          outline.corners, {}, [&](const OutlineCorner& one) { return side * normal_.dot(one.place); });
    };
    const double gap = request_.separation.distance;
    const OutlineCorner own = lowest(own_, 1);
    const OutlineCorner others = lowest(others_, -1);
    const Vector3 across = others.place + gap * normal_;
    const double miss = distance(*one_.shape, one_.rotation.transpose() * (across - one_.centre)).value;
    const bool is_own =
        own_.corners.size() == 1 || (others_.corners.size() > 1 && miss > rim_share * request_.size);
    add({is_own ? own.place : across, gap, is_own ? own.feature : others.feature});
  }

  /// Of what is left of an outline. A whole rim stands for its circle.
  double area_of(const Outline& left, const Outline& whole) const {
    const auto is_on_rim = [&](const OutlineCorner& corner) {
      return std::abs((corner.place - whole.middle).norm() - whole.radius) < merge_share * request_.size;
    };
    if (whole.is_rim() && left.corners.size() >= rim_points && std::ranges::all_of(left.corners, is_on_rim))
      return std::numbers::pi * whole.radius * whole.radius;
    double twice = 0;
    for (std::size_t k = 2; k < left.corners.size(); ++k) {
      const Vector3& first = left.corners.front().place;
      twice += normal_.dot((left.corners[k - 1].place - first).cross(left.corners[k].place - first));
    }
    return std::abs(twice) / 2;
  }

  /// Whether a feature lies where a triangle's neighbour takes over.
  bool is_held_beyond(int feature) const {
    const std::array<bool, 3>& goes_on = request_.goes_on;
    const int corner = feature % ManifoldPoint::other_corners;
    if (feature < ManifoldPoint::other_corners || corner > 2) return false;
    return goes_on[corner] && (feature >= ManifoldPoint::crossings || goes_on[(corner + 2) % 3]);
  }

  /// What of `incident` lies over the polygon `reference`, if that ends `inset` (m) short of its edges.
  Outline clipped(Outline incident, const Outline& reference, double inset) const {
    const std::size_t count = reference.corners.size();
    for (std::size_t k = 0; k < count; ++k) {
      const OutlineCorner& start = reference.corners[k];
      const OutlineCorner& end = reference.corners[(k + 1) % count];
      Vector3 inwards = normal_.cross(end.place - start.place).normalized();
      inwards *= std::copysign(1.0, inwards.dot(reference.middle - start.place));
      const bool goes_on = &reference == &others_ && count == 3 && request_.goes_on[k];
      incident.clip_by({inwards, inwards.dot(start.place) + (goes_on ? -clip_share * request_.size : inset)},
                       start.feature, end.feature);
    }
    return incident;
  }

  /// A rim's polygon covers only part of its circle, so this adds the corners that lie in the rest.
  void add_corners_in_circle(const Outline& incident, const Outline& rim, Outline& left) const {
    for (const OutlineCorner& corner : incident.corners) {
      if (normal_.cross(corner.place - rim.middle).norm() < rim.radius - rim_share * request_.size)
        left.corners.push_back(corner);
    }
  }

  void clip() {
    const bool is_own =
        !others_.is_polygon() || -own_.normal.dot(normal_) > others_.normal.dot(normal_) + level_cosine_loss;
    const Outline& reference = is_own ? own_ : others_;
    const Outline& incident = is_own ? others_ : own_;
    const bool is_flat = is_level(reference) && incident.is_polygon();
    Outline left = clipped(incident, reference, (is_flat ? rim_share : -clip_share) * request_.size);
    if (is_flat && is_level(incident))
      manifold_.area = area_of(left, incident.is_rim() ? incident : reference);
    if (is_level(reference) && reference.is_rim()) add_corners_in_circle(incident, reference, left);
    const bool only_grazes = is_level(reference) && grazes(is_own ? other_ : one_, left);
    for (const OutlineCorner& corner : left.corners) {
      if (only_grazes || (!is_own && is_level(reference) && is_held_beyond(corner.feature))) continue;
      const double height =
          reference.normal.dot(corner.place - reference.middle) / std::abs(reference.normal.dot(normal_));
      add({is_own ? Vector3(corner.place + height * normal_) : corner.place, height, corner.feature});
    }
    if (!is_flat && !only_grazes && request_.is_nearest) include_nearest();
  }

  /// Whether just the tip of a cylinder's side reaches over a face, as at the seam between two flush bodies.
  bool grazes(const Convex& incident, const Outline& left) const {
    if (incident.as<Cylinder>() == nullptr || left.is_polygon() ||
        std::abs(incident.rotation.col(1).dot(normal_)) > alongside_sine)
      return false;
    return left.corners.size() == 2 &&
           (left.corners[0].place - left.corners[1].place).norm() < rim_share * request_.size &&
           std::min(left.corners[0].feature, left.corners[1].feature) < ManifoldPoint::crossings;
  }

  /// Outlines that touch in a single point may miss each other by round-off.
  void include_nearest() {
    const double least = request_.separation.distance;
    const auto deepest = std::ranges::min_element(manifold_.points, {}, &ManifoldPoint::gap);
    if (deepest == manifold_.points.end() || deepest->gap > least + rim_share * request_.size) {
      add_nearest();
      return;
    }
    for (ManifoldPoint& point : manifold_.points) point.gap = std::max(point.gap, least);
    deepest->gap = least;
  }

  void cross_lines() {
    const Vector3 start = own_.corners[0].place;
    const Vector3 way = own_.corners[1].place - start;
    const Vector3 other_start = others_.corners[0].place;
    const Vector3 other_way = others_.corners[1].place - other_start;
    // Beside the line of contact, round sides draw apart as a parabola.
    const auto add_between = [&](const Vector3& place, const Vector3& other, int feature) {
      const double aside = normal_.cross(place - other).squaredNorm();
      add({place, normal_.dot(place - other) + aside / (2 * (own_.radius + others_.radius)), feature});
    };
    const double sine = way.normalized().cross(other_way.normalized()).norm();
    for (int end = 0; end < 2 && sine < alongside_sine; ++end) {
      const OutlineCorner& own = own_.corners[end];
      const OutlineCorner& others = others_.corners[end];
      const double along = other_way.dot(own.place - other_start) / other_way.squaredNorm();
      const double back = way.dot(others.place - start) / way.squaredNorm();
      if (std::abs(along - 0.5) <= 0.5 + clip_share)
        add_between(own.place, other_start + along * other_way, own.feature);
      if (std::abs(back - 0.5) < 0.5 - clip_share)
        add_between(start + back * way, others.place, others.feature);
    }
    if (sine > crossing_sine) {
      const PairVertices x =
          (PairVertices() << start, start + way, other_start, other_start + other_way).finished();
      // The lines may touch, so one is lifted clear.
      PairVertices lifted = x;
      lifted.leftCols<2>().colwise() += (request_.size - request_.separation.distance) * normal_;
      const PairWeights weights = closest_points(PairKind::edge_edge, lifted).weights;
      add_between(x.leftCols<2>() * weights.head<2>(), -x.rightCols<2>() * weights.tail<2>(),
                  ManifoldPoint::crossings);
    }
    include_nearest();
  }

  const Convex& one_;
  const Convex& other_;
  const ManifoldRequest& request_;
  Vector3 normal_;
  Outline own_;
  Outline others_;
  Manifold manifold_;
};

}  // namespace

Manifold contact_manifold(const Convex& one, const Convex& other, const ManifoldRequest& request) {
  return ManifoldMaker(one, other, request).run();
}

}  // namespace slipstick
