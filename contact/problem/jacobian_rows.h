#pragma once

#include <slipstick/contact_problem.h>

#include <span>

namespace slipstick {

/// A contact's three rows of J. They have the same columns, and follow each other in memory.
struct JacobianRows {
  JacobianRows(const SparseRows& jacobian, Index contact)
      : first(jacobian.outerIndexPtr()[3 * contact]),
        unknowns(jacobian.innerIndexPtr() + first, jacobian.outerIndexPtr()[3 * contact + 1] - first),
        values(jacobian.valuePtr() + first, 3, std::ssize(unknowns)) {}

  int first;
  std::span<const int> unknowns;
  Eigen::Map<const Eigen::Matrix<double, 3, Eigen::Dynamic, Eigen::RowMajor>> values;
};

}  // namespace slipstick
