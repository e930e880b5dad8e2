#pragma once

#include <slipstick/types.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

namespace slipstick {

/// Stands for no body, no obstacle or no vertex.
inline constexpr int nobody = -1;

/// A vertex whose weight in a contact is below this does not count as carrying it, and is left out of its
/// key. Contacts that close to an edge or a vertex thus share a key, and are merged. A larger value merges
/// contacts that are farther apart. It must stay below one third, or a face could have no carrying vertex.
inline constexpr double least_share = 0.06;

/// Identifies a contact from one solve or step to the next. It holds the obstacle or `nobody`, and then the
/// vertices that carry the contact, in ascending order and padded with `nobody`.
using ContactKey = std::array<int, 5>;

/// The two sides of a mortar contact, as means over an area.
struct MortarPatch {
  /// With their nodes. The first `own_count` are on the site's `body` and add up to 1, and the others to −1.
  std::vector<std::pair<int, double>> weights;
  int own_count;
  double area;  ///< m²
};

/// How a contact acts where a rigid body has a part in it. The sum with these weights is exact for a move in
/// the tangent space of the step's start; see `RigidFrame`.
struct Lever {
  enum class Kind : std::uint8_t {
    carried,         ///< Between the features of meshes, or such features and an obstacle.
    on_shape,        ///< The site's features meet the rigid shape `other_body`.
    between_shapes,  ///< The site's `body` is a rigid shape. Its nodes are its frame, with equal weights.
  };

  Kind kind;

  /// With their nodes: first those that no rigid body carries, and then whole frames.
  std::vector<std::pair<int, double>> weights;

  // The contact's place in the world, m: its mean over the step, and at the end.
  Vector3 middle = Vector3::Zero();
  Vector3 end = Vector3::Zero();

  // What the sum lacks of the relative move at each of those, by the turn that was predicted, m.
  Vector3 middle_move = Vector3::Zero();
  Vector3 end_move = Vector3::Zero();

  /// rad, of the side that turns most. The slip errs by this times an error in `middle`. It is zero in
  /// dynamics, where a step's motion is well predicted.
  double static_turn = 0;

  double swept = 0;   ///< m: how far that turn swings the levers.
  double area = 0;    ///< m², of a flat face of a rigid shape that lies on another. All its contacts give it.
  int face = nobody;  ///< Of a hard mesh that a rigid shape meets.
  int search = 0;     ///< The swept motion that it was made on, as in `Derivation`.
};

/// The bodies that a contact joins, and its two points as weighted sums of nodes.
struct ContactSite {
  ContactKey key{};
  int body = nobody;        ///< The body that the contact pushes along its normal.
  int other_body = nobody;  ///< Equal to `body` in self-contact, and `nobody` against an obstacle.
  std::array<int, 4> nodes{};

  /// Barycentric weights, which sum to 1 on `body` and to −1 on `other_body`. Unused places hold zero.
  std::array<double, 4> weights{};

  /// If set, it takes the place of those weights, which are zero. The first of the `nodes` then owns it.
  std::shared_ptr<const MortarPatch> patch;

  /// Set if a rigid body has a part in it. The weights above then only tell where it lies on the surfaces.
  std::shared_ptr<const Lever> lever;

  /// The obstacle and the two bodies.
  using Partners = std::array<int, 3>;

  int obstacle() const { return key[0]; }
  Partners partners() const { return {obstacle(), body, other_body}; }
  bool involves(int some_body) const { return body == some_body || other_body == some_body; }

  bool is_of_kind(Lever::Kind kind) const { return lever && lever->kind == kind; }

  /// The weighted sum over the nodes. For positions it is the vector between the two contact points, and for
  /// velocities their relative velocity. An obstacle's term is left out.
  Vector3 sum(const Points& by_node) const;

  /// The mean by the magnitudes of the weights. For positions it is the place of the contact.
  Vector3 mean(const Points& by_node) const;

  /// In the world, m. With a rigid body it is the place at the end of the contact's own step.
  Vector3 place(const Points& rest, const Points& displacement) const {
    return lever ? lever->end : mean(rest) + mean(displacement);
  }

  /// Calls `visit(node, weight)` for each node that the contact acts on.
  template <class Visit>
  void for_each_node(const Visit& visit) const {
    if (!lever) return for_each_vertex(visit);
    for (const auto& [node, weight] : lever->weights) visit(node, weight);
  }

  /// Likewise for each vertex of its features. Those are the same nodes unless it has a lever.
  template <class Visit>
  void for_each_vertex(const Visit& visit) const {
    for (std::size_t k = 0; k < 4; ++k) {
      if (weights[k] != 0) visit(nodes[k], weights[k]);
    }
    if (!patch) return;
    for (const auto& [node, weight] : patch->weights) visit(node, weight);
  }

  /// Calls `visit(node, share, side)` for each of those vertices. `side` is 1 on `body` and −1 on
  /// `other_body`, and the shares of each side sum to 1. A share is negative if the point lies just beyond
  /// its feature.
  template <class Visit>
  void for_each_share(const Visit& visit) const {
    constexpr double round_off = 1e-12;
    double side = 1;
    double sum = 0;
    int count = 0;
    for_each_vertex([&](int node, double weight) {
      if (patch) side = count++ < patch->own_count ? 1 : -1;
      visit(node, side * weight, side);
      sum += weight;
      if (other_body != nobody && std::abs(sum - 1) < round_off) side = -1;
    });
  }
};

/// The key of a contact. It leaves out vertices with less than `least_share`, so that a contact on an edge or
/// a vertex has the same key whichever adjoining face finds it.
ContactKey key_of(int obstacle, const std::array<int, 4>& vertices, const std::array<double, 4>& weights);

/// Finds the entry with this key and the most similar normal, or null. The list must be sorted by key.
template <class List>
auto* find_contact(List& list, const ContactKey& key, const Vector3& normal) {
  const auto same = std::ranges::equal_range(
      list, key, {}, [](const auto& entry) -> const ContactKey& { return entry.site.key; });
  return same.empty() ? nullptr : &*std::ranges::max_element(same, {}, [&](const auto& entry) {
    return entry.normal.dot(normal);
  });
}

}  // namespace slipstick
