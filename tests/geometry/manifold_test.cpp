#include "geometry/shapes/manifold.h"

#include <gmock/gmock.h>

#include "geometry/calculus/rotation.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

Manifold manifold_between(const Convex& one, const Convex& other) {
  return contact_manifold(one, other, {separate(one, other, 1e-9), 1});
}

TEST(Manifold, ABoxThatOverhangsAnotherStandsOnTheCornersOfTheirOverlap) {
  const Shape box = Box{{1, 1, 1}};
  const Manifold found = manifold_between({&box, Matrix3::Identity(), {0.25, 1, 0.5}}, {&box});
  ASSERT_EQ(found.points.size(), 4);
  EXPECT_NEAR(found.area, 0.75 * 0.5, 1e-3);
  for (const ManifoldPoint& point : found.points) {
    EXPECT_NEAR(point.gap, 0, 1e-15);
    EXPECT_NEAR(std::abs(point.place.x() - 0.125), 0.375, 2e-4);
    EXPECT_NEAR(std::abs(point.place.z() - 0.25), 0.25, 2e-4);
  }
}

TEST(Manifold, SidesThatOnlyGrazeAtASeamDoNotMeet) {
  const Shape floor = Box{{1, 1, 1}};
  for (const Shape& slider : {floor, Shape(Cylinder{0.5, 1})})
    EXPECT_THAT(manifold_between({&slider, Matrix3::Identity(), {-1.001, 1 - 1e-6, 0}}, {&floor}).points,
                ::testing::IsEmpty());
}

TEST(Manifold, ParallelRodsMeetAtBothEndsOfTheirOverlapAndCrossedOnesOnce) {
  for (const Shape& rod : {Shape(Cylinder{0.1, 1}), Shape(Capsule{0.1, 1})}) {
    const Manifold alongside = manifold_between({&rod, Matrix3::Identity(), {0.2, 0.3, 0}}, {&rod});
    ASSERT_EQ(alongside.points.size(), 2);
    EXPECT_NEAR(std::abs(alongside.points[0].place.y() - alongside.points[1].place.y()), 0.7, 1e-9);
    const Manifold across = manifold_between({&rod, rotation_about({1, 0, 0}, 1), {0.21, 0.3, 0}}, {&rod});
    ASSERT_EQ(across.points.size(), 1);
    EXPECT_NEAR((across.points[0].place - Vector3(0.11, 0.3, 0)).norm(), 0, 1e-7);
    EXPECT_NEAR(across.points[0].gap, 0.01, 1e-9);
  }
}

// Each shape's own signed distance shares no code with the search for the normal.
TEST(Manifold, ShapesInRandomPosesTouchWhereItSays) {
  const std::array<Shape, 5> shapes{Sphere{0.4}, Box{{0.5, 1, 0.3}}, Cylinder{0.3, 0.9}, Cylinder{0.5, 0.1},
                                    Capsule{0.2, 0.7}};
  Random random(5);
  const auto distance_to = [](const Convex& convex, const Vector3& point) {
    return distance(*convex.shape, convex.rotation.transpose() * (point - convex.centre)).value;
  };
  for (int trial = 0; trial < 1000; ++trial) {
    Convex one{&shapes[trial % 5], rotation_by(2 * random.vector()), 2 * random.vector().normalized()};
    const Convex other{&shapes[trial / 5 % 5], rotation_by(2 * random.vector())};
    for (int k = 0; k < 60; ++k) {
      const ConvexSeparation apart = separate(one, other, 1e-9);
      one.centre *= 1 - apart.distance / apart.normal.dot(one.centre);
    }
    const Manifold found = manifold_between(one, other);
    ASSERT_FALSE(found.points.empty()) << trial;
    const ManifoldPoint deepest = std::ranges::min(found.points, {}, &ManifoldPoint::gap);
    EXPECT_NEAR(deepest.gap, 0, 3e-4) << trial;
    EXPECT_NEAR(distance_to(one, deepest.place), 0, 3e-4) << trial;
    EXPECT_NEAR(distance_to(other, deepest.place), 0, 3e-4) << trial;
  }
}

}  // namespace
}  // namespace slipstick::testing
