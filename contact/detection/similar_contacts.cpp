#include "contact/detection/similar_contacts.h"

#include <cmath>

namespace slipstick {
namespace {

/// Between the rows that two contacts have in J. It is that of normals 18° apart, or of points about a fifth
/// of an edge apart.
constexpr double similar_cosine = 0.95;

/// Contacts between shapes have no vertices, and differ by their levers alone.
template <class Visit>
void for_each_term(const ContactSite& site, const Visit& visit) {
  return site.is_of_kind(Lever::Kind::between_shapes) ? site.for_each_node(visit)
                                                      : site.for_each_vertex(visit);
}

double overlap_of(const ContactSite& one, const ContactSite& other) {
  double sum = 0;
  for_each_term(one, [&](int node, double weight) {
    for_each_term(other, [&](int same, double share) { sum += node == same ? weight * share : 0; });
  });
  return sum;
}

Buckets<int> by_their_nodes(std::span<const Candidate> candidates) {
  std::vector<std::pair<int, int>> terms;
  terms.reserve(4 * candidates.size());
  for (int i = 0; i < std::ssize(candidates); ++i)
    for_each_term(candidates[i].site, [&](int node, double /*weight*/) { terms.emplace_back(node, i); });
  return Buckets<int>(terms);
}

}  // namespace

SimilarCandidates::SimilarCandidates(std::span<const Candidate> candidates)
    : candidates_(candidates), by_node_(by_their_nodes(candidates)) {}

std::vector<std::size_t> SimilarCandidates::to(const ContactSite& site, const Vector3& normal) const {
  const int heaviest = site.nodes[std::ranges::max_element(site.weights) - site.weights.begin()];
  std::vector<std::pair<double, std::size_t>> ranked;
  const double own_overlap = overlap_of(site, site);
  for (const int i : by_node_[heaviest]) {
    const Candidate& other = candidates_[i];
    if (other.site.obstacle() != site.obstacle() || (site.lever && other.site.partners() != site.partners()))
      continue;
    const double cosine = other.normal.dot(normal) * overlap_of(site, other.site) /
                          std::sqrt(own_overlap * overlap_of(other.site, other.site));
    if (cosine > similar_cosine) ranked.emplace_back(-cosine, i);
  }
  std::ranges::sort(ranked);
  std::vector<std::size_t> found(ranked.size());
  std::ranges::transform(ranked, found.begin(), &std::pair<double, std::size_t>::second);
  return found;
}

}  // namespace slipstick
