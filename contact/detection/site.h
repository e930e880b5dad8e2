#pragma once

#include <slipstick/types.h>

#include <algorithm>
#include <array>

namespace slipstick {

inline constexpr int nobody = -1;

/// A vertex with less of a contact's weight than this does not count as carrying it.
inline constexpr double least_share = 0.06;

/// Names a contact from one step to the next: its obstacle or `nobody`, and then the vertices that carry it,
/// ascending and padded with `nobody`.
using ContactKey = std::array<int, 5>;

/// Where a contact is, and between what.
struct ContactSite {
  ContactKey key{};
  int body = nobody;        ///< The one that the normal points at.
  int other_body = nobody;  ///< The same one in self-contact.
  std::array<int, 4> nodes{};
  std::array<double, 4> weights{};  ///< They add up to 1 on `body`, and to −1 on the other. Zero if unused.

  int obstacle() const { return key[0]; }
  bool involves(int some_body) const { return body == some_body || other_body == some_body; }

  /// Of positions, the separation; of velocities, the relative one. An obstacle's part is left out.
  Vector3 sum(const Points& by_node) const;

  /// Of positions, the place of the contact.
  Vector3 mean(const Points& by_node) const;

  /// Calls `visit(node, weight)` for each node in use.
  template <class Visit>
  void for_each_node(const Visit& visit) const {
    for (std::size_t k = 0; k < 4; ++k) {
      if (weights[k] != 0) visit(nodes[k], weights[k]);
    }
  }
};

/// Vertices with a small weight are left out, so that one place has one key whichever faces it is found on.
ContactKey key_of(int obstacle, const std::array<int, 4>& vertices, const std::array<double, 4>& weights);

/// In a list that is sorted by key: the entry with this key and the most similar normal, or null.
template <class List>
auto* find_contact(List& list, const ContactKey& key, const Vector3& normal) {
  const auto same = std::ranges::equal_range(
      list, key, {}, [](const auto& entry) -> const ContactKey& { return entry.site.key; });
  return same.empty() ? nullptr : &*std::ranges::max_element(same, {}, [&](const auto& entry) {
    return entry.normal.dot(normal);
  });
}

}  // namespace slipstick
