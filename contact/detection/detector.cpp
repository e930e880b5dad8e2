#include "contact/detection/detector.h"

#include <cmath>

#include "contact/detection/candidate_revision.h"
#include "contact/detection/mortar_candidates.h"
#include "contact/detection/sheet_shape_candidates.h"
#include "contact/detection/solid_shape_candidates.h"
#include "contact/detection/surface_candidates.h"

namespace slipstick {
namespace {

/// This many searches list leaning candidates with their true gaps. The first solves turn the features most,
/// and each pair that they miss costs another pass. Later searches relax them. Without any, a squeezed solid
/// would bulge out between the few candidates that do not lean.
constexpr int leaning_searches = 2;

/// From this search on, which checks the second solution, every crossing pair is constrained. A normal
/// outside its cones resists sliding, so the admissible candidates get two solves to remove the crossing
/// first.
constexpr int first_constraining_search = 2;

/// Two unit normals are opposite if their sum is shorter than this, which allows for round-off only. At any
/// real angle the node can escape sideways, so the contact problem may still have a solution.
constexpr double opposite_normals = 1e-9;

}  // namespace

Detector::Detector(const CollisionScene& scene, const ContactOffsets& offsets, const Points& start,
                   double start_time, double end_time)
    : scene_(scene),
      offsets_(offsets),
      start_(start),
      start_time_(start_time),
      end_time_(end_time),
      solids_on_shapes_(scene.obstacles, scene.solid_nodes, scene.rest, start, start_time, end_time,
                        scene.lead, scene.reach) {}

SweptMotion Detector::swept_to(const Points& end) const {
  SweptMotion swept{scene_.surfaces, scene_.obstacles, offsets_,        start_, end,
                    start_time_,     end_time_,        scene_.is_pinned};
  swept.lead = scene_.lead;
  swept.reach = scene_.reach;
  swept.memo = scene_.memo;
  return swept;
}

Detection Detector::search(const Points& end, int refinements) const {
  SweptMotion swept = swept_to(end);
  swept.constrains_all_crossings = refinements >= first_constraining_search;
  swept.leaning = refinements < leaning_searches ? Leaning::listed : Leaning::relaxed;
  Detection found;
  find_sheets_on_shapes(swept, found);
  find_solids_on_shapes(swept, found);
  find_on_surfaces(swept, found);
  find_mortar_contacts(swept, found);
  if (!found.candidates.empty()) remove_duplicates(found.candidates, end - start_);
  for (Candidate& candidate : found.candidates)
    candidate.derivation.search = static_cast<std::uint8_t>(searches_);
  return found;
}

void Detector::gather(std::vector<Candidate> candidates) {
  candidates.reserve(candidates.size() + node_planes_.size());
  for (const NodePlane& near : node_planes_) {
    Candidate& candidate = candidates.emplace_back(solids_on_shapes_.candidate(near));
    candidate.site.body = scene_.surfaces.part_of(near.node).body;
    if (const Candidate* known = find_contact(candidates_, candidate.site.key, candidate.normal))
      candidate.force = known->force;
  }
  const auto key = [](const Candidate& candidate) -> const ContactKey& { return candidate.site.key; };
  if (!std::ranges::is_sorted(candidates, {}, key)) std::ranges::stable_sort(candidates, {}, key);
  candidates_ = std::move(candidates);
}

void Detector::look_ahead(const Points& end) {
  node_planes_ = solids_on_shapes_.look_ahead(end);
  candidates_.clear();
  searches_ = 0;
  gather(search(end, 0).candidates);
}

bool Detector::confirm(const Points& end, int refinements, bool may_keep) {
  ++searches_;
  for (NodePlane& near : node_planes_)
    near.pressed = find_contact(candidates_, SolidShapeDetector::key(near), Vector3::Zero())->pressed;
  const bool holds = solids_on_shapes_.confirm(end, searches_, node_planes_);

  Detection found = search(end, refinements + 1);
  crossings_ = std::move(found.crossings);
  penetration_ = found.penetration;
  const Points move = end - start_;
  // Leave out the candidates of solids' vertices on shapes, which `gather` rebuilds from their planes.
  std::vector<Candidate> known;
  std::ranges::copy_if(candidates_, std::back_inserter(known), [&](const Candidate& candidate) {
    return !candidate.is_on_shape() || candidate.derivation.own_corners > 1 ||
           scene_.surfaces.parts[candidate.site.body].is_sheet();
  });
  if (may_keep && holds && crossings_.empty() && candidates_fit(found.candidates, known, move, refinements)) {
    --searches_;
    return true;
  }

  const bool solids_cross = std::ranges::any_of(crossings_, [&](const std::array<int, 4>& vertices) {
    return std::ranges::none_of(vertices,
                                [&](int vertex) { return scene_.surfaces.part_of(vertex).is_sheet(); });
  });
  gather(revise_candidates(std::move(found.candidates), known, move, refinements, solids_cross));
  return false;
}

Penetration Detector::penetration(const Points& end) const {
  Penetration all = solids_on_shapes_.penetration(end);
  all.site.body = scene_.surfaces.part_of(all.site.nodes[0]).body;
  all.add(penetration_);
  return all;
}

std::optional<std::pair<Candidate, Candidate>> Detector::find_pinch(bool needs_skins,
                                                                    bool sheets_yield) const {
  if (std::ranges::none_of(scene_.obstacles, &Obstacle::moves)) return std::nullopt;
  std::vector<const Candidate*> by_node;
  for (const Candidate& candidate : candidates_) {
    if (sheets_yield && scene_.surfaces.parts[candidate.site.body].is_sheet()) continue;
    if (candidate.site.obstacle() != nobody && candidate.site.weights[0] == 1) by_node.push_back(&candidate);
  }
  const auto node = [](const Candidate* candidate) { return candidate->site.nodes[0]; };
  std::ranges::stable_sort(by_node, {}, node);
  for (auto one = by_node.begin(); one != by_node.end(); ++one) {
    for (auto other = one + 1; other != by_node.end() && node(*other) == node(*one); ++other) {
      const bool face_each_other = ((*one)->normal + (*other)->normal).norm() < opposite_normals;
      // Each of the two gaps may be negative by the tolerance.
      const double least_gap =
          needs_skins ? CollisionMesh::longest_inset * scene_.surfaces.skins[node(*one)] - (*one)->tolerance
                      : -(*one)->tolerance;
      if (face_each_other && (*one)->still_gap + (*other)->still_gap < 2 * least_gap)
        return std::pair(**one, **other);
    }
  }
  return std::nullopt;
}

}  // namespace slipstick
