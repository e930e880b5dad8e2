#include "contact/problem/residual.h"

#include <gtest/gtest.h>

namespace slipstick::testing {
namespace {

/// A particle of 2 kg on a floor with μ = 0.5. Its axes are those of the contact.
double particle_residual(const Vector3& applied, const Vector3& velocity, const Vector3& impulse,
                         double unit = 1) {
  const Contacts contacts{Matrix3::Identity().sparseView(),
                          Vector3::Zero(),
                          Vector::Zero(1),
                          Vector::Constant(1, 0.5),
                          Vector::Constant(1, 2 * unit),
                          Vector::Constant(1, 2 * unit)};
  const BalanceSample sample{unit * (2 * velocity - applied), Vector::Constant(1, unit * applied.norm()),
                             Vector::Zero(1)};
  const std::vector<int> bodies(3, 0);
  return residual(sample, contacts, bodies, velocity, unit * impulse).worst;
}

TEST(Cone, ProjectionClampsTheNormalAndThenTheDisk) {
  EXPECT_EQ(project_on_cone({-1, 3, 4}, 0.5), Vector3(0, 0, 0));
  EXPECT_EQ(project_on_cone({20, 3, 4}, 0.5), Vector3(20, 3, 4));
  EXPECT_EQ(project_on_cone({5, 3, 4}, 0.5), Vector3(5, 1.5, 2));
}

TEST(Residual, VanishesForTakeOffStickAndSlip) {
  EXPECT_EQ(particle_residual({4, 2, 0}, {2, 1, 0}, {0, 0, 0}), 0);
  EXPECT_EQ(particle_residual({-4, 1, 0}, {0, 0, 0}, {4, -1, 0}), 0);
  EXPECT_EQ(particle_residual({-4, 3, 0}, {0, 0.5, 0}, {4, -2, 0}), 0);
}

TEST(Residual, MeasuresEachBreachInAnyUnit) {
  for (const double unit : {1.0, 1e-9}) {
    // Friction beyond the cone, penetration, and momentum that does not add up.
    EXPECT_NEAR(particle_residual({-4, 3, 0}, {0, 0, 0}, {4, -3, 0}, unit), 1.0 / 5, 1e-15);
    EXPECT_NEAR(particle_residual({-4, 0, 0}, {-0.5, 0, 0}, {3, 0, 0}, unit), 1.0 / 4, 1e-15);
    EXPECT_NEAR(particle_residual({-4, 0, 0}, {0, 0, 0}, {2, 0, 0}, unit), 2.0 / 4, 1e-15);
  }
  EXPECT_EQ(particle_residual({-4, 0, 0}, {NAN, 0, 0}, {4, 0, 0}), INFINITY);
}

}  // namespace
}  // namespace slipstick::testing
