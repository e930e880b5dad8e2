#include "fem/linear/coarse_space.h"

#include <gtest/gtest.h>

#include <Eigen/Geometry>

namespace slipstick::testing {
namespace {

/// Square sheets of unit masses a unit apart, which lie closely over each other.
struct Sheets {
  Sheets(int side, int layers) : places(3, side * side * layers) {
    for (int node = 0; node < places.cols(); ++node) {
      const int column = node % side;
      const int row = node / side % side;
      const int layer = node / (side * side);
      places.col(node) = Vector3(column, 0.01 * layer, row);
      if (column > 0) edges.push_back({node, node - 1});
      if (row > 0) edges.push_back({node, node - side});
    }
  }

  void set_stiffness(double stiffness, CoarseSpace& coarse) const {
    coarse.set_bodies(places, std::vector<Matrix3>(places.cols(), (1 + stiffness) * Matrix3::Identity()),
                      Vector::Ones(places.cols()));
    coarse.clear_contacts();
  }

  Points places;
  std::vector<Aggregates::Link> edges;
};

Points coarse_response(const CoarseSpace& coarse, const Points& loads) {
  Quads values = Quads::Zero(4, loads.cols());
  values.topRows<3>() = loads.cast<float>();
  Quads moves = Quads::Zero(4, loads.cols());
  coarse.add_motion(coarse.solve(coarse.restricted(values)), moves);
  return moves.topRows<3>().cast<double>();
}

TEST(Aggregates, HoldEachNodeOnceAndNeverJoinLayers) {
  const Sheets sheets(12, 2);
  const Aggregates aggregates(sheets.places, sheets.edges);
  std::vector<int> members = aggregates.members;
  std::ranges::sort(members);
  for (int node = 0; node < 288; ++node) {
    EXPECT_EQ(members.at(node), node);
    EXPECT_EQ(aggregates.members[aggregates.starts[aggregates.of_node[node]]] / 144, node / 144);
  }
  EXPECT_LT(aggregates.count(), 288 / 4);
}

TEST(Aggregates, TheirSeparatorsAreThoseOfNestedDissection) {
  // Sixteen boxes of 4 × 4 nodes: one cut of 16 nodes, two and four of 8, and eight of 4.
  const Sheets sheet(16, 1);
  EXPECT_EQ(Aggregates(sheet.places, sheet.edges).separator_cubes, 4096 + 6 * 512 + 8 * 64);
}

TEST(Aggregates, AFoldedChainIsCheapToFactor) {
  // Every plane cuts a chain of scattered nodes many times, but its factor has no fill.
  const Points places = Points::Random(3, 2000);
  std::vector<Aggregates::Link> edges;
  for (int node = 1; node < places.cols(); ++node) edges.push_back({node - 1, node});
  EXPECT_LT(Aggregates(places, edges).separator_cubes, 4 * 2000);
}

TEST(CoarseSpace, MovesAFreeBodyAsItsMassAndInertiaSay) {
  const Sheets sheet(16, 1);
  const Aggregates aggregates(sheet.places, sheet.edges);
  CoarseSpace coarse(aggregates, {});
  sheet.set_stiffness(1e6, coarse);
  ASSERT_TRUE(coarse.factor());
  const Points rigid = sheet.places.colwise().cross(Vector3(0.3, -0.2, 0.5)).colwise() + Vector3(1, 2, 3);
  EXPECT_LT((coarse_response(coarse, rigid) - rigid).norm(), 1e-3 * rigid.norm());
}

TEST(CoarseSpace, AContactJoinsTwoBodiesAsASpringDoes) {
  const Sheets sheets(7, 2);
  const Aggregates aggregates(sheets.places, sheets.edges);
  const Aggregates::Link middles{24, 49 + 24};
  CoarseSpace coarse(aggregates, {&middles, 1});
  sheets.set_stiffness(1e8, coarse);
  const std::array weights{1.0, -1.0};
  coarse.add_contact({middles, weights}, Vector3(0, 49, 0).asDiagonal());
  ASSERT_TRUE(coarse.factor());
  Points loads = Points::Zero(3, 98);
  loads.row(1).head(49).setOnes();
  // m v₁ + k (v₁ − v₂) = m and m v₂ = k (v₁ − v₂), with k = m.
  const Points moves = coarse_response(coarse, loads);
  EXPECT_LT((moves.row(1).head(49).array() - 2.0 / 3).abs().maxCoeff(), 1e-3);
  EXPECT_LT((moves.row(1).tail(49).array() - 1.0 / 3).abs().maxCoeff(), 1e-3);
}

TEST(CoarseSpace, AContactJoinsABodyToTheAxesOfAnother) {
  const Sheets sheet(7, 1);
  const Aggregates aggregates(sheet.places, sheet.edges);
  // Of eight axes, the contact moves the first and the last, which lie in different blocks.
  const std::vector<Aggregates::Link> couplings{{24, 49}, {24, 56}, {49, 56}};
  CoarseSpace coarse(aggregates, couplings, 8);
  coarse.set_bodies(sheet.places, std::vector<Matrix3>(49, 1e8 * Matrix3::Identity()), Vector::Ones(49),
                    Vector::Constant(8, 98));
  coarse.clear_contacts();
  const std::vector<std::pair<int, Vector3>> axes{{3 * 49, -Vector3::UnitY()},
                                                  {3 * 49 + 7, Vector3::UnitY()}};
  coarse.add_contact({std::array{24}, std::array{1.0}, axes}, Vector3(0, 49, 0).asDiagonal());
  ASSERT_TRUE(coarse.factor());
  Quads loads = Quads::Zero(4, 57);
  loads.row(1).head(49).setOnes();
  Quads moves = Quads::Zero(4, 57);
  coarse.add_motion(coarse.solve(coarse.restricted(loads)), moves);
  // The two axes together have the sheet's mass, as in the test above.
  EXPECT_NEAR(moves(1, 0), 2.0 / 3, 1e-3);
  EXPECT_NEAR(moves(0, 49), 1.0 / 6, 1e-3);
  EXPECT_NEAR(moves(0, 56), -1.0 / 6, 1e-3);
  EXPECT_NEAR(moves(0, 50), 0, 1e-6);
}

}  // namespace
}  // namespace slipstick::testing
