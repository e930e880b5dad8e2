#pragma once

#include <slipstick/types.h>

#include <Eigen/SparseCore>

namespace slipstick {

struct Modes {
  Vector frequencies;  ///< Hz, ascending. A rigid mode has exactly 0.
  Matrix shapes;       ///< One in each column, with φᵀ M φ = 1.
};

/// The lowest `count` solutions of K φ = ω² M φ, repeated ones included. Takes K's lower triangle and M's
/// diagonal. Throws SimulationError if the eigensolver does not converge.
///
/// A large problem goes to shift-and-invert Lanczos (Ericsson and Ruhe 1980), through ARPACK. In place of
/// their inertia count, restarts on a deflated operator find the eigenvalues that were missed.
Modes lowest_modes(const Eigen::SparseMatrix<double>& stiffness, const Vector& mass, Index count);

}  // namespace slipstick
