// The proximal-point iteration on one contact, against its closed form.

#include "contact/solvers/augmented_newton.h"

#include <gtest/gtest.h>

#include "contact/solvers/dense_system.h"

namespace slipstick::testing {
namespace {

// A unit mass meets the floor at unit speed. About a centre c, its impulse is (c + ρ) / (1 + ρ).
TEST(AugmentedNewton, AContactWhoseLoadFallsNeedsOneStepAboutEachCentre) {
  const Matrix compliance = Matrix::Identity(3, 3);
  const Vector free_velocity = Vector3(-1, 0, 0);
  const Frictions friction(Vector(Vector::Constant(1, 0.5)));
  DenseSystem system(compliance, free_velocity, friction, Vector::Ones(1));
  const Vector start = Vector3(1000, 0, 0);
  AugmentedNewton newton(system, {start, start}, 10, 1e-12);
  for (int step = 0; step < 10 && !newton.is_settled(); ++step) ASSERT_TRUE(newton.step());
  double expected = 1010.0 / 11;
  ASSERT_NEAR(newton.iterate().impulses[0], expected, 1e-9);
  for (int centre = 0; centre < 3; ++centre) {
    ASSERT_TRUE(newton.step());
    expected = (expected + newton.stiffness()) / (1 + newton.stiffness());
    EXPECT_NEAR(newton.iterate().impulses[0], expected, 1e-9);
    EXPECT_TRUE(newton.is_settled());
  }
}

}  // namespace
}  // namespace slipstick::testing
