#pragma once

#include <slipstick/contact_problem.h>

namespace slipstick {

/// The unknowns of a rigid body, from `first` on. Each column is the twist at the end of the step that one of
/// them stands for.
struct FrozenRigid {
  std::string name;
  int first;
  Matrix twists;
};

/// One step's contact problem, held still.
struct FrozenStep {
  double end_time;
  double span;          ///< The derivative of a move by its velocity, s.
  double impulse_span;  ///< An impulse over this is a force, s.
  std::vector<FrozenRigid> rigids;
  Vector velocity;  ///< As the scene's method solved it.
  Vector impulses;

  /// Shows the problem to a function: each time with the same first guess and factorisation, and no memory.
  std::function<void(const std::function<void(const ContactProblem&)>&)> pose;

  /// The lower triangle of the elements' stiffness at that solution, N/m.
  std::function<Eigen::SparseMatrix<double>()> stiffness;

  /// That of the mass which pinned nodes add to their rigid bodies, kg.
  std::function<Eigen::SparseMatrix<double>()> carried_mass;
};

}  // namespace slipstick
