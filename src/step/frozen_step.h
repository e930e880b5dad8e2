#pragma once

#include <slipstick/contact_problem.h>

namespace slipstick {

/// One step's contact problem, held still.
struct FrozenStep {
  double end_time;
  Vector velocity;  ///< As the scene's method solved it.
  Vector impulses;

  /// Shows the problem to a function: each time with the same first guess and factorisation, and no memory.
  std::function<void(const std::function<void(const ContactProblem&)>&)> pose;

  /// The lower triangle of the elements' stiffness at that solution, N/m.
  std::function<Eigen::SparseMatrix<double>()> stiffness;
};

}  // namespace slipstick
