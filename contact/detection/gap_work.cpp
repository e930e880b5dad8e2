#include "contact/detection/gap_work.h"

#include "contact/detection/candidate_corners.h"
#include "contact/detection/shape_sweep.h"
#include "contact/detection/similar_contacts.h"

namespace slipstick {
namespace {

/// The true gaps at the end of a motion, m.
class EndGaps {
 public:
  EndGaps(const SweptMotion& swept, std::span<const RigidSweep> rigids, std::span<const Candidate> fresh)
      : swept_(swept),
        rigids_(rigids),
        fresh_(fresh),
        similar_(fresh),
        positions_(swept.surfaces.positions(swept.end, swept.obstacles, swept.end_time)),
        move_(swept.end - swept.start) {}

  /// The contact may have slid on to the next features, so the least gap of those and of its own counts.
  double at(const Candidate& candidate) const {
    if (candidate.site.patch) return gap_of_patch(candidate.site);
    double gap = candidate.meets_shape() ? distance_to_shape(candidate) : distance_of_pair(candidate);
    for (const std::size_t heir : similar_.to(candidate.site, candidate.normal))
      gap = std::min(gap, fresh_[heir].gap(move_));
    return gap;
  }

 private:
  /// The least among the slave's nodes in it. Where none is listed, it is open by more than a skin.
  double gap_of_patch(const ContactSite& site) const {
    double gap = swept_.surfaces.skins[site.nodes[0]];
    ContactKey key = site.key;
    site.for_each_node([&](int node, double /*weight*/) {
      key[1] = node;
      if (const Candidate* own = find_contact(fresh_, key, Vector3::Zero()))
        gap = std::min(gap, own->gap(move_));
    });
    return gap;
  }

  double distance_to_shape(const Candidate& candidate) const {
    const ContactSite& site = candidate.site;
    const auto distance_to = [&](const Obstacle& obstacle, double time) {
      const Pose pose = obstacle.pose(time);
      Simplex x(3, candidate.derivation.own_corners);
      for (Index k = 0; k < x.cols(); ++k)
        x.col(k) = pose.to_local(swept_.surfaces.origin, positions_.col(site.nodes[k]));
      return gap_at(nearest_point(*obstacle.shape, x), x);
    };
    if (candidate.is_on_shape()) return distance_to(swept_.obstacles[site.obstacle()], swept_.end_time);
    const RigidSweep& rigid = rigids_[swept_.surfaces.parts[site.other_body].rigid];
    return distance_to(rigid.as_obstacle(swept_.surfaces.origin), 1);
  }

  double distance_of_pair(const Candidate& candidate) const {
    const PairVertices x = CandidateCorners(candidate, swept_.surfaces).in(positions_);
    const int own = candidate.derivation.own_corners;
    // A vertex comes before its face.
    return closest_points(own == 2 ? PairKind::edge_edge : PairKind::vertex_face,
                          own == 3 ? x.rowwise().reverse().eval() : x)
        .distance;
  }

  const SweptMotion& swept_;
  std::span<const RigidSweep> rigids_;
  std::span<const Candidate> fresh_;
  SimilarCandidates similar_;
  Points positions_;
  Points move_;
};

/// A contact that bounces is meant to end open. Those between shapes have no features to
/// slide off, and a sheet's thickness rounds its features.
bool may_slide_off(const Candidate& candidate) {
  return candidate.pressed && candidate.thickness == 0 && !candidate.bounces &&
         !candidate.site.is_of_kind(Lever::Kind::between_shapes);
}

}  // namespace

Vector measure_gap_work(const SweptMotion& swept, std::span<const RigidSweep> rigids,
                        std::span<const Candidate> known, std::span<const Candidate> fresh) {
  const Points move = swept.end - swept.start;
  std::optional<EndGaps> gaps;
  const std::vector<CollisionMesh::Part>& parts = swept.surfaces.parts;
  Vector work =
      Vector::Zero(std::ssize(parts) - std::ranges::count(parts, nobody, &CollisionMesh::Part::body));
  for (const Candidate& candidate : known) {
    if (!may_slide_off(candidate)) continue;
    // The thick skins of mortar contact allow a point pair no more than the usual ones.
    const double skin = swept.surfaces.skins[candidate.site.nodes[0]] * CollisionMesh::skin_ratio /
                        parts[candidate.site.body].skin_share;
    const double allowed = std::max(0.0, candidate.gap(move)) + CollisionMesh::longest_inset * skin;
    const Candidate* same = find_contact(fresh, candidate.site.key, candidate.normal);
    if (same != nullptr && same->gap(move) <= allowed) continue;
    if (!gaps) gaps.emplace(swept, rigids, fresh);
    work[candidate.site.body] +=
        std::max(0.0, candidate.normal.dot(candidate.force) * (gaps->at(candidate) - allowed));
  }
  return work;
}

}  // namespace slipstick
