#include <gtest/gtest.h>

#include <numbers>

#include "geometry/calculus/rotation.h"
#include "geometry/mesh/primitives.h"
#include "geometry/mesh/refine.h"
#include "geometry/shapes/tessellate.h"
#include "tests/support/differences.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

using std::numbers::pi;

const std::vector<Shape> shapes{Plane{{0.6, 0.8, 0}}, Sphere{1}, Box{{1, 2, 3}}, Cylinder{1, 2},
                                Capsule{0.5, 2}};

TEST(Primitives, FillTheirShapesWithSoundElements) {
  EXPECT_NEAR(volume(box_mesh({1, 2, 3}, {3, 2, 5})), 6, 1e-12);
  const auto sphere_error = [](int cells) { return 4 * pi / 3 - volume(sphere_mesh(1, cells)); };
  const auto cylinder_error = [](int cells) { return 2 * pi - volume(cylinder_mesh(1, 2, cells, 3)); };
  EXPECT_NEAR(sphere_error(8) / sphere_error(16), 4, 0.2);
  EXPECT_NEAR(cylinder_error(8) / cylinder_error(16), 4, 0.2);
  for (const TetMesh& mesh :
       {box_mesh({1, 1, 1}, {3, 4, 3}), sphere_mesh(1, 10), cylinder_mesh(1, 2, 8, 8)}) {
    for (const Tet& tet : mesh.tets) {
      ASSERT_GT(signed_volume(corners(mesh.vertices, tet)), 0);
      ASSERT_GT(quality(corners(mesh.vertices, tet)), 0.3);
    }
    // Euler's formula holds for the boundary only if neighbouring cells share their faces.
    const std::vector<Triangle> faces = boundary(mesh.tets);
    EXPECT_EQ(vertices_of(faces).size(), 2 + faces.size() / 2);
  }
}

TEST(Refinement, StaysConformingAndFollowsACurvedSurface) {
  const SizeField size = [](const Vector3& point) {
    return 0.02 + 0.4 * (point - Vector3(0.8, -0.3, 0.5)).norm();
  };
  TetMesh box = box_mesh({2, 1, 1}, {3, 2, 1});
  TetMesh dome = hemisphere_mesh(1, 4);
  ASSERT_TRUE(refine(box, size, {}));
  ASSERT_TRUE(refine(dome, size, [](const Vector3& point) { return Vector3(point.normalized()); }));
  EXPECT_NEAR(volume(box), 2, 1e-12);
  EXPECT_NEAR(volume(hemisphere_mesh(1, 8)), volume(sphere_mesh(1, 8)) / 2, 1e-12);
  for (const TetMesh& mesh : {box, dome}) {
    const std::vector<Triangle> faces = boundary(mesh.tets);
    EXPECT_EQ(vertices_of(faces).size(), 2 + faces.size() / 2);
    double shortest = INFINITY;
    for (const Tet& tet : mesh.tets) {
      const TetVertices x = corners(mesh.vertices, tet);
      ASSERT_GT(signed_volume(x), 0);
      ASSERT_GT(quality(x), 0.2);
      shortest = std::min(shortest, (x.col(0) - x.col(1)).norm());
    }
    EXPECT_LT(shortest, 0.03);
  }
  for (const int vertex : vertices_of(boundary(dome.tets))) {
    ASSERT_LT(std::min(std::abs(dome.vertices.col(vertex).norm() - 1), std::abs(dome.vertices(1, vertex))),
              1e-12);
  }
}

TEST(Shapes, HaveTheDistancesOfElementaryGeometry) {
  EXPECT_DOUBLE_EQ(distance(shapes[0], {5, 5, 9}).value, 7);
  EXPECT_DOUBLE_EQ(distance(shapes[1], {3, 4, 0}).value, 4);
  EXPECT_DOUBLE_EQ(distance(shapes[2], {3.5, 5, 0}).value, 5);
  EXPECT_DOUBLE_EQ(distance(shapes[2], {0.25, 0, 0}).value, -0.25);
  EXPECT_DOUBLE_EQ(distance(shapes[3], {0, 5, 4}).value, 5);
  EXPECT_DOUBLE_EQ(distance(shapes[4], {3, 5, 0}).value, 4.5);
}

TEST(Shapes, NormalsAreTheGradientOfDistance) {
  Random random(10);
  for (const Shape& shape : shapes) {
    for (int trial = 0; trial < 200; ++trial) {
      const Vector3 point = 2 * random.vector();
      const auto value = [&](const Vector& x) { return Vector::Constant(1, distance(shape, x).value); };
      ASSERT_LT(derivative_error(value, point, distance(shape, point).normal.transpose()), 1e-7);
    }
    const TriangleMesh surface = tessellate(shape, random.matrix(3, 8));
    for (const auto& vertex : surface.vertices.colwise())
      ASSERT_NEAR(distance(shape, vertex).value, 0, 1e-12);
  }
}

TEST(Shapes, APathThatEndsBeyondAShapeStillMeetsIt) {
  const auto met = first_approach(Sphere{1}, {-5, 0.6, 0}, {5, 0.6, 0}, 0);
  ASSERT_TRUE(met);
  EXPECT_NEAR(*met, 0.42, 1e-6);
  EXPECT_FALSE(first_approach(Sphere{1}, {-5, 1.01, 0}, {5, 1.01, 0}, 0));
}

TEST(Rotation, IsRecoveredFromAStretchedOrReflectedMatrix) {
  Random random(11);
  for (int trial = 0; trial < 200; ++trial) {
    const Matrix3 turn = rotation_about(random.vector(), random.between(0, pi));
    const Matrix3 axes = rotation_about(random.vector(), 1);
    const Vector3 stretches(random.between(1, 3), 1, random.between(-0.8, 1));
    EXPECT_LT((nearest_rotation(turn * axes * stretches.asDiagonal() * axes.transpose()) - turn).norm(),
              1e-10);
  }
}

}  // namespace
}  // namespace slipstick::testing
