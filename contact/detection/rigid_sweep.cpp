#include "contact/detection/rigid_sweep.h"

#include <Eigen/Geometry>

#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

/// A cylinder meets things by its side or a rim unless the normal is within this cosine (3°) of its axis.
constexpr double cap_cosine = 0.9986;

Vector3 swing_of(const Shape* shape, const Matrix3& rotation, const Vector3& turn) {
  if (std::get_if<Sphere>(shape) != nullptr) return Vector3::Zero();
  if (std::get_if<Cylinder>(shape) == nullptr && std::get_if<Capsule>(shape) == nullptr) return turn;
  const Vector3 before = rotation.col(1);
  const Vector3 after = rotation_by(turn) * before;
  return angle_between(before, after) * before.cross(after).normalized();
}

/// How far a sphere's or a capsule's surface lies from its core, m. Zero for other shapes.
double rounding_of(const Shape* shape) {
  if (const auto* sphere = std::get_if<Sphere>(shape)) return sphere->radius;
  const auto* capsule = std::get_if<Capsule>(shape);
  return capsule != nullptr ? capsule->radius : 0;
}

}  // namespace

ShapePath::ShapePath(const Shape* own_shape, Matrix3 start_rotation, Vector3 start_centre, const Twist& move)
    : shape(own_shape),
      rotation(std::move(start_rotation)),
      centre(std::move(start_centre)),
      shift(move.linear),
      swing(swing_of(shape, rotation, move.angular)) {}

Convex ShapePath::at(double time) const {
  return {shape, rotation_by(time * swing) * rotation, centre_at(time)};
}

RigidSweep::RigidSweep(const RigidSurface& own_body, const Vector3& origin, const TetVertices& start,
                       const TetVertices& end)
    : body(own_body),
      pose(body.frame.pose(start)),
      move(pose.twist_of(end - start)),
      path(body.shape ? &*body.shape : nullptr, pose.rotation * body.orientation,
           (body.frame.centre - origin) + pose.shift, move) {}

LeverArms RigidSweep::arms_at(const Vector3& place, const Vector3& outward, double time) const {
  const Vector3 arm = place - path.centre_at(time);
  if (time < 1) return {arm, arm};
  const Vector3 rounding = rounding_of(path.shape) * outward;
  return {mean_rotation(-path.swing) * (arm - rounding) + rounding, arm};
}

bool RigidSweep::is_round_at(const Vector3& outward) const {
  if (std::get_if<Cylinder>(path.shape) == nullptr) return rounding_of(path.shape) > 0;
  return std::abs(path.at(1).rotation.col(1).dot(outward)) < cap_cosine;
}

Vector3 RigidSweep::foot_of(const Vector3& place, const Vector3& outward) const {
  const Convex end = path.at(1);
  if (end.as<Sphere>() != nullptr) return end.support(outward);
  const auto* capsule = end.as<Capsule>();
  if (capsule == nullptr) return place - outward.dot(place - end.support(outward)) * outward;
  const Vector3 axis = end.rotation.col(1);
  const double along = axis.dot(place - end.centre);
  return end.centre + std::clamp(along, -capsule->length / 2, capsule->length / 2) * axis +
         capsule->radius * outward;
}

Obstacle RigidSweep::as_obstacle(const Vector3& origin) const {
  Obstacle obstacle{.shape = body.shape, .orientation = path.rotation, .centre = origin + path.centre};
  obstacle.motion.pivot = obstacle.centre;
  const auto steadily = [](const Vector3& whole) {
    return [whole](double time) -> Vector3 { return time * whole; };
  };
  if (!path.shift.isZero(0)) obstacle.motion.translation = steadily(path.shift);
  if (!path.swing.isZero(0)) obstacle.motion.turn = steadily(path.swing);
  return obstacle;
}

std::vector<RigidSweep> sweep_rigids(const CollisionMesh& surfaces, const Points& start, const Points& end) {
  std::vector<RigidSweep> sweeps;
  sweeps.reserve(surfaces.rigids.size());
  for (const RigidSurface& rigid : surfaces.rigids)
    sweeps.emplace_back(rigid, surfaces.origin, rigid.frame.part(start), rigid.frame.part(end));
  return sweeps;
}

std::vector<Obstacle> with_rigid_shapes(std::vector<Obstacle> obstacles, const CollisionMesh& surfaces,
                                        std::span<const RigidSweep> rigids) {
  for (const RigidSweep& rigid : rigids) obstacles.push_back(rigid.as_obstacle(surfaces.origin));
  return obstacles;
}

std::vector<Obstacle> with_rigid_shapes(std::span<const Obstacle> obstacles, const CollisionMesh& surfaces,
                                        const Points& displacement) {
  return with_rigid_shapes({obstacles.begin(), obstacles.end()}, surfaces,
                           sweep_rigids(surfaces, displacement, displacement));
}

}  // namespace slipstick
