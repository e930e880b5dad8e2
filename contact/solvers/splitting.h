#pragma once

#include <slipstick/contact_method.h>

#include <memory>

#include "contact/problem/frictions.h"
#include "fem/linear/cholesky.h"

namespace slipstick {

/// ADMM on the local problem, written as Douglas–Rachford splitting (Lions and Mercier 1979) in s = r − ρu.
/// Anderson acceleration acts on that one variable, as in Ouyang et al. (2020). Coulomb's law is not a
/// monotone operator, so the convergence proof of Lions and Mercier does not apply.
///
/// It takes many more iterations than Newton's method, but tolerates redundant contacts and a poor start. The
/// subclasses differ in how they solve with I + ρW.
class Splitting {
 public:
  virtual ~Splitting() = default;

  struct Iterate {
    Vector impulses;  ///< With the next member, they obey the contact law.
    Vector relative_velocity;

    /// Impulses near those, for which W r + q is nearly that velocity. The least error in the others would
    /// fling away a light body that lies under a heavy one.
    Vector balanced;
  };

  struct Progress {
    int iterations;
    bool is_done;
  };

  /// Improves `iterate`, which need not obey the law on entry. `response` is W r + q at its impulses then. It
  /// is done when the error is below `reduction` times its first value, or `tolerance` times the size of the
  /// impulses.
  Progress solve(const Vector& response, double reduction, double tolerance, int max_iterations,
                 Iterate& iterate) const;

 protected:
  Splitting(Frictions friction, Vector penalty)
      : friction_(std::move(friction)), penalty_(std::move(penalty)) {}

  /// ρ for each row, kg.
  const Vector& penalty() const { return penalty_; }

 private:
  /// (I + ρW)⁻¹ times an impulse.
  virtual Vector resolve(const Vector& impulse) const = 0;

  Frictions friction_;
  Vector penalty_;
};

/// Never forms W: it factors Â + JᵀρJ, so it scales to many contacts. No one ρ suits bodies of very unequal
/// mass. So where the iteration is slow, each contact's ρ moves towards its |r| / |u|: up where it is closed
/// or sticks, and down where it is open.
class SparseSplittingSolver final : public ImpulseSolver {
 public:
  void linearise(const ContactProblem& problem) override;
  int correct(const ContactProblem& problem, const Vector& relative_velocity, Vector& impulses) override;

 private:
  Cholesky factor_;  ///< It outlives each linearisation, so that its ordering is reused.
  std::unique_ptr<Splitting> splitting_;
  Vector balanced_;    ///< ρ for each row while nothing is known of the regimes, kg.
  double spread_ = 1;  ///< The factor by which ρ may differ from that.
};

/// Solves a local problem without a mass matrix. The best ρ is then unknown, so it tries another whenever
/// progress stalls.
LocalSolution solve_by_splitting(const LocalProblem& problem);

}  // namespace slipstick
