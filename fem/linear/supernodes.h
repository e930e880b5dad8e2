#pragma once

#include <Eigen/SparseCore>
#include <vector>

namespace slipstick {

/// An order of elimination for the blocks of a symmetric matrix, and the runs in it whose columns of L share
/// their rows.
struct Supernodes {
  std::vector<int> order;              ///< The block at each position.
  std::vector<int> starts;             ///< Each run's first position, and then the number of blocks.
  std::vector<std::vector<int>> rows;  ///< By run: ascending positions, its own first.
};

/// By CHOLMOD. A block is that many consecutive unknowns; the last may have fewer.
Supernodes find_supernodes(const Eigen::SparseMatrix<double>& lower, int block);

/// The operations of a Cholesky factorisation with this pattern, in the order of approximate minimum degree.
double minimum_degree_operations(const Eigen::SparseMatrix<double>& lower);

}  // namespace slipstick
