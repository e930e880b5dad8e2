#include <gtest/gtest.h>

#include <set>

#include "geometry/calculus/rotation.h"
#include "geometry/collision/bvh.h"
#include "geometry/collision/continuous.h"
#include "geometry/collision/pair_kernels.h"
#include "geometry/mesh/topology.h"
#include "geometry/shapes/support.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/random.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

constexpr std::array kinds{PairKind::vertex_face, PairKind::edge_edge};

PairWeights pair_weights(PairKind kind, double s, double t) {
  return kind == PairKind::vertex_face ? PairWeights(1, s - 1, -s * (1 - t), -s * t)
                                       : PairWeights(1 - s, s, t - 1, -t);
}

/// Random, or with a collapsed feature, parallel edges, or all in one plane.
PairVertices random_pair(Random& random, int variant) {
  PairVertices x = random.matrix(3, 4);
  if (variant % 4 == 1) x.col(3) = x.col(2);
  if (variant % 4 == 2) x.col(3) = x.col(2) + 0.7 * (x.col(1) - x.col(0));
  if (variant % 4 == 3) x.row(1).setZero();
  return x;
}

TEST(PairSieve, KeepsExactlyThePairsWithinTheirGapsOnEachInstructionSet) {
  Random random(7);
  for (int round = 0; round < 20; ++round) {
    std::vector<SievedVertex> vertices;
    SievedPairs pairs;
    std::uint64_t expected = 0;
    for (int i = 0; i < 61; ++i) {
      const PairKind kind = kinds[random.between(0, 1) < 0.5 ? 0 : 1];
      const PairVertices x = random_pair(random, i);
      const double distance = closest_points(kind, x).distance;
      const bool is_near = random.between(0, 1) < 0.5 || distance < 1e-3;
      const double half_gap = std::max(distance, 1e-3) * (is_near ? 0.5001 : 0.4999);
      for (int k = 0; k < 4; ++k)
        vertices.push_back({{x(0, k), x(1, k), x(2, k), 0}, {x(0, k), x(1, k), x(2, k), half_gap}});
      pairs.vertices[i] = {4 * i, 4 * i + 1, 4 * i + 2, 4 * i + 3};
      pairs.are_edges[pairs.count++] = first_size(kind) - 1;
      expected |= std::uint64_t{is_near} << i;
    }
    on_each_instruction_set([&] { EXPECT_EQ(sieve_pairs(vertices.data(), pairs, {}).near, expected); });
  }
}

TEST(PairSieve, MarksEdgesThatMeetAtAnEndOnlyWhileTheyStayClear) {
  // One edge lies along x up to 1. The other lies along z, above the place x, and is clear beyond 0.1.
  const auto is_marked = [](double x, double from, double to) {
    const std::vector<SievedVertex> vertices{{{0, 0, 0, 0.1}, {0, 0, 0, 9}},
                                             {{1, 0, 0, 0.1}, {1, 0, 0, 9}},
                                             {{x, from, -1, 0}, {x, to, -1, 0}},
                                             {{x, from, 1, 0}, {x, to, 1, 0}}};
    return sieve_pairs(vertices.data(), {.vertices = {{{0, 1, 2, 3}}}, .are_edges = {1}, .count = 1}, {})
               .at_ends == 1;
  };
  on_each_instruction_set([&] {
    EXPECT_TRUE(is_marked(1.01, 0.5, 0.2));
    EXPECT_TRUE(is_marked(-0.01, 0.5, 0.2));
    EXPECT_FALSE(is_marked(0.99, 0.5, 0.2));
    EXPECT_FALSE(is_marked(1.01, 0.5, 0.05));
    EXPECT_FALSE(is_marked(1.01, -0.5, 0.2));
  });
}

TEST(PairSieve, KeepsAVertexThatHasPassedAFaceOrIsAboutToMeetIt) {
  const auto is_kept = [](double from, double to, SieveMargins margins) {
    const std::vector<SievedVertex> vertices{{{0.2, from, 0.2, 0}, {0.2, to, 0.2, 0.1}},
                                             {},
                                             {{1, 0, 0, 0}, {1, 0, 0, 0}},
                                             {{0, 0, 1, 0}, {0, 0, 1, 0}}};
    return sieve_pairs(vertices.data(), {.vertices = {{{0, 1, 2, 3}}}, .count = 1}, margins).near == 1;
  };
  EXPECT_TRUE(is_kept(1, -1, {}));
  EXPECT_FALSE(is_kept(1.3, 0.3, {.of_approach = 0.19}));
  EXPECT_TRUE(is_kept(1.3, 0.3, {.of_approach = 0.21}));
  EXPECT_FALSE(is_kept(0.3, 1.3, {.of_move = 1.19, .of_approach = 1}));
  EXPECT_TRUE(is_kept(0.3, 1.3, {.of_move = 1.21}));
}

TEST(Collision, NoSampledPointsAreCloserThanTheClosest) {
  Random random(1);
  for (int trial = 0; trial < 400; ++trial) {
    const PairKind kind = kinds.at(trial / 4 % 2);
    const PairVertices x = random_pair(random, trial);
    const ClosestPoints closest = closest_points(kind, x);
    EXPECT_LT((x * closest.weights - closest.distance * closest.normal).norm(), 1e-12);
    EXPECT_GE(closest.weights.head(first_size(kind)).minCoeff(), 0);
    EXPECT_LE(closest.weights.tail(4 - first_size(kind)).maxCoeff(), 1e-15);
    double least = INFINITY;
    for (int k = 0; k < 21 * 21; ++k) {
      const std::div_t at = std::div(k, 21);
      least = std::min(least, (x * pair_weights(kind, at.quot / 20.0, at.rem / 20.0)).norm());
    }
    EXPECT_GE(least, closest.distance - 1e-12);
  }
}

TEST(Collision, TheContinuousTestFindsEveryPlantedCollision) {
  Random random(2);
  for (int trial = 0; trial < 20000; ++trial) {
    const PairKind kind = kinds.at(trial / 4 % 2);
    const auto place = [&] { return std::clamp(random.between(-0.3, 1.3), 0.0, 1.0); };
    PairVertices met = random_pair(random, trial);
    const Vector3 apart = met * pair_weights(kind, place(), place());
    met.leftCols(first_size(kind)).colwise() -= apart;
    const PairVertices move = std::pow(10.0, random.between(-6, 1)) * random_pair(random, trial);
    const double when = place();
    const auto found = time_of_approach(kind, met - when * move, met + (1 - when) * move, 1e-14);
    ASSERT_TRUE(found) << trial;
    EXPECT_LE(*found, when + 1e-6);
  }
}

TEST(Collision, TheContinuousTestPassesWhatSlidesCloseBy) {
  PairVertices start;
  start << -5, 0, 1, 0, 1e-9, 0, 0, 0, 0.2, 0, 0, 1;
  PairVertices end = start;
  end(0, 0) = 5;
  EXPECT_FALSE(time_of_approach(PairKind::vertex_face, start, end, 1e-10));
  start.col(0) << 0.2, 1, 0.2;
  end.col(0) << 0.2, -3, 0.2;
  EXPECT_NEAR(time_of_approach(PairKind::vertex_face, start, end, 0.2).value_or(9), 0.2, 1e-9);
}

TEST(Collision, TheHierarchyFindsTheSamePairsAsTryingAll) {
  Random random(3);
  const Points centres = random.matrix(3, 300);
  std::vector<MovingBox> items;
  for (const auto& centre : centres.colwise())
    items.push_back(MovingBox::around(centre, centre + 0.2 * random.vector(), 0.08));
  std::multiset<std::pair<int, int>> expected;
  for (int a = 0; a < 300; ++a) {
    for (int b = a + 1; b < 300; ++b) {
      if (items[a].may_meet(items[b])) expected.emplace(a, b);
    }
  }
  Bvh tree;
  const int root = tree.add_tree(0, centres);
  const Bvh::Boxes boxes = tree.fit(items);
  std::multiset<std::pair<int, int>> found;
  for (const Bvh::Branches& part : tree.divide({{root, root}}, boxes, 20))
    tree.for_each_overlap(part, boxes, [&](int a, int b) { found.emplace(std::min(a, b), std::max(a, b)); });
  EXPECT_GT(expected.size(), 200U);
  EXPECT_EQ(found, expected);
}

TEST(Collision, NoPointOfATriangleIsNearerToAShapeThanItsNearest) {
  Random random(4);
  for (const Shape& shape : {Shape(Sphere{0.4}), Shape(Box{{0.3, 0.6, 0.5}}), Shape(Cylinder{0.2, 0.7}),
                             Shape(Capsule{0.2, 0.5})}) {
    for (int trial = 0; trial < 200; ++trial) {
      const Matrix3 corners = Matrix3(random.matrix(3, 3)).colwise() + random.vector();
      double least = INFINITY;
      for (int k = 0; k < 31 * 31; ++k) {
        const std::div_t at = std::div(k, 31);
        const Vector3 weights = -pair_weights(PairKind::vertex_face, at.quot / 30.0, at.rem / 30.0).tail<3>();
        least = std::min(least, distance(shape, corners * weights).value);
      }
      if (least < 0.08) continue;
      const Nearest nearest = nearest_point(shape, corners);
      const Vector3 point = corners * nearest.weights;
      EXPECT_LE(distance(shape, point).value, least + 1e-6);
      EXPECT_NEAR(nearest.plane.gap(point), distance(shape, point).value, 1e-6);
    }
  }
}

TEST(Topology, AHollowBoxIsWoundAwayFromItsWall) {
  TriangleMesh mesh = box_surface({2, 2, 2});
  const TriangleMesh cavity = box_surface({1, 1, 1});
  mesh.vertices.conservativeResize(3, 16);
  mesh.vertices.rightCols(8) = cavity.vertices;
  for (const auto& [a, b, c] : cavity.triangles) mesh.triangles.push_back({a + 8, b + 8, c + 8});
  for (const int face : {0, 5, 17}) std::swap(mesh.triangles[face][0], mesh.triangles[face][1]);
  ASSERT_TRUE(wind_outwards(mesh.vertices, mesh.triangles));
  EXPECT_NEAR(winding_number(mesh.vertices, mesh.triangles, {0.7, 0.1, 0}), 1, 1e-12);
  EXPECT_NEAR(winding_number(mesh.vertices, mesh.triangles, {0.2, 0.1, 0}), 0, 1e-12);
  mesh.triangles.pop_back();
  EXPECT_FALSE(wind_outwards(mesh.vertices, mesh.triangles));
}

}  // namespace
}  // namespace slipstick::testing
