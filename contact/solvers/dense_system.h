#pragma once

#include <functional>

#include "contact/solvers/contact_system.h"
#include "fem/linear/dense_lu.h"

namespace slipstick {

/// The system for a linear response u = W r + q. Its "velocity" is the impulse x that would cause it, so
/// g(x) = x, and the matrix becomes I + G W.
class DenseSystem final : public ContactSystem {
 public:
  /// `compliance` must outlive it. `weights` are the ρ of the residual, kg. `error`, if given, takes the
  /// residual's place.
  DenseSystem(const Matrix& compliance, Vector free_velocity, Frictions friction, Vector weights,
              std::function<double(const Vector& impulses)> error = {});

  const Frictions& friction() const override { return friction_; }
  const Vector& masses() const override { return masses_; }
  const Vector& weights() const override { return weights_; }
  Vector relative_velocity(const Vector& velocity) const override;
  Vector relative_change(const Vector& change) const override;
  Vector spread(const Vector& impulses) const override { return impulses; }
  Vector momentum(const Vector& change) const override { return change; }
  Vector imbalance(const Vector& velocity) override { return velocity; }
  double energy_of(const Vector& imbalance) const override;

  /// ‖r − Π(r − ρu)‖ / ‖r‖
  double residual(const PrimalDual& iterate) override;
  bool is_linear() const override { return true; }
  bool factor(std::span<const Matrix3> blocks) override;
  Vector solve(std::span<const Matrix3> blocks, const Vector& right_side, double tolerance) override;
  std::optional<Vector> solve_unfactored(std::span<const Matrix3> blocks, const Vector& right_side,
                                         double tolerance) const override;
  Vector precondition(const Vector& right_side) const override;

  /// Of all factorisations so far.
  double operations() const { return operations_; }

 private:
  const Matrix& compliance_;
  Vector free_velocity_;
  Frictions friction_;
  Vector weights_;
  std::function<double(const Vector&)> error_;
  Vector masses_;
  std::vector<Matrix3> factored_;
  std::vector<Index> rows_;  ///< Those in which G is not zero. The others need no solve.
  Vector row_scales_;
  DenseLu lu_;
  double operations_ = 0;
};

}  // namespace slipstick
