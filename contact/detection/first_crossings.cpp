#include "contact/detection/first_crossings.h"

#include <cmath>

namespace slipstick {
namespace {

/// A node counts as passing through a surface if it has at least this weight in a crossing pair. The value is
/// just below one third, so at least one corner of a face counts.
constexpr double crossing_weight = 0.3;

/// A later candidate opposes that crossing if the node's weight times the cosine between the two pushes is
/// below minus this. Pushes that are sideways, or that hardly act on the node, stay.
constexpr double opposing_push = 0.2;

}  // namespace

FirstCrossings::FirstCrossings(const CollisionMesh& surfaces, std::span<PairResult* const> results)
    : surfaces_(surfaces), times_(surfaces.node_count, INFINITY), pushes_(3, surfaces.node_count) {
  for (const PairResult* next : results) {
    const PairResult& result = *next;
    if (!result.crosses || !result.candidate) continue;
    result.candidate->site.for_each_node([&](int node, double weight) {
      if (std::abs(weight) < crossing_weight || result.time >= times_[node]) return;
      times_[node] = result.time;
      pushes_.col(node) = std::copysign(1.0, weight) * result.candidate->normal;
    });
  }
}

bool FirstCrossings::oppose(const PairResult& result) const {
  bool opposes = false;
  result.candidate->site.for_each_node([&](int node, double weight) {
    opposes = opposes || (result.time > times_[node] &&
                          weight * result.candidate->normal.dot(pushes_.col(node)) < -opposing_push);
  });
  return opposes;
}

bool FirstCrossings::would_hook(const PairResult& result) const {
  const FeaturePair& pair = result.pair;
  if (!result.crosses || pair.kind != PairKind::edge_edge) return false;
  const auto is_border = [&](int number) {
    const Edge& edge = surfaces_.topology.edges[number];
    return edge.is_border() && edge.ends[0] >= surfaces_.node_count;
  };
  const ContactSite& site = result.candidate->site;
  if (!surfaces_.parts[site.body].is_solid() || std::ranges::none_of(pair.features, is_border)) return false;
  bool has_crossed = false;
  site.for_each_node([&](int node, double weight) {
    has_crossed = has_crossed || (result.time > times_[node] && std::abs(weight) >= crossing_weight);
  });
  return has_crossed;
}

}  // namespace slipstick
