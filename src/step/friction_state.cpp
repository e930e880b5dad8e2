#include "src/step/friction_state.h"

#include <map>

#include "src/step/friction_choice.h"

namespace slipstick {

FrictionStates initial_friction_states(const ContactSpec& contact, Index nodes) {
  FrictionStates states;
  for (int pair = nobody; pair < std::ssize(contact.pairs); ++pair) {
    const FrictionChoice choice{pair};
    const std::optional<double> initial = choice.of(contact).initial_state();
    if (!initial) continue;
    states.resize(contact.pairs.size() + 1);
    states[choice.law_number()].setConstant(nodes, *initial);
  }
  return states;
}

std::vector<StateShare> state_shares(const ContactSpec& contact, const Discretisation& mesh,
                                     std::span<const std::pair<const ContactSite*, double>> loads) {
  std::vector<StateShare> shares;
  std::map<std::pair<std::size_t, int>, double> totals;
  for (std::size_t i = 0; i < loads.size(); ++i) {
    const FrictionChoice choice{pair_of(contact, *loads[i].first)};
    if (!choice.of(contact).initial_state()) continue;
    for_each_keeper(mesh, *loads[i].first, [&](int node, double share) {
      const double weight = share * loads[i].second;
      if (share < least_share || !(weight > 0)) return;
      shares.push_back({i, choice.law_number(), node, weight});
      totals[{choice.law_number(), node}] += weight;
    });
  }
  for (StateShare& share : shares) share.weight /= totals[{share.law, share.node}];
  return shares;
}

void keep_friction_states(const ContactSpec& contact, bool is_continued, State& state) {
  if (state.friction_states.empty()) return;
  if (!is_continued) state.previous_friction_states = state.friction_states;
  std::vector<std::pair<const ContactSite*, double>> loads;
  loads.reserve(state.contacts.size());
  for (const ActiveContact& one : state.contacts) loads.emplace_back(&one.site, one.normal.dot(one.force));
  const std::vector<StateShare> shares = state_shares(contact, *state.mesh, loads);
  for (const StateShare& share : shares) state.friction_states[share.law][share.node] = 0;
  for (const StateShare& share : shares)
    state.friction_states[share.law][share.node] +=
        share.weight * state.contacts[share.contact].friction_state;
}

}  // namespace slipstick
