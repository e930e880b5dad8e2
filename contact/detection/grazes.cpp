#include "contact/detection/grazes.h"

namespace slipstick {
namespace {

// These are parts of the distance by which the tangent plane comes nearer during the lead. A point that only
// touches a round shape is held by that plane once the shape curves away by a quarter of it. One that would
// go in by the second part really collides.
constexpr double least_curving_share = 0.2;
constexpr double colliding_share = 0.5;

}  // namespace

void mark_grazes(const SweptMotion& swept, std::span<Candidate> candidates) {
  if (swept.lead == 0) return;
  const Points move = swept.end - swept.start;
  std::vector<std::optional<std::pair<Pose, Pose>>> poses(swept.obstacles.size());
  for (Candidate& candidate : candidates) {
    const ContactSite& site = candidate.site;
    if (!candidate.is_on_shape() || candidate.derivation.time < 1) continue;
    const Obstacle& obstacle = swept.obstacles[site.obstacle()];
    if (!obstacle.shape || std::holds_alternative<Plane>(*obstacle.shape)) continue;
    auto& known = poses[site.obstacle()];
    auto [before, after] =
        known ? *known : known.emplace(obstacle.pose(swept.start_time), obstacle.pose(swept.end_time));
    if (!candidate.derivation.is_swept) before.rotation = after.rotation;
    const Vector3 rest = site.sum(swept.surfaces.rest) + swept.surfaces.origin;
    const Vector3 to = after.to_local(rest, site.sum(swept.end));
    const Vector3 ahead = swept.lead * (to - before.to_local(rest, site.sum(swept.start)));
    const double closing = -candidate.normal.dot(after.rotation * ahead);
    if (closing <= 0) continue;
    const double change = distance(*obstacle.shape, to + ahead).value - distance(*obstacle.shape, to).value;
    candidate.grazes = change + closing > least_curving_share * closing &&
                       candidate.gap(move) + change > -colliding_share * closing;
  }
}

}  // namespace slipstick
