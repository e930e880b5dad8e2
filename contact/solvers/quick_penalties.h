#pragma once

#include "contact/solvers/penalty.h"
#include "contact/solvers/penalty_kernels.h"
#include "fem/assembly/quads.h"
#include "geometry/simd/colouring.h"

namespace slipstick {

/// Penalties on whole nodes in single precision, on the change of velocity from an anchor. Their impulses are
/// divided by a mean mass, so that all their numbers are velocities.
///
/// Open ones are evaluated too. One that was left out could sink far within a descent, and then throw its
/// nodes back in the next.
class QuickPenalties {
 public:
  /// The penalties must outlive it. Their nodes, weights and normals must stay.
  QuickPenalties(std::span<const Penalty> penalties, Index nodes);

  /// Takes up their shifts, stiffnesses and bounds as they are now. It also calls `visit(penalty)` for each.
  template <class Visit>
  void follow(const Vector& anchor, double per_mass, const Visit& visit) {
    colouring_.for_each_chunk([&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        take_up(i, anchor, per_mass);
        visit(penalties_[i]);
      }
    });
  }

  /// Calls `visit(penalty)` for each. Here and above, those that share no node may be visited at the same
  /// time.
  template <class Visit>
  void for_each(const Visit& visit) const {
    colouring_.for_each_chunk([&](std::size_t begin, std::size_t end) {
      for (const Penalty& penalty : penalties_.subspan(begin, end - begin)) visit(penalty);
    });
  }

  /// Takes Jᵀ times their impulses from a gradient.
  void subtract_from(Quads& gradient, const Quads& change) const;

 private:
  void take_up(std::size_t i, const Vector& anchor, double per_mass);

  std::span<const Penalty> penalties_;
  std::vector<PenaltyBatch> batches_;
  std::vector<int> widths_;  ///< By chunk: the most nodes that one of its penalties has.
  Colouring colouring_;
};

}  // namespace slipstick
