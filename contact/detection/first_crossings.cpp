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
      earliest_ = std::min(earliest_, result.time);
      pushes_.col(node) = std::copysign(1.0, weight) * result.candidate->normal;
    });
  }
}

bool FirstCrossings::precede(const PairResult& result) const {
  if (result.time <= earliest_) return false;
  bool has_crossed = false;
  result.candidate->site.for_each_node([&](int node, double weight) {
    has_crossed = has_crossed || (result.time > times_[node] && std::abs(weight) >= crossing_weight);
  });
  return has_crossed;
}

bool FirstCrossings::oppose(const PairResult& result) const {
  if (result.time <= earliest_) return false;
  bool opposes = false;
  result.candidate->site.for_each_node([&](int node, double weight) {
    opposes = opposes || (result.time > times_[node] &&
                          weight * result.candidate->normal.dot(pushes_.col(node)) < -opposing_push);
  });
  return opposes;
}

bool FirstCrossings::is_behind_open_mesh(const PairResult& result) const {
  const CollisionMesh::Part& other = surfaces_.part_of(std::ranges::max(result.pair.vertices));
  return other.obstacle != nobody && !other.is_closed &&
         surfaces_.parts[result.candidate->site.body].is_solid() && precede(result) &&
         (result.time < 1 || oppose(result));
}

}  // namespace slipstick
