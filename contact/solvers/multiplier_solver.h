#pragma once

#include <slipstick/contact_problem.h>

#include "fem/linear/cholesky.h"

namespace slipstick {

/// Solves the exact cone by the method of multipliers (Hestenes 1969; Powell 1969), which redundant contacts
/// do not trouble. Each outer iteration lowers the augmented Lagrangian by descent, and then updates the
/// impulses and their friction bounds. It is preconditioned without a matrix where `suits_matrix_free`, and
/// otherwise by a sparse factorisation in `factor`.
ContactSolution solve_by_multipliers(const ContactProblem& problem, Cholesky& factor);

/// Whether iterations without a matrix cost less than the factorisations that the step would need.
bool suits_matrix_free(const ContactProblem& problem);

/// False if some contact acts on more than four nodes, since that needs the factorisation. Also false where
/// contacts on rigid bodies or on pins' free axes make it the cheaper way.
bool contacts_suit_matrix_free(const ContactProblem& problem);

/// When a solve gives up, before the problem's own limit.
struct Patience {
  long inner_iterations = std::numeric_limits<long>::max();
  int slow_iterations = std::numeric_limits<int>::max() / 2;  ///< Outer ones in a row that gain little.
};

struct MatrixFreeSolution {
  ContactSolution solution;
  bool is_outdated;  ///< It has ended early, since the step will change its contacts.
};

/// The same without a matrix, whatever the problem. It needs `contacts_suit_matrix_free`.
MatrixFreeSolution solve_matrix_free(const ContactProblem& problem, const Patience& patience);

}  // namespace slipstick
