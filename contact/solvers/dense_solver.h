#pragma once

#include <slipstick/contact_method.h>

#include "contact/solvers/cone_newton.h"
#include "contact/solvers/splitting.h"

namespace slipstick {

/// Newton's method on the dense compliance, for each island of coupled contacts by itself.
class DenseSolver final : public ImpulseSolver {
 public:
  /// Whether ADMM may step in where Newton stalls.
  explicit DenseSolver(bool may_fall_back) : may_fall_back_(may_fall_back) {}
  bool fell_back() const { return fell_back_; }

  void linearise(const ContactProblem& problem) override;

  /// Returns the iterations of the island that took most.
  int correct(const ContactProblem& problem, const Vector& relative_velocity, Vector& impulses) override;

 private:
  struct Island {
    std::vector<Index> rows;
    ConeNewton newton;
    std::unique_ptr<Splitting> splitting;
    int iterations = 0;
  };

  void solve(Island& island, const Vector& relative_velocity, double tolerance, Vector& impulses) const;

  bool may_fall_back_;
  bool fell_back_ = false;
  std::vector<Island> islands_;
};

}  // namespace slipstick
