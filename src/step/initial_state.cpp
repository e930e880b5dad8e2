#include "src/step/initial_state.h"

#include "contact/guard/offsets.h"
#include "src/model/overlap.h"
#include "src/step/derived_state.h"
#include "src/step/friction_state.h"
#include "src/step/rigid_step.h"

namespace slipstick {

Placing Placing::of(const Discretisation& mesh) {
  Placing placing{mesh.rest, Points(3, mesh.bodies.size()), Points(3, mesh.pins.size())};
  for (const Body& body : mesh.bodies) placing.centres.col(body.number) = body.centre;
  for (Index p = 0; p < placing.pivots.cols(); ++p) placing.pivots.col(p) = mesh.pins[p].pivot;
  return placing;
}

Twist initial_twist(const Model& model, const RigidBody& body, const Stencil& stencil) {
  const RigidSpec& spec = body.spec_in(model);
  const Twist driven = model.time.is_static() ? Twist() : driven_velocity(spec, stencil);
  return Twist{spec.velocity, spec.angular_velocity} + RigidUnknowns{&body, spec.is_free}.held_part(driven);
}

Points initial_velocity(const Model& model, const Discretisation& mesh, const Placing& placing) {
  Points velocity(3, mesh.node_count());
  for (std::size_t b = 0; b < mesh.bodies.size(); ++b) {
    const Body& body = mesh.bodies[b];
    const Points spin = cross_matrix(model.body(b).angular_velocity) *
                        (body.part(placing.vertices).colwise() - placing.centres.col(body.number));
    body.part(velocity) = spin.colwise() + model.body(b).velocity;
  }
  const Stencil stencil = starting_velocity(0, model.time.step);
  std::map<int, Twist> twists;
  const auto rigid_velocity = [&](int body, int node) -> Vector3 {
    const Twist& twist = twists.at(body);
    return twist.linear +
           cross_matrix(twist.angular) * (placing.vertices.col(node) - placing.centres.col(body));
  };
  for (const RigidBody* body : mesh.rigids) {
    twists[body->number] = initial_twist(model, *body, stencil);
    for (int node = body->first_node; node < body->first_node + body->node_count; ++node)
      velocity.col(node) = rigid_velocity(body->number, node);
  }
  for (std::size_t p = 0; p < model.pins.size() && !model.time.is_static(); ++p) {
    const PinSpec& pin = model.pins[p];
    if (pin.until == 0) continue;
    const Vector3 mean = mesh.pins[p].vertices.of(velocity);
    const Offset rate = rate_of(pin.motion, stencil);
    for (const int node : mesh.pins[p].vertices.nodes) {
      const Vector3 arm = placing.vertices.col(node) - placing.pivots.col(static_cast<Index>(p));
      const Vector3 driven =
          pin.carrier != nobody ? rigid_velocity(pin.carrier, node) : rate.translation + rate.rotation * arm;
      for (int axis = 0; axis < 3; ++axis) {
        if (pin.axes[axis] != Hold::loose)
          velocity(axis, node) = (pin.axes[axis] == Hold::tied ? mean : driven)[axis];
      }
    }
  }
  return velocity;
}

Internals initial_internals(const Discretisation& mesh) {
  Internals internal;
  for (const Body& body : mesh.bodies) {
    std::optional<InternalVariables> own = body.initial_internal();
    if (!own) continue;
    internal.resize(mesh.bodies.size());
    internal[body.number] = std::move(*own);
  }
  return internal;
}

State initial_state(const Model& model, const std::shared_ptr<const Discretisation>& mesh, Notes& notes) {
  check_overlap(model, *mesh, notes);
  State state;
  state.displacement = state.previous_displacement = state.pin_force = Points::Zero(3, mesh->node_count());
  state.velocity = state.previous_velocity = initial_velocity(model, *mesh, Placing::of(*mesh));
  state.internal = initial_internals(*mesh);
  state.previous_step = model.time.substep();
  state.mesh = mesh;
  state.offsets = ContactOffsets::none(mesh->node_count());
  state.offsets.thickness_shares =
      measure_thickness_shares(mesh->surfaces, model.obstacles, state.displacement, 0);
  // BDF2 has no history yet.
  state.first_order_steps = model.time.integrator == Integrator::bdf2 ? 1 : 0;
  for (const PinSpec& pin : model.pins) state.pin_holds.push_back(pin.until > 0);
  state.slip = Vector::Zero(std::ssize(mesh->bodies));
  state.node_slip = Vector::Zero(mesh->node_count());
  state.friction_states = initial_friction_states(model.contact, mesh->node_count());
  state.footings.resize(mesh->bodies.size());
  update_derived(model, state);
  state.energy.initial = state.energy.peak_supply = state.energy.kinetic + state.energy.elastic;
  return state;
}

}  // namespace slipstick
