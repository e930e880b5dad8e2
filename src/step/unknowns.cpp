#include "src/step/unknowns.h"

namespace slipstick {
namespace {

std::vector<HeldNodes> held_nodes(const Model& model, const State& state, const std::vector<int>& anchored) {
  std::vector<HeldNodes> groups;
  if (!anchored.empty()) groups.push_back({anchored, {}});
  if (!state.controls.dragged_nodes.empty()) groups.push_back({state.controls.dragged_nodes, {}});
  for (std::size_t p = 0; p < state.pin_holds.size(); ++p) {
    if (state.pin_holds[p]) groups.push_back({state.mesh->pins[p].vertices.nodes, model.pins[p].axes});
  }
  return groups;
}

}  // namespace

Unknowns::Unknowns(const Model& model, const State& state, const std::vector<int>& anchored)
    : pin_holds(state.pin_holds),
      dragged_nodes(state.controls.dragged_nodes),
      coordinates(state.mesh->node_count(), held_nodes(model, state, anchored)),
      mass(coordinates.reduce(Points(Vector3::Ones() * state.mesh->mass.transpose()))),
      body(coordinates.size()),
      runs(state.mesh->bodies.size()),
      body_mass(Vector::Zero(std::ssize(runs))),
      body_mass_norm(body_mass) {
  const Discretisation& mesh = *state.mesh;
  for (int node = 0; node < mesh.node_count(); ++node) {
    const int owner = mesh.body_of_node[node];
    Run& run = runs[owner];
    if (coordinates.is_free(node) && run.nodes++ == 0) run.first = coordinates.of(node, 0);
    for (int axis = 0; axis < 3; ++axis) {
      const int unknown = coordinates.of(node, axis);
      if (unknown == FreeCoordinates::held) continue;
      body[unknown] = owner;
      // A pin's axes stay fixed in space.
      if (!coordinates.is_free(node) || !mesh.bodies[owner].is_objective) run.can_turn = false;
    }
  }
  for (Index i = 0; i < mass.size(); ++i) {
    body_mass[body[i]] += mass[i] / 3;
    body_mass_norm[body[i]] += mass[i] * mass[i];
  }
  body_mass_norm = body_mass_norm.cwiseSqrt();
}

Aggregates aggregate_free_nodes(const Discretisation& mesh, const FreeCoordinates& coordinates) {
  const auto number = [&](int node) {
    return coordinates.is_free(node) ? coordinates.of(node, 0) / 3 : Aggregates::held;
  };
  Couplings neighbours(mesh.node_count());
  for (const Body& body : mesh.bodies) {
    const CellTable cells = body.cells();
    for (Index cell = 0; cell < cells.cols(); ++cell)
      join(std::span(cells.col(cell).data(), cells.rows()), neighbours);
  }
  std::vector<int> free_nodes;
  std::vector<Aggregates::Link> edges;
  for (int node = 0; node < mesh.node_count(); ++node) {
    if (!coordinates.is_free(node)) continue;
    free_nodes.push_back(node);
    for (const int other : neighbours[node]) {
      if (number(other) < number(node)) edges.push_back({number(node), number(other)});
    }
  }
  return {mesh.rest(Eigen::all, free_nodes), edges};
}

}  // namespace slipstick
