// The projections of the friction laws, against their definitions and against differences.

#include <gtest/gtest.h>

#include "contact/laws/elliptic_cone.h"
#include "contact/laws/varying_cone.h"
#include "tests/support/differences.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

struct RisingLaw final : FrictionLaw {
  double coefficient(const Slip& slip) const override {
    return (0.3 + 0.1 * std::log1p(slip.speed / 0.1)) / std::cbrt(slip.pressure);
  }
};

Vector3 pressing_trial(Random& random) {
  return {random.between(0.2, 1), random.between(-1, 1), random.between(-1, 1)};
}

void expect_slope_of_projection(const ContactLaw& law, const Vector3& trial, double weight) {
  const auto project = [&](const Vector& z) { return Vector(law.project(z, weight)); };
  EXPECT_LT(derivative_error(project, trial, law.slope(trial, weight).matrix()), 1e-6);
}

TEST(Cones, AVaryingOneObeysItsLawFromAnyGuess) {
  Random random(1);
  const RisingLaw law;
  const SlipScale scale{{0, 0.1, Vector3::Zero()}, 1, 2, 1e-20};
  for (int k = 0; k < 200; ++k) {
    const VaryingCone cone(law, scale, k % 2 == 0 ? 0 : random.between(0, 10));
    const Vector3 trial = pressing_trial(random);
    const double weight = std::pow(10, random.between(-2, 3));
    const Vector3 impulse = cone.project(trial, weight);
    const double speed = (trial - impulse).norm() / weight;
    const double limit = impulse[0] * law.coefficient(scale.at(speed, impulse[0]));
    EXPECT_NEAR(speed > 0 ? impulse.tail<2>().norm() : std::max(limit, impulse.tail<2>().norm()), limit,
                1e-9);
    expect_slope_of_projection(cone, trial, weight);
  }
}

TEST(Cones, AnEllipticOneDissipatesMost) {
  Random random(2);
  const EllipticCone cone({0.2, 0.9, 0.5}, Vector3::UnitY());
  for (int k = 0; k < 200; ++k) {
    const Vector3 trial = pressing_trial(random);
    const Vector3 impulse = cone.project(trial, 1);
    const Vector2 slip = (impulse - trial).tail<2>();
    const double greatest = impulse[0] * std::hypot((slip.x() > 0 ? 0.2 : 0.9) * slip.x(), 0.5 * slip.y());
    EXPECT_NEAR(-slip.dot(impulse.tail<2>()), greatest, 1e-12);
    EXPECT_LE(std::hypot(impulse[1] / (impulse[1] < 0 ? 0.2 : 0.9), impulse[2] / 0.5), impulse[0] + 1e-12);
    expect_slope_of_projection(cone, trial, 1);
  }
}

TEST(EllipticCone, AVanishingPressureGivesAVanishingFriction) {
  const EllipticCone cone({0.2, 0.9, 0.5}, Vector3::UnitY());
  for (const double normal : {1e-20, 1e-90, 1e-300}) {
    const Vector3 trial(normal, 1e-3, -2e-3);
    EXPECT_LT(cone.project(trial, 1).norm(), 2e-20) << normal;
    EXPECT_LT(cone.slope(trial, 1).grip_across, 1e-15) << normal;
  }
}

}  // namespace
}  // namespace slipstick::testing
