#include "src/step/unknowns.h"

namespace slipstick {
namespace {

FreeCoordinates coordinates_for(const Model& model, const State& state, const std::vector<int>& anchored,
                                std::span<const RigidUnknowns> rigids) {
  std::vector<HeldNodes> groups;
  std::vector<int> rigid_nodes;
  for (const RigidUnknowns& rigid : rigids) {
    for (int k = 0; k < rigid.body->node_count; ++k) rigid_nodes.push_back(rigid.body->first_node + k);
  }
  if (!rigids.empty()) groups.push_back({rigid_nodes, {}});
  if (!anchored.empty()) groups.push_back({anchored, {}});
  if (!state.controls.dragged_nodes.empty()) groups.push_back({state.controls.dragged_nodes, {}});
  for (std::size_t p = 0; p < state.pin_holds.size(); ++p) {
    if (state.pin_holds[p]) groups.push_back({state.mesh->pins[p].vertices.nodes, model.pins[p].axes});
  }
  return {state.mesh->node_count(), groups, rigids.empty() ? 0 : rigids.back().first + rigids.back().count};
}

}  // namespace

Unknowns::Unknowns(const Model& model, const State& state, const std::vector<int>& anchored)
    : pin_holds(state.pin_holds),
      dragged_nodes(state.controls.dragged_nodes),
      rigids(rigid_unknowns(model, state, anchored)),
      coordinates(coordinates_for(model, state, anchored, rigids)),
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
  const int of_nodes =
      static_cast<int>(mass.size()) - (rigids.empty() ? 0 : rigids.back().first + rigids.back().count);
  for (Index i = 0; i < of_nodes; ++i) {
    body_mass[body[i]] += mass[i] / 3;
    body_mass_norm[body[i]] += mass[i] * mass[i];
  }
  for (RigidUnknowns& rigid : rigids) {
    const Body& own = *rigid.body;
    rigid.first += of_nodes;
    rigid.part(mass).setConstant(own.mass);
    std::fill_n(body.begin() + rigid.first, rigid.count, own.number);
    body_mass[own.number] = rigid.count > 0 ? own.mass : 0;
    body_mass_norm[own.number] = rigid.count * own.mass * own.mass;
    runs[own.number].can_turn = false;
    for (const int pinned : rigid.pinned_bodies)
      runs[pinned].can_turn = runs[pinned].can_turn && rigid.count == 0;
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
  return {mesh.rest(Eigen::indexing::all, free_nodes), edges};
}

}  // namespace slipstick
