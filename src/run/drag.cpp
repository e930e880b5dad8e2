#include "src/run/drag.h"

#include "src/results/rigid_grid.h"

namespace slipstick {
namespace {

/// A drag closes the distance to its target in about this time, s.
constexpr double response_time = 0.03;

/// It moves at most this many of the body's diagonals in a second, and in a step.
constexpr double top_speed = 5;
constexpr double longest_move = 0.1;

/// By node: the distance at rest from the grip. Infinite where a drag cannot hold.
Vector distances_from(const State& state, const Grip& grip) {
  const Discretisation& mesh = *state.mesh;
  const Body& body = mesh.bodies[grip.body];
  Vector distances = Vector::Constant(mesh.node_count(), INFINITY);
  body.part(distances) = (body.part(mesh.rest).colwise() - grip.rest).colwise().norm();
  for (std::size_t p = 0; p < mesh.pins.size(); ++p) {
    if (state.pin_holds[p]) distances(mesh.pins[p].vertices.nodes).setConstant(INFINITY);
  }
  return distances;
}

}  // namespace

Controls with_drag(const Model& model, const State& state, const std::optional<Grip>& grip) {
  Controls controls = state.controls;
  controls.dragged_nodes.clear();
  controls.drag_velocity.setZero();
  if (!grip) return controls;
  const Discretisation& mesh = *state.mesh;
  const Body& body = mesh.bodies[grip->body];
  const Vector distances = distances_from(state, *grip);
  Index nearest = 0;
  const double least = distances.minCoeff(&nearest);
  if (!std::isfinite(least)) return controls;
  for (int node = 0; node < mesh.node_count(); ++node) {
    if (node == nearest || distances[node] < body.traits.grip_radius * body.diagonal)
      controls.dragged_nodes.push_back(node);
  }

  const double step = model.time.step;
  Vector3 move = std::min(1.0, step / response_time) *
                 ((grip->target - mesh.rest.col(nearest)) - state.displacement.col(nearest));
  move *= std::min(1.0, std::min(top_speed * step, longest_move) * body.diagonal / (move.norm() + 1e-300));
  const int rigid = mesh.surfaces.parts[body.number].rigid;
  const Points held =
      rigid != nobody ? picture_at(*mesh.rigids[rigid], state.displacement)
                      : (mesh.rest + state.displacement)(Eigen::indexing::all, controls.dragged_nodes).eval();
  for (const Obstacle& obstacle : model.obstacles) {
    if (!obstacle.shape) continue;
    const Pose pose = obstacle.pose(state.time + step);
    for (const auto& point : held.colwise()) {
      const Distance away = distance(*obstacle.shape, pose.to_local(point, move));
      move += std::max(0.0, body.thickness / 2 - away.value) * (pose.rotation * away.normal);
    }
  }
  controls.drag_velocity = move / step;
  return controls;
}

}  // namespace slipstick
