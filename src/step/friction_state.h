#pragma once

#include "src/step/integrator.h"

// The state of a friction law belongs to material points, and so is kept at the nodes. Of two bodies the
// smaller keeps it, since its points stay in contact as it slides over the other.
namespace slipstick {

FrictionStates initial_friction_states(const ContactSpec& contact, Index nodes);

/// Whether an attempt of statics goes on with a load step that an earlier one has begun.
inline bool continues_step(const State& state, const StepTimes& times) {
  return state.time >= times.end_time;
}

/// Calls `visit(node, share)` for the nodes that keep a contact's state. The shares are positive, and add up
/// to 1.
template <class Visit>
void for_each_keeper(const Discretisation& mesh, const ContactSite& site, const Visit& visit) {
  const auto rank = [&](int body) {
    return std::pair(body == nobody ? INFINITY : mesh.bodies[body].diagonal, body);
  };
  const double kept_side = rank(site.body) < rank(site.other_body) ? 1 : -1;
  // A rigid shape has no vertices, and keeps one state for all its contacts.
  if (const Body& keeper = mesh.bodies[kept_side > 0 ? site.body : site.other_body]; keeper.surface.empty())
    return visit(keeper.first_node, 1.0);
  std::vector<std::pair<int, double>> keepers;
  double sum = 0;
  site.for_each_share([&](int node, double share, double side) {
    if (share > 0 && (site.body == site.other_body || side == kept_side)) {
      keepers.emplace_back(node, share);
      sum += share;
    }
  });
  for (const auto& [node, share] : keepers) visit(node, share / sum);
}

/// What a node takes from the new state of one contact.
struct StateShare {
  std::size_t contact;
  std::size_t law;  ///< In `FrictionStates`.
  int node;
  double weight;  ///< A node's weights add up to 1.
};

/// A node takes the mean of its contacts, by their normal forces, which are given with their sites.
std::vector<StateShare> state_shares(const ContactSpec& contact, const Discretisation& mesh,
                                     std::span<const std::pair<const ContactSite*, double>> loads);

/// Takes the states from `state.contacts`. A node that touches nothing keeps its own.
void keep_friction_states(const ContactSpec& contact, bool is_continued, State& state);

}  // namespace slipstick
