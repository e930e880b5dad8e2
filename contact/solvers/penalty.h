#pragma once

#include <slipstick/contact_problem.h>

#include <array>
#include <cmath>
#include <span>

#include "fem/linear/cholesky.h"

// The contacts of the method of multipliers, and its two ways to descend.
namespace slipstick {

/// One contact in the world's axes. Its impulse is the projection of `shift` − ρ J v.
struct Penalty {
  static constexpr int most_unknowns = 12;  ///< Those of four nodes.

  std::array<int, 4> unknowns{};  ///< The first of each node's three.
  std::array<double, 4> weights{};
  int count = 0;
  Vector3 normal;
  Vector3 shift;     ///< The multiplier, less ρ times the offset.
  double stiffness;  ///< ρ, kg
  double bound = 0;  ///< On the friction, fixed for an outer iteration.

  /// Under a law, `bound` is the normal impulse that the law sees.
  const ContactLaw* law = nullptr;
  const Matrix3* frame = nullptr;  ///< The axes in which the law works.

  /// The rest of J: its columns for the free axes of pins and rigid bodies. A contact on more nodes has all
  /// its columns here. One without `unknowns` is in its own axes.
  std::vector<std::pair<int, Vector3>> columns;

  /// Whether it obeys Coulomb's law on whole nodes alone.
  bool is_plain() const { return law == nullptr && columns.empty(); }

  /// What the law sees of a trial.
  Vector3 for_law(const Vector3& trial) const {
    return {bound, frame->col(1).dot(trial), frame->col(2).dot(trial)};
  }

  [[gnu::always_inline]] Vector3 trial(const Vector& velocity) const {
    Vector3 relative = Vector3::Zero();
    // Unused weights are zero. A loop of fixed length is quicker than one that the processor cannot predict.
    if (count > 0) {
      const auto term = [&](int k) { return weights[k] * velocity.segment<3>(unknowns[k]); };
      relative = term(0) + term(1) + term(2) + term(3);
    }
    for (const auto& [unknown, column] : columns) relative += velocity[unknown] * column;
    return shift - stiffness * relative;
  }

  /// The part of the trial's friction that the bound lets through.
  double grip(const Vector3& trial) const {
    const double pressure = normal.dot(trial);
    const double squared = trial.squaredNorm() - pressure * pressure;
    if (bound == 0) return 0;
    if (law != nullptr) {
      const FrictionSlope slope = law->slope(for_law(trial), stiffness);
      return std::max(slope.grip_along, slope.grip_across);
    }
    return squared > bound * bound ? bound / std::sqrt(squared) : 1;
  }

  Vector3 impulse(const Vector3& trial) const {
    const double pressure = normal.dot(trial);
    if (law != nullptr) {
      const Vector3 friction = law->project(for_law(trial), stiffness);
      return *frame * Vector3(std::max(pressure, 0.0), friction[1], friction[2]);
    }
    const double share = grip(trial);
    return share * trial + (std::max(pressure, 0.0) - share * pressure) * normal;
  }

  bool is_open(const Vector3& trial) const { return bound == 0 && normal.dot(trial) <= 0; }

  /// Takes Jᵀ times its impulse from a gradient.
  void subtract_push(const Vector& velocity, Vector& gradient) const {
    const Vector3 pushed = trial(velocity);
    if (is_open(pushed)) return;
    const Vector3 own = impulse(pushed);
    for (int k = 0; k < count; ++k) gradient.segment<3>(unknowns[k]) -= weights[k] * own;
    for (const auto& [unknown, column] : columns) gradient[unknown] -= column.dot(own);
  }

  /// About the derivative of the impulse by −J v.
  Matrix3 block(double grip) const {
    return stiffness * (grip * Matrix3::Identity() + (1 - grip) * normal * normal.transpose());
  }
};

/// Minimises the augmented Lagrangian, whose gradient is g − Jᵀp, with p the impulses that the penalties
/// give. They must outlive it, and may change between descents.
class Descent {
 public:
  virtual ~Descent() = default;

  /// Takes steps until the gradient has fallen to a quarter, or below `enough`, and returns their number.
  virtual int minimise(double enough) = 0;

  virtual const Vector& velocity() const = 0;
  virtual double gradient_norm() const = 0;

  /// For a descent on an approximation of g: brings that up to date, once g has been evaluated at
  /// `velocity()`.
  virtual void correct() {}
};

/// The elements turn most in the first steps, so a preconditioner is renewed at ever longer intervals.
class RefreshSchedule {
 public:
  void count(int steps) { steps_ += steps; }

  bool is_due() {
    if (steps_ <= 2 * steps_at_refresh_ + 40) return false;
    steps_at_refresh_ = steps_;
    return true;
  }

 private:
  int steps_ = 0;
  int steps_at_refresh_ = 0;
};

/// Whether a descent without a matrix would have a coarse level.
bool needs_coarse_level(const ContactProblem& problem);

/// By a `TwoLevelPreconditioner`, for cheap steps. `diagonal` is the balance's at that velocity.
std::unique_ptr<Descent> descend_without_matrix(const ContactProblem& problem, Vector velocity,
                                                const BlockDiagonal& diagonal,
                                                std::span<const Penalty> penalties);

/// By a sparse factorisation of Â with the penalties.
std::unique_ptr<Descent> descend_by_factor(const ContactProblem& problem, Vector velocity, Cholesky& factor,
                                           std::span<const Penalty> penalties);

}  // namespace slipstick
