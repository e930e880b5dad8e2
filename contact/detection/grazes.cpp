#include "contact/detection/grazes.h"

namespace slipstick {
namespace {

/// A shape counts as curved if it falls away from the tangent plane by this part of the approach to that
/// plane.
constexpr double least_curving_share = 0.01;

/// A point really collides if it goes into the shape by this part of that fall. Less is the error of the
/// path.
constexpr double colliding_share = 0.3;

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
    // A point that already slides on the shape starts behind the plane at its end.
    if (closing <= 0 || candidate.start_gap <= candidate.tolerance) continue;
    const double curving =
        distance(*obstacle.shape, to + ahead).value - distance(*obstacle.shape, to).value + closing;
    const double least_gap = candidate.gap(move) + std::min(0.0, curving - closing);
    candidate.grazes = curving > least_curving_share * closing && least_gap > -colliding_share * curving;
  }
}

}  // namespace slipstick
