#include "src/remesh/projection.h"

#include "src/step/contact_passes.h"
#include "src/step/forces.h"
#include "src/step/loads.h"

namespace slipstick {
namespace {

/// The projection is after the jumps of force that are many times the load, so a rough solve will do.
constexpr double projection_tolerance = 0.05;

/// The same under every method, so that runs differ by their steps alone.
SolverSpec projection_solver() {
  return {.method = contact_methods().front(),
          .settings = default_settings(contact_methods().front()),
          .tolerance = projection_tolerance,
          .max_strain_limit_solves = 1,
          .max_tightenings = 0};
}

/// All is at rest, and stays so until `time`: pins and obstacles too.
State standing_still(const State& state) {
  State still = state;
  still.velocity.setZero();
  still.previous_velocity.setZero();

  for (auto& [pin, targets] : still.controls.pin_targets)
    targets = state.displacement(Eigen::indexing::all, state.mesh->pins[pin].vertices.nodes);
  return still;
}

/// By node: the normal of the surface that it lies on, or zero.
Points support_normals(const State& state) {
  Points normals = Points::Zero(3, state.mesh->node_count());
  for (const ActiveContact& contact : state.contacts) {
    contact.site.for_each_vertex([&](int node, double weight) {
      if (std::abs(weight) > 1 - least_share) normals.col(node) = std::copysign(1.0, weight) * contact.normal;
    });
  }
  return normals;
}

/// Those that stick, and those that lie on a surface, as a new one between two on a plane does. A loose solve
/// would let them creep and sink. Rigid bodies stay too.
std::vector<int> anchored_nodes(const State& state, const Points& supports) {
  std::vector<int> nodes;
  for (int node = 0; node < supports.cols(); ++node) {
    if (supports.col(node).norm() > 1 - 1e-6) nodes.push_back(node);
  }
  for (const ActiveContact& contact : state.contacts) {
    contact.site.for_each_vertex([&](int node, double weight) {
      if (!contact.sliding && std::abs(weight) > 0.3) nodes.push_back(node);
    });
  }
  for (const RigidBody* rigid : state.mesh->rigids) nodes.push_back(rigid->first_node);
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  for (std::size_t p = 0; p < state.pin_holds.size(); ++p) {
    const std::vector<int>& pinned = state.mesh->pins[p].vertices.nodes;
    if (state.pin_holds[p])
      std::erase_if(nodes, [&](int node) { return std::ranges::binary_search(pinned, node); });
  }
  return nodes;
}

/// The projection's forces start the next step's solve. It knows nothing of slip, or of the force on what it
/// held.
std::vector<ActiveContact> contacts_after(const Attempt& attempt, const std::vector<ActiveContact>& before) {
  std::vector<ActiveContact> contacts;
  std::ranges::remove_copy_if(before, std::back_inserter(contacts), &ActiveContact::sliding);
  for (const ContactMotion& motion : attempt.contacts) {
    const ActiveContact* old = find_contact(before, motion.contact.site.key, motion.contact.normal);
    if (old != nullptr && !old->sliding) continue;
    ActiveContact& contact = contacts.emplace_back(motion.contact);
    contact.slip_speed = old != nullptr ? old->slip_speed : -1;
    contact.sliding = contact.sliding || old != nullptr;
    contact.is_in_gross_slip = old != nullptr && old->is_in_gross_slip;
    contact.landing = old != nullptr && old->landing;
  }
  std::ranges::stable_sort(contacts, {}, [](const ActiveContact& contact) { return contact.site.key; });
  return contacts;
}

/// By node: what the loads, the elements and the latest contacts would give it if nothing moved. A pinned
/// node has its own acceleration, since its reaction belongs to one mesh.
Points acceleration_at_rest(const Model& model, const State& state) {
  const Discretisation& mesh = *state.mesh;
  const Loads loads(model, mesh, state.time);
  Points force = loads.dead(state.controls);
  loads.add_followers(state.displacement, Points::Zero(3, mesh.node_count()), force);
  for (const ActiveContact& contact : state.contacts)
    contact.site.for_each_node([&](int node, double weight) { force.col(node) += weight * contact.force; });
  Points resistance = -force;
  add_internal_gradient(mesh, without_translation(mesh, state.displacement), {.internal = &state.internal},
                        resistance);
  Points acceleration = -resistance * mesh.mass.cwiseInverse().asDiagonal();
  for (std::size_t p = 0; p < mesh.pins.size(); ++p) {
    if (!state.pin_holds[p]) continue;
    for (const int node : mesh.pins[p].vertices.nodes)
      acceleration.col(node) =
          (state.velocity.col(node) - state.previous_velocity.col(node)) / state.previous_step;
  }
  return acceleration;
}

}  // namespace

bool project(const Model& model, const State& before, const Transfer& transfer, double span, State& state) {
  const Points acceleration = transfer.interpolated(acceleration_at_rest(model, before));
  const double time = state.time;
  const State still = standing_still(state);
  Stopwatch unused;
  Workspace workspace(model, unused, projection_solver(),
                      anchored_nodes(state, transfer.interpolated(support_normals(before))));
  workspace.follow(still);
  const StepTimes times{Integrator::backward_euler,     time, time, span, span, span,
                        {{time, time, time}, {0, 0, 0}}};
  Attempt attempt = attempt_step(model, still, workspace,
                                 {times, state.displacement, -span * acceleration, {}, state.internal});
  // A solve that stops short has still gained. But contacts that never settled may have wedged, and their
  // huge forces would then both strain the cloth and hide in the residual.
  const double usable_residual = attempt.has_settled ? 1 : projection_tolerance;
  if (!(attempt.residual < usable_residual) || !attempt.infeasibility.empty()) return false;
  state.contacts = contacts_after(attempt, state.contacts);
  state.displacement = std::move(attempt.displacement);
  state.offsets = std::move(attempt.offsets);
  state.internal = std::move(attempt.internal);
  return true;
}

}  // namespace slipstick
