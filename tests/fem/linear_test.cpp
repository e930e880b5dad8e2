#include <gtest/gtest.h>
#include <tbb/global_control.h>

#include <Eigen/LU>
#include <numbers>

#include "fem/linear/block_matrix.h"
#include "fem/linear/cholesky.h"
#include "fem/linear/dense_lu.h"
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

TEST(BlockMatrix, MultipliesAsADenseOneDoes) {
  Random random(4);
  const Matrix half = (random.matrix(40, 40).array() > 0.9).select(random.matrix(40, 40), 0);
  Matrix dense = Matrix::Zero(42, 42);
  dense.topLeftCorner(40, 40) = half + half.transpose() + Matrix::Identity(40, 40);
  const BlockMatrix blocks = BlockMatrix::symmetric(lower_of(dense.topLeftCorner(40, 40)));
  const Vector values = random.matrix(42, 1);
  EXPECT_LT((blocks * values - dense * values).norm(), 1e-13);
  EXPECT_LT((Matrix((blocks.transposed() * blocks).lower()) - Matrix(lower_of(dense * dense))).norm(), 1e-13);
}

TEST(Cholesky, SolvesAndGivesEntriesOfTheInverse) {
  Random random(9);
  const Matrix root = (random.matrix(122, 122).array() > 0.96).select(random.matrix(122, 122), 0);
  const Matrix matrix = root * root.transpose() + Matrix::Identity(122, 122);
  const Matrix inverse = matrix.inverse();
  const Vector right_side = random.matrix(122, 1);
  for (const int block : {1, 3}) {
    Cholesky cholesky(block);
    ASSERT_TRUE(cholesky.factor(lower_of(matrix)));
    EXPECT_LT((cholesky.solve(right_side) - inverse * right_side).norm(), 1e-12);
    if (block != 3) continue;
    std::vector<int> blocks(40);
    std::iota(blocks.rbegin(), blocks.rend(), 0);
    const std::vector<InverseColumns> columns = cholesky.inverse_columns(blocks);
    for (Index k = 0; k < 1600; k += 7) {
      const Matrix3 entries = cholesky.inverse_block(columns[39 - k / 40], columns[39 - k % 40]);
      EXPECT_LT((entries - inverse.block<3, 3>(k / 40 * 3, k % 40 * 3)).norm(), 1e-13);
    }
    // A resumed run asks for them in other groups.
    for (std::size_t k = 0; k < blocks.size(); ++k)
      EXPECT_EQ(cholesky.inverse_columns(std::span(blocks).subspan(k, 1)).front().values, columns[k].values);
  }
}

/// A cube of unit masses that springs of this stiffness join to their neighbours.
Eigen::SparseMatrix<double> lattice(int side, double stiffness) {
  std::vector<Eigen::Triplet<double>> entries;
  for (int i = 0; i < 3 * side * side * side; ++i) {
    entries.emplace_back(i, i, 1);
    for (const int stride : {3, 3 * side, 3 * side * side}) {
      if (i / stride % side == side - 1) continue;
      entries.insert(entries.end(),
                     {{i, i, stiffness}, {i + stride, i + stride, stiffness}, {i + stride, i, -stiffness}});
    }
  }
  Eigen::SparseMatrix<double> lower(3 * side * side * side, 3 * side * side * side);
  lower.setFromTriplets(entries.begin(), entries.end());
  return lower;
}

TEST(Cholesky, ALargeFactorHasTheSameBitsOnAnyThreadsAndIsRoundedOnlyWhereThatIsHarmless) {
  for (const double stiffness : {1e4, 1e10}) {
    const Eigen::SparseMatrix<double> lower = lattice(11, stiffness);
    const Vector ones = Vector::Ones(lower.rows());
    const auto solve = [&](int threads, bool roughly) {
      const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
      Cholesky cholesky;
      EXPECT_TRUE(roughly ? cholesky.factor_roughly(lower, ones) : cholesky.factor(lower));
      return cholesky.solve(ones);
    };
    // The same push on every mass stretches no spring.
    EXPECT_LT((solve(1, false) - ones).cwiseAbs().maxCoeff(), 1e-14 * stiffness);
    EXPECT_LT((solve(1, true) - ones).cwiseAbs().maxCoeff(), 1e-4);
    EXPECT_EQ(solve(1, true), solve(4, true));
    EXPECT_EQ(solve(1, true) == solve(1, false), stiffness > 1e9);
  }
}

TEST(DenseLu, SolvesWithPivotsAcrossItsBlocks) {
  Random random(3);
  Matrix matrix = random.matrix(500, 500);
  matrix.diagonal().setZero();
  const Vector solution = random.matrix(500, 1);
  DenseLu lu;
  ASSERT_TRUE(lu.factor(matrix));
  EXPECT_LT((lu.solve(matrix * solution) - solution).norm(), 1e-9);
  matrix.col(300).setZero();
  EXPECT_FALSE(lu.factor(matrix));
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
