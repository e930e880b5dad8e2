#include "src/diagnostics/observables.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <map>

#include "fem/loads/surface_loads.h"
#include "geometry/calculus/rotation.h"
#include "src/model/node_sums.h"
#include "src/step/contact_sites.h"

namespace slipstick {
namespace {

/// How deep the centre or an edge's midpoint of a triangle lies in a shape, m.
double depth_between_corners(const Shape& shape, const Matrix3& corners) {
  const Vector3 centre = corners.rowwise().mean();
  double depth = -distance(shape, centre).value;
  if (-depth > (corners.colwise() - centre).norm()) return depth;
  for (int k = 0; k < 3; ++k)
    depth = std::max(depth, -distance(shape, (corners.col(k) + corners.col((k + 1) % 3)) / 2).value);
  return depth;
}

}  // namespace

double tilt(const Body& body, const Matrix3& rotation) {
  return angle_between(rotation * body.up, body.up) / degree;
}

Spin::Spin(const Discretisation& mesh, const Body& body, const Points& displacement, const Points& velocity) {
  const Vector3 shift = mass_mean(mesh, body, displacement);
  const Vector3 drift = velocity.col(body.first_node);
  struct Moments {
    Matrix3 second = Matrix3::Zero();
    Vector3 momentum = Vector3::Zero();

    Moments operator+(const Moments& other) const {
      return {second + other.second, momentum + other.momentum};
    }
  };
  const auto [moment, momentum] = sum_over_nodes(body, Moments{}, [&](Index node, Moments& sum) {
    const Vector3 arm = (mesh.rest.col(node) - body.centre) + (displacement.col(node) - shift);
    const Vector3 weighted = mesh.mass[node] * arm;
    add_outer_product(weighted, arm, sum.second);
    sum.momentum += weighted.cross(velocity.col(node) - drift);
  });
  inertia = moment.trace() * Matrix3::Identity() - moment;
  angular_velocity = inertia.inverse() * momentum;
}

Eigen::Vector4d quaternion_of(const Matrix3& rotation) {
  const Eigen::Quaterniond turn(rotation);
  return std::copysign(1.0, turn.w()) * Eigen::Vector4d(turn.w(), turn.x(), turn.y(), turn.z());
}

Traction traction(const State& state, std::span<const ActiveContact> contacts, const PairSpec& pair) {
  struct Carrier {
    Vector3 push = Vector3::Zero();
    double grip = 0;  ///< The normal force that sticks, less that which slides.
  };
  std::map<std::pair<int, bool>, Carrier> carriers;
  Traction total;
  Vector3 friction = Vector3::Zero();
  for (const ActiveContact& contact : contacts) {
    if (!pair.covers(contact.site)) continue;
    const double normal_force = contact.normal.dot(contact.force);
    total.normal_force += normal_force;
    friction += contact.force - normal_force * contact.normal;
    total.tangential_force += (contact.force - normal_force * contact.normal).norm();
    if (contact.site.is_of_kind(Lever::Kind::between_shapes)) {
      total.area = std::max(total.area, contact.site.lever->area);
      total.stuck_area = contact.sliding ? total.stuck_area : total.area;
      continue;
    }
    contact.site.for_each_share([&](int node, double share, double side) {
      if (share < least_share) return;
      Carrier& carrier = carriers[{node, side < 0}];
      carrier.push += side * share * normal_force * contact.normal;
      carrier.grip += (contact.sliding ? -1 : 1) * share * normal_force;
    });
  }
  if (pair.body != pair.other_body) total.tangential_force = friction.norm();

  if (carriers.empty()) return total;

  // A column for each side: its area, and the part of that which sticks.
  Eigen::Matrix2d areas = Eigen::Matrix2d::Zero();
  for (const auto& [place, carrier] : carriers) {
    areas.col(place.second ? 1 : 0) +=
        contact_area(state, place.first, carrier.push.normalized()) * Vector2(1, carrier.grip > 0 ? 1 : 0);
  }
  const Index side = areas(0, 1) > 0 && areas(0, 1) < areas(0, 0) ? 1 : 0;
  total.area = areas(0, side);
  total.stuck_area = areas(1, side);
  return total;
}

Intrusion deepest_intrusion(const Model& model, const State& state) {
  const Discretisation& mesh = *state.mesh;
  Intrusion deepest;
  for (std::size_t o = 0; o < model.obstacles.size(); ++o) {
    const Shape shape = model.obstacles[o].shape.value_or(Plane{});
    if (std::holds_alternative<Plane>(shape)) continue;
    const Pose pose = model.obstacles[o].pose(state.time);
    for (std::size_t b = 0; b < mesh.bodies.size(); ++b) {
      if (mesh.bodies[b].traits.has_thickness) continue;
      double depth = 0;
      for (const Triangle& face : mesh.bodies[b].surface) {
        Matrix3 x;
        for (int k = 0; k < 3; ++k)
          x.col(k) = pose.to_local(mesh.rest.col(face[k]), state.displacement.col(face[k]));
        depth = std::max(depth, depth_between_corners(shape, x));
      }
      if (depth / mesh.bodies[b].element_size > deepest.depth / mesh.bodies[deepest.body].element_size)
        deepest = {depth, b, o};
    }
  }
  return deepest;
}

}  // namespace slipstick
