#include "contact/detection/site.h"

#include <cmath>

namespace slipstick {

Vector3 ContactSite::sum(const Points& by_node) const {
  Vector3 total = Vector3::Zero();
  for_each_node([&](int node, double weight) { total += weight * by_node.col(node); });
  return total;
}

Vector3 ContactSite::mean(const Points& by_node) const {
  Vector3 total = Vector3::Zero();
  double shares = 0;
  for_each_share([&](int node, double share, double side) {
    // A mortar contact lies on its slave. Dual weights have both signs, and keep them.
    const double weight = !patch ? std::abs(share) : side > 0 ? share : 0;
    total += weight * by_node.col(node);
    shares += weight;
  });
  return total / shares;
}

ContactKey key_of(int obstacle, const std::array<int, 4>& vertices, const std::array<double, 4>& weights) {
  ContactKey key{obstacle, nobody, nobody, nobody, nobody};
  std::size_t end = 1;
  for (std::size_t k = 0; k < 4; ++k) {
    if (std::abs(weights[k]) < least_share) continue;
    std::size_t place = end++;
    for (; place > 1 && key[place - 1] > vertices[k]; --place) key[place] = key[place - 1];
    key[place] = vertices[k];
  }
  return key;
}

}  // namespace slipstick
