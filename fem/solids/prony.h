#pragma once

#include <vector>

#include "fem/solids/tet_kernels.h"

namespace slipstick {

/// The part `share` of the instantaneous shear stress decays with this time.
struct PronyTerm {
  double share;
  double time;  ///< s
};

/// Finite viscoelasticity with a Prony series (Simo 1987; Holzapfel 1996). With S the second Piola stress of
/// the model's shear energy ψ, each term takes a stress Q from it, where τ Q̇ = g S − Q. So a strain that is
/// held relaxes by the series, however large it is.
///
/// Q is the slope of a plane in the strain E, which follows g times the tangent plane of ψ. Its intercept c
/// follows too, and the stored energy is the instantaneous one less Q : E − c.
///
/// Over a step S is taken as linear in time, which is exact for any step (Herrmann and Peterson 1968). So
/// part of the change of Q is known at the step's start, and the rest is a multiple of S at its end.
class PronySeries {
 public:
  /// A plane at each point of a batch: its slope with doubled shears, and its intercept, Pa.
  struct Planes {
    StrainBatch stress;
    ScalarBatch intercept;
  };

  explicit PronySeries(std::vector<PronyTerm> terms) : terms_(std::move(terms)) {}

  bool empty() const { return terms_.empty(); }

  /// The numbers that a batch remembers.
  std::size_t memory_size() const { return terms_.size() * sizeof(Planes) / sizeof(double); }

  /// The part of the shear stress at the end of a step that relaxes within that step.
  double relaxed_within(double elapsed) const;

  /// The sum of the terms' planes.
  Planes recall(const double* memory) const;

  /// Each takes the tangent planes of ψ at its end of a step.
  void begin_step(double elapsed, const Planes& tangent, double* memory) const;
  void end_step(double elapsed, const Planes& tangent, double* memory) const;

 private:
  std::vector<PronyTerm> terms_;
};

}  // namespace slipstick
