#pragma once

#include <slipstick/types.h>

#include <optional>
#include <span>

#include "contact/problem/frictions.h"

namespace slipstick {

/// A velocity with its impulses.
struct PrimalDual {
  Vector velocity;
  Vector impulses;
};

/// The equations g(v) = Jᵀr and u = J v + offset, with the matrix A + Jᵀ G J. Here A is a model of ∂g/∂v, and
/// G has a 3 × 3 block for each contact. Newton's method and the interior-point method both lead to that
/// matrix, which stays regular however redundant the contacts are.
///
/// Under a friction law the blocks' first rows are (g, 0, 0), and their tangential parts are symmetric and
/// not negative. Friction depends on the normal impulse, and that alone makes a block unsymmetric. The sparse
/// form also takes symmetric blocks that are not negative.
class ContactSystem {
 public:
  virtual ~ContactSystem() = default;

  virtual const Frictions& friction() const = 0;

  /// By contact: the mass that its normal impulse meets in the stiffest way of moving, about 1 / Wₙₙ, kg.
  virtual const Vector& masses() const = 0;

  /// The same for a penalty or a barrier near these impulses. It is greater where a contact bears more mass.
  virtual Vector masses_under(const Vector& /*impulses*/) const { return masses(); }

  /// By contact: the ρ by which the residual weighs its velocity, kg.
  virtual const Vector& weights() const = 0;

  virtual Vector relative_velocity(const Vector& velocity) const = 0;  ///< u
  virtual Vector relative_change(const Vector& change) const = 0;      ///< J δ
  virtual Vector spread(const Vector& impulses) const = 0;             ///< Jᵀ r
  virtual Vector momentum(const Vector& change) const = 0;             ///< A δ

  /// g. It is not finite where a material is undefined.
  virtual Vector imbalance(const Vector& velocity) = 0;

  /// About Fᵀ A⁻¹ F for an imbalance F, J.
  virtual double energy_of(const Vector& imbalance) const = 0;

  /// What the tolerance applies to.
  virtual double residual(const PrimalDual& iterate) = 0;

  /// If so, A is exact, and the next two need do nothing.
  virtual bool is_linear() const = 0;

  /// Takes A at another velocity. The factorisation stays.
  virtual void linearise(const Vector& /*velocity*/) {}

  /// As in `MomentumBalance`.
  virtual double trusted_fraction(const Vector& /*change*/) const { return 1; }

  /// False if round-off or overflow spoils the factorisation.
  virtual bool factor(std::span<const Matrix3> blocks) = 0;

  /// After `factor` with these blocks. The error is at most about `tolerance` times the right side.
  virtual Vector solve(std::span<const Matrix3> blocks, const Vector& right_side, double tolerance) = 0;

  /// The same with the latest factorisation, for other blocks. Nothing if a new one would cost less.
  virtual std::optional<Vector> solve_unfactored(std::span<const Matrix3> blocks, const Vector& right_side,
                                                 double tolerance) const = 0;

  /// A solve with the latest factorisation alone.
  virtual Vector precondition(const Vector& right_side) const = 0;

  Index size() const { return friction().size(); }
};

/// G times a vector with three entries for each contact.
inline Vector multiply_blocks(std::span<const Matrix3> blocks, const Vector& values) {
  Vector product(values.size());
  for (Index i = 0; i < std::ssize(blocks); ++i)
    product.segment<3>(3 * i) = blocks[i] * values.segment<3>(3 * i);
  return product;
}

/// Each contact's three entries times its factor.
inline Vector scale_contacts(const Vector& factors, const Vector& values) {
  return (values.reshaped(3, factors.size()) * factors.asDiagonal()).reshaped();
}

}  // namespace slipstick
