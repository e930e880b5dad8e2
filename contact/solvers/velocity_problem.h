#pragma once

#include <slipstick/contact_problem.h>

namespace slipstick {

/// What the sparse solvers need of a contact problem. A time step provides it, and so does a linear problem
/// whose matrices are known.
class VelocityProblem {
 public:
  virtual ~VelocityProblem() = default;

  virtual const Contacts& contacts() const = 0;

  /// As in `BorneMasses`. They are zero if only the matrices are known.
  virtual Vector borne_masses(const Vector& /*impulses*/) { return Vector::Zero(contacts().size()); }

  /// g. It is not finite where a material is undefined.
  virtual const Vector& imbalance(const Vector& velocity) = 0;

  /// The lower triangle of ∂g/∂v, always with the same pattern.
  virtual Eigen::SparseMatrix<double> tangent(const Vector& velocity) = 0;

  /// The same without the negative curvature of the elements.
  virtual Eigen::SparseMatrix<double> positive_tangent(const Vector& velocity) = 0;

  /// As in `MomentumBalance`.
  virtual double trusted_fraction(const Vector& change) const = 0;

  virtual bool is_linear() const = 0;

  /// What the tolerance applies to.
  virtual double residual(const Vector& velocity, const Vector& impulses) = 0;
};

}  // namespace slipstick
