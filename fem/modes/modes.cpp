#include "fem/modes/modes.h"

#include <slipstick/errors.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <limits>
#include <numbers>
#include <numeric>
#include <random>

#include "fem/linear/cholesky.h"
#include "fem/modes/lanczos.h"

namespace slipstick {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

[[noreturn]] void fail() {
  throw SimulationError("modes", "the eigensolver did not converge",
                        "Ask for fewer modes, or remove sliver elements from the mesh.");
}

/// Lanczos can miss one copy of a repeated eigenvalue and still report success. So it restarts from a new
/// vector, orthogonal to the modes that it has found, until it finds no lower one.
Matrix lowest_by_lanczos(const Sparse& matrix, Index count) {
  // The shift lets a free body be factored. The matrix is scaled so that its mean eigenvalue is near 1.
  Sparse shifted = matrix;
  shifted.diagonal().array() += 1e-8;
  Cholesky factor;
  if (!factor.factor(shifted)) fail();

  Matrix known(matrix.rows(), 0);
  std::vector<double> inverse_values;
  const auto deflate = [&](const Vector& x) -> Vector { return x - known * (known.transpose() * x); };
  const auto inverse = [&](const Vector& x) { return deflate(factor.solve(deflate(x))); };
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same scene gives the same modes.
  const auto centred_random = [&] { return std::ldexp(static_cast<double>(random()), -32) - 0.5; };
  for (Index wanted = count; known.cols() + wanted < matrix.rows(); wanted = 1) {
    const Index basis = std::min(2 * wanted + 20, matrix.rows() - known.cols());
    const std::optional<Eigenpairs> found =
        largest_eigenpairs(inverse, deflate(Vector::NullaryExpr(matrix.rows(), centred_random)),
                           static_cast<int>(wanted), static_cast<int>(basis));
    if (!found) fail();
    if (known.cols() > 0 && found->values[0] <= inverse_values[count - 1] * (1 + 1e-7)) break;

    inverse_values.insert(inverse_values.end(), found->values.begin(), found->values.end());
    std::ranges::sort(inverse_values, std::greater());
    known.conservativeResize(Eigen::NoChange, known.cols() + wanted);
    known.rightCols(wanted) = found->vectors;
  }
  return known;
}

}  // namespace

Modes lowest_modes(const Sparse& stiffness, const Vector& mass, Index count) {
  const double scale = Vector(stiffness.diagonal()).sum() / mass.sum();
  const Vector unweight = mass.cwiseSqrt().cwiseInverse();
  const Sparse matrix = unweight.asDiagonal() * (stiffness / scale) * unweight.asDiagonal();

  const bool is_small = matrix.rows() < 3 * count + 60;
  const Matrix vectors = is_small ? Eigen::SelfAdjointEigenSolver<Matrix>(Matrix(matrix)).eigenvectors()
                                  : lowest_by_lanczos(matrix, count);

  // Rayleigh quotients are free of the shift. One that is within its own round-off belongs to a rigid mode.
  const Sparse magnitudes = matrix.cwiseAbs();
  Vector values(vectors.cols());
  for (Index i = 0; i < values.size(); ++i) {
    const Vector x = vectors.col(i);
    const Vector size = x.cwiseAbs();
    const double value = x.dot(matrix.selfadjointView<Eigen::Lower>() * x);
    const double noise = size.dot(magnitudes.selfadjointView<Eigen::Lower>() * size);
    values[i] = value > 2 * std::numeric_limits<double>::epsilon() * noise ? value : 0;
  }
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return values[i]; });

  Modes modes{Vector(count), Matrix(matrix.rows(), count)};
  for (Index i = 0; i < count; ++i) {
    modes.frequencies[i] = std::sqrt(scale * values[order[i]]) / (2 * std::numbers::pi);
    modes.shapes.col(i) = unweight.cwiseProduct(vectors.col(order[i]));
  }
  return modes;
}

}  // namespace slipstick
