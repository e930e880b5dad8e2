#include <gtest/gtest.h>

#include <Eigen/LU>
#include <numbers>

#include "fem/linear/cholesky.h"
#include "fem/modes/modes.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

Eigen::SparseMatrix<double> lower_of(const Matrix& matrix) {
  return Matrix(matrix.triangularView<Eigen::Lower>()).sparseView();
}

/// `copies` separate chains of unit springs.
Matrix free_chains(Index length, Index copies) {
  Matrix stiffness = Matrix::Zero(length * copies, length * copies);
  for (Index i = 0; i + 1 < length * copies; ++i) {
    if ((i + 1) % length != 0) stiffness.block<2, 2>(i, i) += Eigen::Matrix2d{{1, -1}, {-1, 1}};
  }
  return stiffness;
}

TEST(Cholesky, SolvesAndGivesEntriesOfTheInverse) {
  Random random(9);
  const Matrix root = (random.matrix(120, 120).array() > 0.96).select(random.matrix(120, 120), 0);
  const Matrix matrix = root * root.transpose() + Matrix::Identity(120, 120);
  const Matrix inverse = matrix.inverse();
  Cholesky cholesky;
  ASSERT_TRUE(cholesky.factor(lower_of(matrix)));
  const Vector right_side = random.matrix(120, 1);
  EXPECT_LT((cholesky.solve(right_side) - inverse * right_side).norm(), 1e-12);
  for (Index i = 0; i < 120; i += 7) {
    for (Index j = 0; j < 120; j += 5) {
      EXPECT_NEAR(dot(cholesky.inverse_column(i), cholesky.inverse_column(j)), inverse(i, j), 1e-13);
    }
  }
}

TEST(Cholesky, RefusesWhatIsIndefiniteOrNotFinite) {
  EXPECT_FALSE(Cholesky().factor(lower_of(Matrix{{1, 2}, {2, 1}})));
  Eigen::SparseMatrix<double> broken = lower_of(Matrix{{2, 1}, {1, 2}});
  broken.coeffRef(1, 0) = NAN;
  EXPECT_FALSE(Cholesky().factor(broken));
}

TEST(Modes, FindsEveryCopyOfARepeatedFrequency) {
  constexpr Index length = 150;
  constexpr Index copies = 7;
  const Modes modes = lowest_modes(lower_of(1e9 * free_chains(length, copies)),
                                   Vector::Constant(length * copies, 1e-3), 3 * copies);
  for (Index i = 0; i < 3 * copies; ++i) {
    const Index half_waves = i / copies;
    const double omega = 2e6 * std::sin(std::numbers::pi * static_cast<double>(half_waves) / (2 * length));
    EXPECT_NEAR(2 * std::numbers::pi * modes.frequencies[i], omega, 1e-8 * omega) << i;
  }
}

}  // namespace
}  // namespace slipstick::testing
