#pragma once

#include "contact/solvers/penalty.h"
#include "contact/solvers/penalty_kernels.h"
#include "fem/assembly/quads.h"
#include "geometry/simd/colouring.h"

namespace slipstick {

/// Penalties in single precision, on the change of velocity from an anchor. Their impulses are
/// divided by a mean mass, so that all their numbers are velocities.
///
/// Open ones are evaluated too. One that was left out could sink far within a descent, and then throw its
/// nodes back in the next.
class QuickPenalties {
 public:
  /// The penalties must outlive it. Their nodes, weights and normals must stay.
  QuickPenalties(std::span<const Penalty> penalties, Index nodes);

  /// Takes up their shifts, stiffnesses and bounds as they are now. It also visits each, as `for_each` does.
  template <class Visit>
  void follow(const Vector& anchor, double per_mass, const Visit& visit) {
    per_mass_ = per_mass;
    for (Single& one : singles_) one.trial = one.penalty->trial(anchor);
    for_each([&](const Penalty& penalty) {
      if (penalty.is_plain()) take_up(&penalty - penalties_.data(), anchor);
      visit(penalty);
    });
  }

  /// Calls `visit(penalty)` for each. Those that share no unknown may be visited at the same time.
  template <class Visit>
  void for_each(const Visit& visit) const {
    colouring_.for_each_chunk([&](std::size_t begin, std::size_t end) {
      for (const Penalty& penalty : penalties_.subspan(begin, end - begin)) {
        if (penalty.is_plain()) visit(penalty);
      }
    });
    for (const Single& one : singles_) visit(*one.penalty);
  }

  /// Takes Jᵀ times their impulses from a gradient.
  void subtract_from(Quads& gradient, const Quads& change) const;

 private:
  /// A penalty that is not plain. Those are taken one by one, since many may share a rigid body, and have no
  /// weights in their batches.
  struct Single {
    const Penalty* penalty;
    Vector3 trial;  ///< At the anchor.
  };

  void take_up(std::size_t i, const Vector& anchor);
  void subtract_single(const Single& one, Quads& gradient, const Quads& change) const;

  std::span<const Penalty> penalties_;
  std::vector<PenaltyBatch> batches_;
  std::vector<int> widths_;  ///< By chunk: the most nodes that one of its penalties has.
  Colouring colouring_;
  std::vector<Single> singles_;
  int nodes_;
  double per_mass_ = 0;
};

}  // namespace slipstick
