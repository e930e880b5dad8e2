#pragma once

#include <slipstick/contact_problem.h>

#include "fem/assembly/quads.h"
#include "fem/linear/aggregates.h"

// What single built-in solvers need of a step, beyond the problem that all methods share. The step's classes
// implement these interfaces beside the public ones, and solvers call the free functions.
namespace slipstick {

class BalanceHooks {
 public:
  virtual ~BalanceHooks() = default;

  /// For the geometric method: another balance for this step, whose damping near the velocity `about` acts as
  /// if `shift` were added.
  virtual std::unique_ptr<MomentumBalance> shifted_damping(const Vector& about,
                                                           const Vector& shift) const = 0;

  /// For the method of multipliers: a fast approximation of g near a velocity, in single precision. It is
  /// empty if some body has none. Given δ, it adds about (g(v + δ) − g(v)) / `unit_mass`. Both have a column
  /// for each block of the balance's `diagonal`, filled from the top.
  virtual QuickChange local_model(const Vector& velocity, double unit_mass) = 0;

  /// For Newton's sparse form: the balance's `tangent` without the negative curvature of the elements.
  virtual Eigen::SparseMatrix<double> positive_tangent(const Vector& velocity) = 0;

  /// How many of the unknowns' triples are whole nodes. The free axes of pins follow them.
  virtual Index free_node_count() const = 0;

  /// For a coarse space: a division of those nodes, and where they end at a velocity, m.
  virtual const Aggregates* aggregates() = 0;
  virtual Points free_node_places(const Vector& velocity) const = 0;

  /// By unknown: a number that it shares with all those that the tangent may couple it to, such as its
  /// body's. The numbers are below the count of unknowns.
  virtual std::vector<int> coupled_sets() const = 0;

  /// As the balance's `stiffness_ratio`, but of the softest body that deforms. Zero if that is not known.
  virtual double least_stiffness_ratio() const { return 0; }

  /// How many of the last unknowns belong to the springs of a `Compliance`, and so to no body.
  virtual Index spring_count() const { return 0; }
};

class InverseHooks {
 public:
  virtual ~InverseHooks() = default;

  /// True if some body bends so freely that a factorisation is good for about one step.
  virtual bool is_short_lived() const = 0;

  /// False if its first use would cost a factorisation, as no earlier step of this length has left one.
  virtual bool is_factored() const { return true; }
};

std::unique_ptr<MomentumBalance> shifted_damping(const MomentumBalance& balance, const Vector& about,
                                                 const Vector& shift);
QuickChange local_model(MomentumBalance& balance, const Vector& velocity, double unit_mass);
Eigen::SparseMatrix<double> positive_tangent(MomentumBalance& balance, const Vector& velocity);
Index free_node_count(MomentumBalance& balance);
const Aggregates* aggregates_of(MomentumBalance& balance);  ///< Null if it has none, and so no places.
Points free_node_places(const MomentumBalance& balance, const Vector& velocity);
std::vector<int> coupled_sets(MomentumBalance& balance);
double least_stiffness_ratio(const MomentumBalance& balance);
Index spring_count(const MomentumBalance& balance);
bool is_short_lived(const ApproximateInverse& inverse);
bool is_factored(const ApproximateInverse& inverse);

}  // namespace slipstick
