#include "contact/guard/offsets.h"

#include "contact/detection/rigid_sweep.h"
#include "contact/guard/standstill.h"

namespace slipstick {

Points measure_thickness_shares(const CollisionMesh& surfaces, std::span<const Obstacle> obstacles,
                                const Points& displacement, double time) {
  Points shares = Points::Ones(3, surfaces.node_count);
  if (std::ranges::none_of(surfaces.parts, &CollisionMesh::Part::is_sheet)) return shares;
  const std::vector<Obstacle> all = with_rigid_shapes(obstacles, surfaces, displacement);
  for (const Candidate& candidate : candidates_at_standstill(surfaces, all, displacement, {time, time}, 0)) {
    const ContactSite& site = candidate.site;
    const double gap = candidate.start_gap - candidate.deferred_gap;
    if (candidate.thickness == 0 || gap >= -candidate.tolerance) continue;
    ContactOffsets::Neighbour neighbour = ContactOffsets::mesh;
    if (site.obstacle() != nobody && all[site.obstacle()].shape) neighbour = ContactOffsets::shape;
    if (site.other_body != nobody && surfaces.parts[site.body].is_sheet() &&
        surfaces.parts[site.other_body].is_sheet())
      neighbour = ContactOffsets::sheet;
    site.for_each_node([&](int node, double /*weight*/) {
      if (surfaces.part_of(node).is_sheet())
        shares(neighbour, node) = std::clamp(1 + gap / candidate.thickness, 0.0, shares(neighbour, node));
    });
  }
  return shares;
}

}  // namespace slipstick
