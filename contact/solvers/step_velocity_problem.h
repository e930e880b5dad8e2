#pragma once

#include <optional>

#include "contact/problem/hooks.h"
#include "contact/solvers/borne_masses.h"
#include "contact/solvers/velocity_problem.h"

namespace slipstick {

/// A time step, as the sparse solvers see it.
class StepVelocityProblem : public VelocityProblem {
 public:
  explicit StepVelocityProblem(const ContactProblem& step) : step_(step) {}

  const Contacts& contacts() const override { return step_.contacts; }
  Vector borne_masses(const Vector& impulses) override {
    return (borne_ ? *borne_ : borne_.emplace(step_)).under(impulses);
  }
  const Vector& imbalance(const Vector& velocity) override { return step_.balance.imbalance(velocity); }
  Eigen::SparseMatrix<double> tangent(const Vector& velocity) override {
    return step_.balance.tangent(velocity);
  }
  Eigen::SparseMatrix<double> positive_tangent(const Vector& velocity) override {
    return slipstick::positive_tangent(step_.balance, velocity);
  }
  double trusted_fraction(const Vector& change) const override {
    return step_.balance.trusted_fraction(change);
  }

  bool is_linear() const override { return false; }
  double residual(const Vector& velocity, const Vector& impulses) override {
    return step_.residual(velocity, impulses);
  }

  /// Halves a first guess that inverts an element towards standstill. False if that does not help.
  bool retreat_to_finite(Vector& velocity) {
    constexpr int most_retreats = 40;
    for (int halvings = 0; !imbalance(velocity).allFinite(); ++halvings) {
      if (halvings == most_retreats) return false;
      velocity = (velocity + step_.balance.standstill()) / 2;
    }
    return true;
  }

 private:
  const ContactProblem& step_;
  std::optional<BorneMasses> borne_;
};

}  // namespace slipstick
