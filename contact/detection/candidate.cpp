#include "contact/detection/candidate.h"

#include <tuple>

#include "geometry/mesh/buckets.h"

namespace slipstick {

void remove_duplicates(std::vector<Candidate>& candidates, const Points& move) {
  // Normals within this cosine (11°) count as the same. Nearly parallel constraints at one place make the
  // contact problem ill-conditioned, while a vertex in a groove needs the normals of both walls.
  constexpr double duplicate_cosine = 0.98;
  // A sheet's slack is wide. All of it would let an edge displace the face beside it, and tilt its normal.
  constexpr double sheet_tie_share = 1e-3;
  struct Rank {
    ContactKey key;
    bool leans;
    double gap;
    std::size_t index;
  };
  // They are sorted by the lowest vertex of their keys first, and by the obstacle last.
  std::vector<std::pair<int, Rank>> numbered(candidates.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    // Among gaps that agree to within the slack, prefer the contact that lies closest to a node. Otherwise
    // round-off would choose.
    const Candidate& candidate = candidates[i];
    // The whole overlap of solids counts. A pair of inset surfaces would otherwise displace the true ones,
    // and they would never part.
    const double gap = candidate.gap(move) - (candidate.thickness == 0 ? candidate.deferred_gap : 0);
    const double tie = (candidate.thickness > 0 ? sheet_tie_share : 1) * candidate.slack;
    const ContactKey& key = candidate.site.key;
    numbered[i] = {key[1] - nobody,
                   {key, candidate.leans, gap - tie * std::ranges::max(candidate.site.weights), i}};
  }
  std::vector<Rank> ranks = Buckets<Rank>(numbered).sorted_by(
      [](const Rank& rank) { return std::tie(rank.key, rank.leans, rank.gap, rank.index); });
  std::ranges::stable_sort(ranks, {}, [](const Rank& rank) { return rank.key[0]; });
  std::vector<Candidate> kept;
  kept.reserve(candidates.size());
  for (const Rank& rank : ranks) {
    const Candidate& candidate = candidates[rank.index];
    bool is_duplicate = false;
    for (auto other = kept.rbegin(); other != kept.rend() && other->site.key == rank.key; ++other) {
      is_duplicate = is_duplicate || other->normal.dot(candidate.normal) > duplicate_cosine;
    }
    if (!is_duplicate) kept.push_back(candidate);
  }
  candidates = std::move(kept);
}

}  // namespace slipstick
