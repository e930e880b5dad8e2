#pragma once

#include <slipstick/contact_method.h>

#include <memory>

#include "fem/linear/cholesky.h"

namespace slipstick {

/// ADMM on the local problem, written as Douglas–Rachford splitting in s = r − ρu, with Anderson
/// acceleration. It takes many more iterations than Newton's method, but redundant contacts and a poor
/// start do not trouble it. Its kinds differ in how they solve with I + ρW.
class Splitting {
 public:
  virtual ~Splitting() = default;

  /// Improves `impulses`, which give the contacts `relative_velocity`. It stops when the error has fallen by
  /// `reduction` or is within `tolerance` of the impulses. Returns the iterations that it took.
  int solve(const Vector& relative_velocity, double reduction, double tolerance, int max_iterations,
            Vector& impulses) const;

 protected:
  Splitting(Vector friction, Vector penalty) : friction_(std::move(friction)), penalty_(std::move(penalty)) {}

  /// ρ for each row, kg.
  const Vector& penalty() const { return penalty_; }

 private:
  /// (I + ρW)⁻¹ times an impulse.
  virtual Vector resolve(const Vector& impulse) const = 0;

  Vector friction_;
  Vector penalty_;
};

std::unique_ptr<Splitting> dense_splitting(const Matrix& compliance, const Vector& friction);

/// Never forms W: it factors Â + JᵀρJ, so it scales to many contacts.
class SparseSplittingSolver final : public ImpulseSolver {
 public:
  void linearise(const ContactProblem& problem) override;
  int correct(const ContactProblem& problem, const Vector& relative_velocity, Vector& impulses) override;

 private:
  Cholesky factor_;  ///< Kept for its ordering.
  std::unique_ptr<Splitting> splitting_;
};

/// For a bare problem, whose best ρ is unknown: it tries others when progress stalls.
LocalSolution solve_by_splitting(const LocalProblem& problem);

}  // namespace slipstick
