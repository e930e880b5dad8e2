#pragma once

#include <span>

#include "contact/detection/candidate.h"
#include "geometry/mesh/buckets.h"

namespace slipstick {

/// Finds the candidates that hold nearly the same constraint as some contact, whatever their keys. A contact
/// changes its key when it slides on to the next face.
class SimilarCandidates {
 public:
  /// The candidates must outlive it.
  explicit SimilarCandidates(std::span<const Candidate> candidates);

  /// The positions of those that are similar, the most similar first.
  std::vector<std::size_t> to(const ContactSite& site, const Vector3& normal) const;

 private:
  std::span<const Candidate> candidates_;
  Buckets<int> by_node_;
};

}  // namespace slipstick
