#pragma once

#include "contact/solvers/contact_system.h"

namespace slipstick {

/// A primal-dual interior-point method with Mehrotra's (1992) predictor and corrector, and Nesterov and
/// Todd's (1998) scaling. With y for the contacts' velocities and ψ for their slip speeds, it follows
///
///   rₙ yₙ = τ,    (μ rₙ, rₜ) ∘ (ψ, yₜ) = (τ, 0, 0)
///
/// towards τ = 0, where ∘ is the Jordan product of the second-order cone. These equations are smooth, and
/// their limit is Coulomb's law itself and not its convex relaxation. It needs no good start and does not
/// mind redundant contacts. But under friction the path can fold back, so Newton's method must finish.
class InteriorPoint {
 public:
  /// It starts from a point of the path that is `near` the given one, at `tau_scale` times the usual τ.
  InteriorPoint(ContactSystem& system, const PrimalDual& near, double tau_scale);

  /// Costs one factorisation. False if round-off stops it. `residual` is that of the latest iterate.
  bool step(double residual);

  const PrimalDual& iterate() const { return now_; }

  /// Whether the latest steps still followed the path. At a fold they shrink to nothing. The residual is no
  /// guide, since it rests for several steps whenever redundant contacts pass on their load.
  bool advances() const;

  /// Whether τ has halved since the start.
  bool has_gained() const { return taus_.back() < taus_.front() / 2; }

 private:
  struct Scaling;
  struct Direction;
  struct Linearised;

  Vector3 friction_side(Index i) const;
  Vector3 slip_side(Index i) const;
  Direction direction(const Linearised& law, const Vector& normal_targets, const Vector& cone_targets,
                      double tolerance) const;
  double mean_product(const Direction& along, double length) const;

  ContactSystem& system_;

  Vector friction_;
  Vector masses_;
  PrimalDual now_;
  Vector imbalance_;             ///< g
  std::vector<double> taus_;     ///< At the start, and after each step.
  std::vector<double> lengths_;  ///< Of the steps, as fractions of Newton's.
  double least_tau_ = 0;         ///< That the nonlinearity of g allows.
  bool is_model_stale_ = true;
  Vector slack_;   ///< y, which tends to u.
  Vector speeds_;  ///< ψ
};

}  // namespace slipstick
