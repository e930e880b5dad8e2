#include "contact/detection/carried_search.h"

#include <algorithm>

namespace slipstick {
namespace {

// As parts of a skin or a thickness: how far each side may move, and how far a pair may overlap beforehand.
// Two such moves bring no unlisted pair into contact, and leave the inset surfaces of a listed one apart.
constexpr double carried_move_share = 0.2;
constexpr double carried_overlap_share = 0.25;

/// A vertex's skin as it would be without mortar contact, whose guard is far thinner than its skin. m.
double plain_skin(const CollisionMesh& surfaces, int vertex) {
  return CollisionMesh::skin_ratio / surfaces.part_of(vertex).skin_share * surfaces.skins[vertex];
}

}  // namespace

bool CarriedSearch::Shift::is_within(double room) const {
  const auto is_short = [&](const Points& moves) {
    return (moves.colwise().squaredNorm().array() < room * room).all();
  };
  return is_short(vertices) && std::ranges::all_of(shapes, is_short);
}

double CarriedSearch::Shift::opening(const SweptMotion& swept, const Candidate& candidate) const {
  Vector3 apart = candidate.site.sum(vertices);
  const int obstacle = candidate.site.obstacle();
  if (candidate.is_on_shape()) {
    if (shapes[obstacle].size() > 0) apart -= candidate.site.sum(shapes[obstacle]);
  } else if (obstacle != nobody) {
    const auto part = std::ranges::find(swept.surfaces.parts, obstacle, &CollisionMesh::Part::obstacle);
    for (int k = 0; k < 3; ++k)
      apart -= candidate.anchor_weights[k] * vertices.col(part->first_vertex + candidate.anchor[k]);
  }
  return candidate.normal.dot(apart);
}

CarriedSearch::Shift CarriedSearch::shift_to(const SweptMotion& swept, const Points& displacement,
                                             double time) const {
  const CollisionMesh& surfaces = swept.surfaces;
  Shift shift{surfaces.positions(displacement, swept.obstacles, time) - places_,
              std::vector<Points>(poses_.size())};
  for (std::size_t o = 0; o < poses_.size(); ++o) {
    if (!swept.obstacles[o].shape || !swept.obstacles[o].moves()) continue;
    const Pose& before = poses_[o];
    const Pose after = swept.obstacles[o].pose(time);
    const Matrix3 turn = (after.rotation - before.rotation) * before.rotation.transpose();
    const Vector3 centre = (before.placed_centre - surfaces.origin) + before.shift;
    shift.shapes[o] = (turn * places_.leftCols(surfaces.node_count)).colwise() +
                      (after.shift - before.shift - turn * centre);
  }
  return shift;
}

void CarriedSearch::keep(const SweptMotion& swept, const Detection& found) {
  room_ = 0;
  if (!found.crossings.empty() || found.enters_shape || found.penetration.unallowed_depth > 0) return;
  const CollisionMesh& surfaces = swept.surfaces;
  double least = INFINITY;
  for (const CollisionMesh::Part& part : surfaces.parts) {
    if (part.body == nobody) continue;
    for (const int vertex : part.outer_vertices)
      least = std::min(least, part.radius + plain_skin(surfaces, vertex));
  }
  const Points move = swept.end - swept.start;
  end_gaps_.resize(std::ssize(found.candidates));
  for (Index i = 0; const Candidate& candidate : found.candidates) {
    const double distance = candidate.thickness + plain_skin(surfaces, candidate.site.nodes[0]);
    const double gap = end_gaps_[i++] = candidate.gap(move);
    if (candidate.derivation.time < 1 || candidate.deferred_gap - gap > carried_overlap_share * distance)
      return;
    least = std::min(least, distance);
  }
  candidates_ = found.candidates;
  places_ = surfaces.positions(swept.end, swept.obstacles, swept.end_time);
  poses_.clear();
  for (const Obstacle& obstacle : swept.obstacles) poses_.push_back(obstacle.pose(swept.end_time));
  start_time_ = swept.start_time;
  room_ = carried_move_share * least;
}

std::optional<Detection> CarriedSearch::carry_to(const SweptMotion& swept) const {
  if (room_ == 0) return std::nullopt;
  const Shift end = shift_to(swept, swept.end, swept.end_time);
  if (!end.is_within(room_)) return std::nullopt;
  const Shift start = shift_to(swept, swept.start, swept.start_time);
  // From the kept search's own start, the whole path is as near to the kept one as its end is.
  if (swept.start_time != start_time_ && !start.is_within(room_)) return std::nullopt;
  const Points move = swept.end - swept.start;
  Detection found{candidates_};
  for (Index i = 0; Candidate& candidate : found.candidates) {
    const double end_gap = end_gaps_[i] + end.opening(swept, candidate);
    candidate.start_gap = end_gaps_[i++] + start.opening(swept, candidate);
    candidate.still_gap = end_gap - candidate.normal.dot(candidate.site.sum(move));
    if (!candidate.leans) found.penetration.add(candidate.deferred_gap - end_gap, INFINITY, candidate.site);
  }
  return found;
}

}  // namespace slipstick
