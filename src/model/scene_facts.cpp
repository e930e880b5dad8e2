#include "src/model/scene_facts.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

/// By node: the distance from the nearest shape, or without shapes the height.
Vector clearances(const Model& model, const Discretisation& mesh, const Body& body) {
  Vector clearance = Vector::Constant(body.node_count, INFINITY);
  for (const Obstacle& obstacle : model.obstacles) {
    const Pose pose = obstacle.pose(0);
    for (int i = 0; i < body.node_count && obstacle.shape; ++i) {
      const Vector3 local = pose.to_local(mesh.rest.col(body.first_node + i), Vector3::Zero());
      clearance[i] = std::min(clearance[i], distance(*obstacle.shape, local).value);
    }
  }
  return clearance.allFinite() ? clearance : Vector(body.part(mesh.rest).row(1));
}

/// By body, in a frame whose first axis points up. Empty without gravity.
std::vector<Eigen::AlignedBox3d> upright_boxes(const Model& model, const Discretisation& mesh) {
  const Vector3 gravity = model.gravity(model.time.step * static_cast<double>(model.time.steps));
  if (gravity.isZero(0)) return {};
  const Matrix3 to_frame = frame_from_normal(-gravity.normalized()).transpose();
  std::vector<Eigen::AlignedBox3d> boxes;
  for (const Body& body : mesh.bodies) {
    const Points turned = to_frame * body.outline();
    boxes.emplace_back(turned.rowwise().minCoeff(), turned.rowwise().maxCoeff());
  }
  return boxes;
}

/// Of the bodies whose centres are above its top, and whose bounding boxes overlap its own when seen from
/// above.
double carried_mass(const Discretisation& mesh, std::span<const Eigen::AlignedBox3d> boxes,
                    const Body& body) {
  if (boxes.empty()) return 0;
  const Eigen::AlignedBox3d& own = boxes[body.number];
  double mass = 0;
  for (const Body& other : mesh.bodies) {
    const Eigen::AlignedBox3d& box = boxes[other.number];
    const bool covers = (own.intersection(box).sizes().tail<2>().array() > 0).all();
    if (covers && other.number != body.number && box.center()[0] > own.max()[0]) mass += other.mass;
  }
  return mass;
}

/// Its base is the layer of nodes with the least clearance.
SceneFacts::Body facts_of(const Model& model, const Discretisation& mesh, const Body& body) {
  const Vector clearance = clearances(model, mesh, body);
  const auto acts_on_it = [&](const auto& part) { return part.body == body.number; };
  const bool is_driven =
      std::ranges::any_of(model.pins, acts_on_it) || std::ranges::any_of(model.loads, acts_on_it) ||
      std::ranges::any_of(model.obstacles, [](const Obstacle& one) { return one.moves(); });
  const BodySpec& spec = model.body(body.number);
  const double speed = spec.velocity.norm() + spec.angular_velocity.norm() * body.diagonal / 2;
  const auto in_base = clearance.array() <= clearance.minCoeff() + body.element_size / 4;
  return {body.name,
          body.mass,
          in_base.select(body.part(mesh.mass), 0).sum(),
          body.element_size,
          in_base.count(),
          std::max<Index>(body.traits.sides * std::ssize(vertices_of(body.surface)), frame_size),
          std::cbrt(body.volume) / body.wave_speed,
          speed,
          is_driven};
}

bool has_two_frictions(const ContactSpec& contact) {
  const auto differs = [](const Friction& friction) { return friction.at_rest != friction.slipping; };
  return differs(contact.friction) || std::ranges::any_of(contact.pairs, differs, &PairSpec::friction);
}

}  // namespace

SceneFacts scene_facts(const Model& model, const Discretisation& mesh) {
  const double step = model.time.step;
  SceneFacts facts{model.time.substep(),
                   greatest_over_run(model, [&](double time) { return model.gravity(time + step).norm(); }),
                   {},
                   !model.time.substeps,
                   model.time.is_static(),
                   has_two_frictions(model.contact)};
  // A body alone is unlikely to touch anything, and any method will do.
  if (model.obstacles.empty() && mesh.bodies.size() == 1) return facts;
  const std::vector<Eigen::AlignedBox3d> boxes = upright_boxes(model, mesh);
  for (const Body& body : mesh.bodies)
    facts.bodies.emplace_back(facts_of(model, mesh, body)).carried_mass = carried_mass(mesh, boxes, body);
  return facts;
}

}  // namespace slipstick
