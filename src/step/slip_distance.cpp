#include "src/step/slip_distance.h"

namespace slipstick {

void add_slip_distances(std::span<const ActiveContact> contacts, std::span<const double> distances,
                        Vector& by_node) {
  if (by_node.size() == 0 || contacts.empty()) return;
  const auto for_each_load = [&](const auto& visit) {
    for (std::size_t i = 0; i < contacts.size(); ++i) {
      const double force = contacts[i].normal.dot(contacts[i].force);
      contacts[i].site.for_each_share([&](int node, double share, double /*side*/) {
        if (share >= least_share && force > 0) visit(node, share * force, distances[i]);
      });
    }
  };
  Vector loads = Vector::Zero(by_node.size());
  for_each_load([&](int node, double load, double /*distance*/) { loads[node] += load; });
  for_each_load(
      [&](int node, double load, double distance) { by_node[node] += load / loads[node] * distance; });
}

}  // namespace slipstick
