#include "contact/guard/squeeze.h"

#include <map>

namespace slipstick {
namespace {

/// Two pushes are in line if their cosine exceeds this (26°). In a wider wedge a sheet can slide out.
constexpr double in_line_cosine = 0.9;

/// A node is squeezed once its room is below this many radii. It is above zero, so that rollers can draw a
/// sheet in that only touches them.
constexpr double touching_room = 0.2;

/// How many layers a push is followed through. It only bounds the search.
constexpr int most_layers = 64;

/// An obstacle's push that reaches a node, and the sum of the gaps on its way there, m.
struct Backing {
  Vector3 direction = Vector3::Zero();
  double room = INFINITY;
};

/// The tightest backing from each of two opposite sides.
struct Sides {
  std::array<Backing, 2> backings;

  /// True if that side had none so tight.
  bool offer(const Backing& backing) {
    Backing& known = backings[backings[0].direction.dot(backing.direction) >= 0 ? 0 : 1];
    if (backing.room >= known.room) return false;
    known = backing;
    return true;
  }

  bool squeeze(double radius) const {
    return backings[0].direction.dot(backings[1].direction) < -in_line_cosine &&
           backings[0].room + backings[1].room < touching_room * radius;
  }
};

template <class Visit>
void for_each_carrier(const ContactSite& site, double side, const Visit& visit) {
  site.for_each_share([&](int node, double share, double own_side) {
    if (own_side == side && share >= least_share) visit(node, share);
  });
}

/// The carrier with the greatest share, and that share.
std::pair<double, int> nearest_carrier(const ContactSite& site, double side) {
  std::pair<double, int> nearest{0, nobody};
  for_each_carrier(site, side, [&](int node, double share) { nearest = std::max(nearest, {share, node}); });
  return nearest;
}

/// Follows the pushes of the obstacles through the sheets.
class Backings {
 public:
  /// With `at_vertices`, a push reaches a node only by a contact at that vertex. Otherwise the contacts on
  /// its edges and faces count too.
  Backings(const CollisionMesh& surfaces, std::span<const Candidate> candidates, const Points& move,
           bool at_vertices)
      : surfaces_(surfaces), at_vertices_(at_vertices) {
    std::vector<std::pair<const Candidate*, double>> between_sheets;
    for (const Candidate& candidate : candidates) {
      const ContactSite& site = candidate.site;
      // A rigid body that follows a motion pushes as an obstacle does.
      if (surfaces.is_driven(site.body) && site.other_body != nobody &&
          surfaces.parts[site.other_body].is_sheet())
        offer(site, -1, {-candidate.normal, whole_thickness_gap(surfaces, candidate, move)});
      if (!surfaces.parts[site.body].is_sheet()) continue;
      if (site.obstacle() != nobody || surfaces.is_driven(site.other_body)) {
        offer(site, 1, {candidate.normal, whole_thickness_gap(surfaces, candidate, move)});
      } else if (surfaces.parts[site.other_body].is_sheet()) {
        between_sheets.emplace_back(&candidate, whole_thickness_gap(surfaces, candidate, move));
      }
    }
    bool spreads = !by_node_.empty();
    for (int layer = 0; spreads && layer < most_layers; ++layer) {
      spreads = false;
      for (const auto& [candidate, gap] : between_sheets) {
        for (const double side : {1.0, -1.0}) spreads = pass_on(*candidate, side, gap) || spreads;
      }
    }
  }

  /// The nodes that have no room, each with the direction of one push.
  std::map<int, Vector3> squeezed() const {
    std::map<int, Vector3> axes;
    for (const auto& [node, sides] : by_node_) {
      if (sides.squeeze(surfaces_.part_of(node).radius)) axes[node] = sides.backings[0].direction;
    }
    return axes;
  }

 private:
  /// Gives a backing to the nodes on one side of a site. True if some node had none so tight.
  bool offer(const ContactSite& site, double side, const Backing& backing) {
    bool is_tighter = false;
    for_each_carrier(site, side, [&](int node, double share) {
      if (!at_vertices_ || share > 1 - least_share) is_tighter = by_node_[node].offer(backing) || is_tighter;
    });
    return is_tighter;
  }

  /// Passes a push on through a contact between sheets, to the nodes on its `side`.
  bool pass_on(const Candidate& candidate, double side, double gap) {
    const auto found = by_node_.find(nearest_carrier(candidate.site, -side).second);
    if (found == by_node_.end()) return false;
    for (const Backing& backing : found->second.backings) {
      if (side * backing.direction.dot(candidate.normal) > in_line_cosine)
        return offer(candidate.site, side, {backing.direction, backing.room + gap});
    }
    return false;
  }

  const CollisionMesh& surfaces_;
  bool at_vertices_;
  std::map<int, Sides> by_node_;
};

}  // namespace

double whole_thickness_gap(const CollisionMesh& surfaces, const Candidate& candidate, const Points& move) {
  const ContactSite& site = candidate.site;
  const double whole = surfaces.parts[site.body].radius +
                       (site.other_body != nobody ? surfaces.parts[site.other_body].radius : 0);
  return candidate.gap(move) - candidate.deferred_gap + candidate.thickness - whole;
}

std::vector<SqueezedNode> find_squeezed(const CollisionMesh& surfaces, std::span<const Candidate> candidates,
                                        const Points& move) {
  const std::map<int, Vector3> near = Backings(surfaces, candidates, move, false).squeezed();
  if (near.empty()) return {};
  std::map<int, Vector3> axes = Backings(surfaces, candidates, move, true).squeezed();
  // A jaw that is narrower than an element may have no vertex under it. The nearest then stands for it.
  const auto is_squeezed = [&](int node) { return axes.contains(node); };
  for (const Candidate& candidate : candidates) {
    for (const double side : {1.0, -1.0}) {
      const auto found = near.find(nearest_carrier(candidate.site, side).second);
      if (found != near.end() && std::ranges::none_of(surfaces.neighbours[found->first], is_squeezed))
        axes.insert(*found);
    }
  }
  std::vector<SqueezedNode> nodes;
  nodes.reserve(axes.size());
  for (const auto& [node, axis] : axes) nodes.push_back({node, axis});
  return nodes;
}

}  // namespace slipstick
