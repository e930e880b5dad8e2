#include "src/remesh/transfer.h"

#include <numeric>

#include "src/model/discretise.h"

namespace slipstick {
namespace {

/// False if one of its vertices is gone.
bool renumber_site(const std::vector<int>& numbers, ContactSite& site) {
  // Mortar contacts join solids, which come first and keep their numbers.
  if (site.patch) return true;
  bool remains = true;
  const auto renumber = [&](int& vertex) {
    vertex = vertex >= 0 && vertex < std::ssize(numbers) ? numbers[vertex] : nobody;
    remains = remains && vertex != nobody;
  };
  for (std::size_t k = 0; k < 4; ++k) {
    if (site.key[k + 1] >= 0) renumber(site.key[k + 1]);
    if (site.weights[k] != 0) renumber(site.nodes[k]);
    if (site.weights[k] == 0) site.nodes[k] = 0;
  }
  if (!site.lever) return remains;
  Lever lever = *site.lever;
  for (auto& [node, weight] : lever.weights) renumber(node);
  site.lever = std::make_shared<const Lever>(std::move(lever));
  return remains;
}

}  // namespace

Transfer::Transfer(const Model& model, const State& state, const Revision& revision)
    : state_(state), bodies_(state.mesh->bodies.size()) {
  const std::vector<const ClothBody*>& cloths = state.mesh->cloths;
  std::vector<std::shared_ptr<const Pattern>> patterns(cloths.size());
  for (const Revision::Sheet& sheet : revision.sheets()) {
    if (!sheet.has_changed()) continue;
    Edited& edited = bodies_[sheet.body->number] = {&sheet.moving, sheet.moving.draft().finish()};
    patterns[std::ranges::find(cloths, sheet.body) - cloths.begin()] =
        std::make_shared<const Pattern>(std::move(edited.result.pattern));
  }
  mesh_ = rediscretise(model, state.mesh, patterns);
}

template <class Blend>
Points Transfer::carried(const Points& by_node, const Blend& blend) const {
  Points next(3, mesh_->node_count());
  for (std::size_t b = 0; b < bodies_.size(); ++b) {
    Points own = state_.mesh->bodies[b].part(by_node);
    if (const MovingDraft* moving = bodies_[b].moving) {
      Index vertex = own.cols();
      own.conservativeResize(3, std::ssize(moving->draft().vertices()));
      for (const Birth& birth : moving->draft().births())
        own.col(vertex++) = blend(Vector3(own.col(birth.from)), Vector3(own.col(birth.to)), birth);
      own = own(Eigen::indexing::all, bodies_[b].result.vertices).eval();
    }
    mesh_->bodies[b].part(next) = own;
  }
  return next;
}

Points Transfer::interpolated(const Points& by_node) const {
  return carried(by_node, [](const Vector3& from, const Vector3& to, const Birth& birth) -> Vector3 {
    return from + birth.share * (to - from);
  });
}

void Transfer::carry_motion(std::size_t number, State& next) const {
  const auto& [moving, result] = bodies_[number];
  const Body& body = mesh_->bodies[number];
  const Body& old = state_.mesh->bodies[number];
  Vector free_mass = body.part(mesh_->mass);
  for (int v = 0; v < body.node_count; ++v) {
    next.displacement.col(body.first_node + v) = moving->displacement(result.vertices[v]);
    next.velocity.col(body.first_node + v) = moving->velocity(result.vertices[v]);
    if (moving->is_held(result.vertices[v])) free_mass[v] = 0;
  }
  // The edits kept the momentum where they were made, but for that of the area which a straightened border
  // gained or lost.
  const Vector3 missing = old.mass * mass_mean(*state_.mesh, old, state_.velocity) -
                          body.mass * mass_mean(*mesh_, body, next.velocity);
  const double bearing = free_mass.sum();
  for (int v = 0; v < body.node_count; ++v) {
    if (free_mass[v] > 0) next.velocity.col(body.first_node + v) += missing / bearing;
  }
  if (next.internal.empty()) return;
  InternalVariables& internal = next.internal[number];
  if (internal.folds.size() > 0) internal.folds = result.folds;
  if (internal.limit_stresses.size() > 0) internal.limit_stresses = result.field;
}

ContactOffsets Transfer::carried_offsets() const {
  // The lips of a tear start closer than the thickness, and so may a vertex beside one that does. They get no
  // share of it here, and the next search raises that to what they have.
  ContactOffsets next{carried(state_.offsets.thickness_shares,
                              [](const Vector3& from, const Vector3& to, const Birth& birth) {
                                Vector3 shares = from.cwiseMin(to).array().floor();
                                if (birth.from == birth.to) shares[ContactOffsets::sheet] = 0;
                                return shares;
                              })};
  Points released(3, state_.offsets.released.size());
  for (Index node = 0; node < released.cols(); ++node)
    released.col(node).setConstant(state_.offsets.released[node] ? 1 : 0);
  released = interpolated(released);
  for (const double share : released.row(0)) next.released.push_back(share > 0);
  return next;
}

/// Those whose vertices all remain. They keep their order, and so the contacts do.
std::vector<ActiveContact> Transfer::carried_contacts() const {
  const Discretisation& old = *state_.mesh;
  std::vector<int> numbers(old.surfaces.rest.cols(), nobody);
  for (std::size_t b = 0; b < bodies_.size(); ++b) {
    for (int v = 0; v < mesh_->bodies[b].node_count; ++v) {
      const int before = bodies_[b].moving != nullptr ? bodies_[b].result.vertices[v] : v;
      if (before < old.bodies[b].node_count)
        numbers[old.bodies[b].first_node + before] = mesh_->bodies[b].first_node + v;
    }
  }
  std::iota(numbers.begin() + old.node_count(), numbers.end(), static_cast<int>(mesh_->node_count()));
  std::vector<ActiveContact> contacts;
  for (ActiveContact contact : state_.contacts) {
    if (renumber_site(numbers, contact.site)) contacts.push_back(contact);
  }
  return contacts;
}

State Transfer::state() const {
  State next{.mesh = mesh_,
             .step = state_.step,
             .time = state_.time,
             .displacement = interpolated(state_.displacement),
             .velocity = interpolated(state_.velocity),
             .internal = state_.internal,
             .previous_step = state_.previous_step,
             .pin_force = Points::Zero(3, mesh_->node_count()),
             .first_order_steps = state_.first_order_steps,
             .is_smooth = state_.is_smooth,
             .substeps = state_.substeps,
             .relaxation_span = state_.relaxation_span,
             .controls = state_.controls,
             .pin_holds = state_.pin_holds,
             .contacts = carried_contacts(),
             .offsets = carried_offsets(),
             .energy = state_.energy,
             .slip = state_.slip,
             .footings = state_.footings};
  for (std::size_t b = 0; b < bodies_.size(); ++b) {
    if (bodies_[b].moving != nullptr) carry_motion(b, next);
  }
  next.previous_velocity = next.velocity - interpolated(state_.velocity - state_.previous_velocity);
  if (state_.node_slip.size() > 0)
    next.node_slip = interpolated(state_.node_slip.transpose().replicate<3, 1>()).row(0);
  next.friction_states = state_.friction_states;
  for (Vector& states : next.friction_states) {
    if (states.size() > 0) states = interpolated(states.transpose().replicate<3, 1>()).row(0);
  }
  next.previous_friction_states = next.friction_states;
  next.controls.dragged_nodes.clear();
  // Only bodies that keep their meshes can have controls.
  if (next.controls.force.size() > 0) next.controls.force = interpolated(next.controls.force);
  return next;
}

}  // namespace slipstick
