#include <gtest/gtest.h>

#include <Eigen/Cholesky>

#include "contact/solvers/conjugate_descent.h"
#include "contact/solvers/quick_penalties.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

Quads as_quads(const Vector& values) {
  Quads quads = Quads::Zero(4, values.size() / 3);
  quads.topRows<3>() = values.reshaped(3, quads.cols()).cast<float>();
  return quads;
}

Vector as_vector(const Quads& quads) { return quads.topRows<3>().cast<double>().reshaped(); }

void descend(ConjugateDescent& descent, int steps, const auto& evaluate, const auto& precondition) {
  while (steps > 0 && descent.step(evaluate, precondition)) --steps;
}

/// A chain of unit masses on springs of stiffness 400, whose condition number is 1,600.
Matrix chain_matrix(Index size) {
  Matrix matrix = 801 * Matrix::Identity(size, size);
  matrix.diagonal(3).setConstant(-400);
  matrix.diagonal(-3).setConstant(-400);
  return matrix;
}

TEST(ConjugateDescent, GainsAtTheRateOfConjugateGradientsWhileItsFunctionChanges) {
  const Matrix matrix = chain_matrix(303);
  const Matrix loads = Random(3).matrix(303, 2);
  on_each_instruction_set([&] {
    Vector load = loads.col(0);
    const auto evaluate = [&](const Quads& point, Quads& gradient) {
      gradient = as_quads(matrix * as_vector(point) - load);
    };
    const auto precondition = [](const Quads& values, Quads& product) { product = values / 801; };
    ConjugateDescent descent;
    descent.point.setZero(4, 101);
    for (int round = 0; round < 2; ++round) {
      load = loads.col(round);
      descent.resume(evaluate, precondition);
      // At 2 / √1600 a step, 200 steps gain four digits. Steepest descent would gain a tenth of one.
      descend(descent, 200, evaluate, precondition);
      const Vector exact = matrix.llt().solve(load);
      EXPECT_LT((as_vector(descent.point) - exact).norm(), 1e-3 * exact.norm());
      const double norm = (matrix * as_vector(descent.point) - load).norm();
      EXPECT_NEAR(descent.gradient_norm(), norm, 1e-4 * norm);
    }
  });
}

TEST(ConjugateDescent, BacksAwayFromWhereTheGradientIsNotFinite) {
  // The gradient 1 / (1 − x) − 100 vanishes at 0.99, and a first step would go to 49.5.
  const auto evaluate = [](const Quads& point, Quads& gradient) {
    gradient.setZero(4, 1);
    gradient(0) = point(0) < 1 ? 1 / (1 - point(0)) - 100 : NAN;
  };
  const auto precondition = [](const Quads& values, Quads& product) { product = values; };
  ConjugateDescent descent;
  descent.point.setZero(4, 1);
  descent.resume(evaluate, precondition);
  descend(descent, 40, evaluate, precondition);
  EXPECT_NEAR(descent.point(0), 0.99, 1e-5);
}

TEST(ConjugateDescent, GivesUpSoonAtAKink) {
  // |x − 1/3| has no zero of its gradient.
  int evaluations = 0;
  const auto evaluate = [&](const Quads& point, Quads& gradient) {
    ++evaluations;
    gradient.setZero(4, 1);
    gradient(0) = 3 * point(0) < 1 ? -1 : 1;
  };
  const auto precondition = [](const Quads& values, Quads& product) { product = values; };
  ConjugateDescent descent;
  descent.point.setZero(4, 1);
  descent.resume(evaluate, precondition);
  descend(descent, 25, evaluate, precondition);
  EXPECT_NEAR(descent.point(0), 1.0 / 3, 0.01);
  EXPECT_LT(evaluations, 60);
}

TEST(QuickPenalties, PushAsThePenaltiesDoOneByOne) {
  Random random(5);
  const Vector anchor = random.matrix(90, 1);
  const Vector change = random.matrix(90, 1);
  for (int width = 1; width <= 4; ++width) {
    std::vector<Penalty> penalties;
    Vector expected = Vector::Zero(90);
    for (int i = 0; i < 549; ++i) {
      Penalty penalty{.count = 1 + i % width,
                      .normal = random.vector().normalized(),
                      .shift = random.vector(),
                      .stiffness = random.between(0.5, 2),
                      .bound = std::max(0.0, random.between(-2, 2))};
      for (int k = 0; k < penalty.count; ++k) {
        penalty.unknowns[k] = 3 * ((i + 7 * k) % 30);
        penalty.weights[k] = random.between(-1, 1);
      }
      penalty.subtract_push(anchor + change, expected);
      penalties.push_back(penalty);
    }
    QuickPenalties quick(penalties, 30);
    quick.follow(anchor, 0.25, [](const Penalty& /*penalty*/) {});
    on_each_instruction_set([&] {
      Quads gradient = Quads::Zero(4, 30);
      quick.subtract_from(gradient, as_quads(change));
      EXPECT_LT((4 * as_vector(gradient) - expected).norm(), 1e-6 * expected.norm()) << width;
    });
  }
}

}  // namespace
}  // namespace slipstick::testing
