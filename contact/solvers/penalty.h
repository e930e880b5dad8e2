#pragma once

#include <slipstick/contact_problem.h>

#include <array>
#include <cmath>
#include <span>

#include "fem/linear/cholesky.h"

// The contacts of the method of multipliers, and the two ways to precondition it.
namespace slipstick {

/// One contact in the world's axes. Its impulse is the projection of `shift` − ρ J v.
struct Penalty {
  std::array<int, 4> unknowns{};  ///< The first of each node's three.
  std::array<double, 4> weights{};
  int count = 0;
  Vector3 normal;
  Vector3 shift;     ///< The multiplier, less ρ times the offset.
  double stiffness;  ///< ρ, kg
  double bound = 0;  ///< On the friction, fixed for a round.

  Vector3 trial(const Vector& velocity) const {
    Vector3 relative = weights[0] * velocity.segment<3>(unknowns[0]);
    for (int k = 1; k < count; ++k) relative += weights[k] * velocity.segment<3>(unknowns[k]);
    return shift - stiffness * relative;
  }

  /// The part of the trial's friction that the bound lets through.
  double grip(const Vector3& trial) const {
    const double pressure = normal.dot(trial);
    const double squared = trial.squaredNorm() - pressure * pressure;
    if (bound == 0) return 0;
    return squared > bound * bound ? bound / std::sqrt(squared) : 1;
  }

  Vector3 impulse(const Vector3& trial) const {
    const double pressure = normal.dot(trial);
    const double share = grip(trial);
    return share * trial + (std::max(pressure, 0.0) - share * pressure) * normal;
  }

  bool is_open(const Vector3& trial) const { return bound == 0 && normal.dot(trial) <= 0; }

  /// About the derivative of the impulse by −J v.
  Matrix3 block(double grip) const {
    return stiffness * (grip * Matrix3::Identity() + (1 - grip) * normal * normal.transpose());
  }
};

/// An estimate of the inverse of the augmented Lagrangian's Hessian.
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;

  /// Follows the bodies to this velocity.
  virtual void refresh(const Vector& velocity) = 0;

  /// Follows the penalties. True if it has changed so much that earlier steps say nothing of what it misses.
  virtual bool update(std::span<const Penalty> penalties, const Vector& velocity) = 0;

  /// Applies it in place. Returns the multiple of that which suits a step that changed the gradient by
  /// `change`, and had this `curvature`; or a first guess of the multiple, if that is zero.
  virtual double apply(Vector& values, const double* change, double curvature) const = 0;
};

/// By the diagonal blocks: each step is cheap, and their number grows with the root of the stiffness ratio.
std::unique_ptr<Preconditioner> block_jacobi(const ContactProblem& problem);

/// By a sparse factorisation of Â with the penalties.
std::unique_ptr<Preconditioner> penalised_factor(const ContactProblem& problem, Cholesky& factor);

}  // namespace slipstick
