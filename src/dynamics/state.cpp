#include "src/dynamics/state.h"

#include "contact/guard/leniency.h"
#include "src/dynamics/forces.h"
#include "src/dynamics/integrator.h"
#include "src/dynamics/overlap.h"

namespace slipstick {

Points initial_velocity(const Model& model, const Discretisation& mesh) {
  Points velocity(3, mesh.node_count());
  for (std::size_t b = 0; b < mesh.bodies.size(); ++b) {
    const Body& body = mesh.bodies[b];
    const Points spin =
        cross_matrix(model.body(b).angular_velocity) * (body.part(mesh.rest).colwise() - body.centre);
    body.part(velocity) = spin.colwise() + model.body(b).velocity;
  }
  const Stencil stencil = starting_velocity(0, model.time.step);
  for (std::size_t p = 0; p < model.pins.size(); ++p) {
    const PinSpec& pin = model.pins[p];
    if (pin.until == 0) continue;
    const Vector3 mean = mesh.pins[p].vertices.of(velocity);
    const Offset rate = rate_of(pin.motion, stencil);
    for (const int node : mesh.pins[p].vertices.nodes) {
      velocity.col(node) = rate.translation + rate.rotation * (mesh.rest.col(node) - mesh.pins[p].pivot);
      for (int axis = 0; axis < 3; ++axis) {
        if (pin.free[axis]) velocity(axis, node) = mean[axis];
      }
    }
  }
  return velocity;
}

double kinetic_energy(const Discretisation& mesh, const Points& velocity) {
  return velocity.colwise().squaredNorm().dot(mesh.mass) / 2;
}

void rederive(const Model& model, State& state) {
  const Discretisation& mesh = *state.mesh;
  measure_potentials(mesh, without_translation(mesh, state.previous_displacement), {}, state.previous_strain);
  state.energy.elastic =
      measure_potentials(mesh, without_translation(mesh, state.displacement), {}, state.strain).elastic;
  state.energy.kinetic = kinetic_energy(mesh, state.velocity);
  state.applied_force = dead_loads(model, state, state.time);
  add_following_loads(model, mesh, state.time, state.displacement, state.velocity, state.applied_force);
  if (model.time.integrator == Integrator::newmark) update_newmark_rates(model.time.step, state);
}

State initial_state(const Model& model, const std::shared_ptr<const Discretisation>& mesh, Notes& notes) {
  check_overlap(model, *mesh, notes);
  State state;
  state.displacement = state.previous_displacement = state.pin_force = Points::Zero(3, mesh->node_count());
  state.velocity = state.previous_velocity = initial_velocity(model, *mesh);
  state.strain = state.previous_strain = Vector::Zero(mesh->strain_size);
  state.previous_step = model.time.step;
  state.mesh = mesh;
  state.applied_force = dead_loads(model, state, 0);
  add_following_loads(model, *mesh, 0, state.displacement, state.velocity, state.applied_force);
  state.allowances = Allowances::none(mesh->node_count());
  state.allowances.room = measure_room(mesh->surfaces, model.obstacles, state.displacement, 0);
  // BDF2 has no history yet.
  state.first_order_steps = model.time.integrator == Integrator::bdf2 ? 1 : 0;
  for (const PinSpec& pin : model.pins) state.pin_holds.push_back(pin.until > 0);
  state.energy.initial = state.energy.kinetic = state.energy.peak_supply =
      kinetic_energy(*mesh, state.velocity);
  state.slip = Vector::Zero(std::ssize(mesh->bodies));
  if (model.time.integrator == Integrator::newmark) update_newmark_rates(model.time.step, state);
  return state;
}

}  // namespace slipstick
