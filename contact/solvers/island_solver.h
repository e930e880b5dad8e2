#pragma once

#include <slipstick/contact_method.h>

#include "contact/problem/frictions.h"

namespace slipstick {

/// Solves the contacts of one island, for a dense W that it was made with.
class IslandSolver {
 public:
  virtual ~IslandSolver() = default;

  /// Improves `impulses` for u = W r + `free_velocity`, and returns the iterations that it took.
  virtual int solve(const Vector& free_velocity, Vector& impulses) = 0;
};

/// The inner solver of the methods with dense matrices. It forms W only for the contacts that press or would
/// penetrate, and gives each island of those a solver of its own.
class ByIslands : public ImpulseSolver {
 public:
  void linearise(const ContactProblem& problem) final;
  int correct(const ContactProblem& problem, const Vector& relative_velocity, Vector& impulses) override;

 protected:
  /// The `compliance` outlives the solver.
  virtual std::unique_ptr<IslandSolver> make_solver(const ContactProblem& problem, const Matrix& compliance,
                                                    const Frictions& friction) = 0;

  /// Gets the size of the largest island before its W is formed.
  virtual void require_size(Index contacts) const = 0;

 private:
  struct Island {
    std::vector<Index> rows;
    Matrix compliance;
    Frictions friction;
    std::unique_ptr<IslandSolver> solver;
  };

  bool enlist(const Vector& relative_velocity, const Vector& impulses);
  void form_islands(const ContactProblem& problem);

  std::vector<bool> is_closed_;  ///< By contact. It only grows within a linearisation.
  std::vector<std::unique_ptr<Island>> islands_;
};

}  // namespace slipstick
