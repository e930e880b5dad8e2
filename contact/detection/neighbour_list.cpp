#include "contact/detection/neighbour_list.h"

namespace slipstick {
namespace {

/// A vertex's margin, as a part of its shortest edge. Two such margins stay below the height of a fair
/// triangle, so that few neighbours within one surface are listed.
constexpr double margin_share = 0.15;

/// Building a list costs about three searches. It is built if it should last for this many motions.
constexpr double least_motions = 6;

Vector margins_of(const CollisionMesh& surfaces) {
  Vector margins = Vector::Constant(surfaces.rest.cols(), INFINITY);
  for (const CollisionMesh::Part& part : surfaces.parts) {
    for (const int vertex : part.outer_vertices) {
      double shortest = part.element_size;
      for (const int other : surfaces.neighbours[vertex])
        shortest = std::min(shortest, (surfaces.rest.col(other) - surfaces.rest.col(vertex)).norm());
      margins[vertex] = margin_share * shortest;
    }
  }
  return margins;
}

}  // namespace

bool NeighbourList::covers(const Request& request) const {
  if (places_.size() == 0 || request.roots != roots_ || request.resting_reach != resting_reach_) return false;
  for (Index v = 0; v < places_.cols(); ++v) {
    const double room = margins_[v] - request.moving_reach[v];
    const double moved = std::max((request.start.col(v) - places_.col(v)).squaredNorm(),
                                  (request.end.col(v) - places_.col(v)).squaredNorm());
    if (!(moved <= room * std::abs(room))) return false;
  }
  return true;
}

void NeighbourList::build(const CollisionMesh& surfaces, const Request& request) {
  places_ = request.end;
  resting_reach_ = request.resting_reach;
  roots_ = request.roots;
  const Vector reach = margins_.array().isFinite().select(resting_reach_ + margins_, 0);
  const ByTask<FeaturePair> found =
      BroadPhase(surfaces, places_, places_, reach)
          .collect<FeaturePair>(roots_, [&](const FeaturePair& pair, std::vector<FeaturePair>& near) {
            const Eigen::Vector4d own = reach(pair.vertices);
            const int split = first_size(pair.kind);
            if (closest_points(pair.kind, pair.in(places_)).distance <=
                own.head(split).maxCoeff() + own.tail(4 - split).maxCoeff())
              near.push_back(pair);
          });
  pairs_.clear();
  for (const std::vector<FeaturePair>& near : found) pairs_.insert(pairs_.end(), near.begin(), near.end());
}

const std::vector<FeaturePair>* NeighbourList::pairs_for(const CollisionMesh& surfaces,
                                                         const Request& request) {
  if (margins_.size() == 0) margins_ = margins_of(surfaces);
  if (covers(request)) return &pairs_;
  for (Index v = 0; v < margins_.size(); ++v) {
    const double move = (request.end.col(v) - request.start.col(v)).norm();
    if (!(least_motions * move + request.moving_reach[v] <= margins_[v])) return nullptr;
  }
  build(surfaces, request);
  return &pairs_;
}

}  // namespace slipstick
