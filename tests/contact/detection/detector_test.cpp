#include <gmock/gmock.h>

#include "contact/detection/candidate_revision.h"
#include "geometry/calculus/rotation.h"
#include "tests/contact/detection/stage.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

TEST(ContactKey, IsSortedAndLeavesOutLightVertices) {
  EXPECT_EQ(key_of(2, {9, 4, 7, 5}, {1, -0.6, -0.39, -0.01}), (ContactKey{2, 4, 7, 9, nobody}));
}

TEST(Duplicates, TheDeepestStaysForEachKeyAndNormal) {
  const auto at = [](int node, const Vector3& normal, double gap) {
    return Candidate{.site = {.key = {0, node, nobody, nobody, nobody}, .nodes = {node}, .weights = {1}},
                     .normal = normal.normalized(),
                     .still_gap = gap};
  };
  std::vector<Candidate> candidates{at(1, {0, 1, 0}, 0.4), at(0, {0, 1, 0}, 0.2), at(0, {1, 1, 0}, 0.3),
                                    at(0, {0.01, 1, 0}, 0.1)};
  remove_duplicates(candidates, Points::Zero(3, 2));
  std::vector<double> gaps;
  std::ranges::transform(candidates, std::back_inserter(gaps), &Candidate::still_gap);
  EXPECT_EQ(gaps, (std::vector{0.1, 0.3, 0.4}));
}

/// A sheet or a solid whose lowest point is 0.1 above a floor of each kind.
std::vector<Stage> bodies_over_floors() {
  const Piece floor = triangle_sheet({-2, 0, -2}, {-2, 0, 5}, {5, 0, -2}, 0.01);
  std::vector<Stage> stages;
  for (const Piece& piece : {spike_sheet({0, 0.1, 0}, 0.01), solid_cube(0.2, 1, {0, 0.2, 0})}) {
    stages.push_back(Stage({piece}, {shape_obstacle(Plane{Vector3::UnitY()})}));
    stages.push_back(Stage({piece}, {mesh_obstacle(floor)}));
    stages.push_back(Stage({piece, floor}));
  }
  return stages;
}

TEST(Detector, MeasuresADeepPairThatCrossesNothing) {
  // Within their thickness of 0.01, the tip ends 0.002 above the floor's mid-surface.
  const Stage sheets(
      {spike_sheet({0, 0.1, 0}, 0.01), triangle_sheet({-2, 0, -2}, {-2, 0, 5}, {5, 0, -2}, 0.01)});
  const Points deep = sheets.shifted(0, {0, -0.098, 0});
  Detector detector = sheets.detector();
  detector.look_ahead(sheets.still);
  EXPECT_FALSE(detector.confirm(deep, {0}));
  EXPECT_TRUE(detector.crossings().empty());
  EXPECT_NEAR(detector.penetration(deep).depth, 0.008, 1e-14);

  // The skins of these solids are 0.001 and 0.005 deep.
  const Stage solids({solid_cube(0.2, 1, {0.1, 0.7, 0.2}), solid_cube(1, 1, Vector3::Zero())});
  const Points sunk = solids.shifted(0, {0, -0.1045, 0});
  Detector other = solids.detector();
  other.look_ahead(solids.still);
  EXPECT_FALSE(other.confirm(sunk, {0}));
  EXPECT_TRUE(other.crossings().empty());
  EXPECT_NEAR(other.penetration(sunk).depth, 0.0045, 1e-14);
}

TEST(Detector, ConfirmAddsAMissedPairAndThenAcceptsASolutionThatRespectsIt) {
  for (int number = 0; const Stage& stage : bodies_over_floors()) {
    SCOPED_TRACE(number++);
    Detector detector = stage.detector();
    detector.look_ahead(stage.still);
    EXPECT_TRUE(detector.candidates().empty());
    EXPECT_TRUE(detector.confirm(stage.shifted(0, {0, -0.01, 0}), {0}));

    EXPECT_FALSE(detector.confirm(stage.shifted(0, {0, -0.15, 0}), {0}));
    ASSERT_FALSE(detector.candidates().empty());
    const Candidate added = detector.candidates().front();
    EXPECT_EQ(added.derivation.search, 1);
    EXPECT_NEAR(added.still_gap, 0.1 - added.thickness, 1e-14);

    const Points resting = stage.shifted(0, {0, -added.still_gap, 0});
    for (Candidate& candidate : detector.candidates()) candidate.pressed = true;
    EXPECT_TRUE(detector.confirm(resting, {1}));
    EXPECT_TRUE(detector.crossings().empty());
    EXPECT_LT(detector.penetration(resting).depth, 1e-14);
  }
}

TEST(Detector, GapWorkIsEachForceTimesItsDistanceBeyondTheRim) {
  const Stage stage({solid_cube(0.2, 1, {0, 0.1, 0})},
                    {mesh_obstacle(triangle_sheet({0.5, 0, -5}, {-5, 0, 0}, {0.5, 0, 5}, 0.01))});
  const auto work_after = [&](double slide) {
    Detector detector = stage.detector();
    detector.look_ahead(stage.still);
    EXPECT_EQ(detector.candidates().size(), 4);
    for (Candidate& candidate : detector.candidates()) {
      candidate.pressed = true;
      candidate.force = 3 * candidate.normal;
    }
    EXPECT_TRUE(detector.confirm(stage.shifted(0, {slide, 0, 0}), {lenient_refinements}));
    return detector.gap_work()[0];
  };
  EXPECT_EQ(work_after(0.3), 0);
  const double allowed = CollisionMesh::longest_inset * stage.surfaces.skins[0];
  EXPECT_NEAR(work_after(2), 3 * (2 * 1.4 + 2 * 1.6 - 4 * allowed), 1e-12);
}

TEST(Detector, ConfirmRejectsAMissedCrossingInEveryPass) {
  for (int number = 0; const Stage& stage : bodies_over_floors()) {
    SCOPED_TRACE(number++);
    for (int pass = 0; pass < 6; ++pass) {
      Detector detector = stage.detector();
      detector.look_ahead(stage.still);
      EXPECT_FALSE(detector.confirm(stage.shifted(0, {0, -0.15, 0}), {pass})) << pass;
    }
  }
}

TEST(Detector, KeepsTheCandidatesOfSolidsWhileAnyCross) {
  // One cube leaves the floor, while the other goes through it.
  const Stage stage({solid_cube(0.2, 1, {-0.27, 0.6, 0.11}), solid_cube(0.2, 1, {0.27, 0.7, 0.11})},
                    {mesh_obstacle(solid_cube(1, 1, {0, 0, 0}))});
  const auto holds = [](Detector& detector, int body) {
    return std::ranges::any_of(detector.candidates(),
                               [&](const Candidate& one) { return one.site.body == body; });
  };
  Detector detector = stage.detector();
  detector.look_ahead(stage.still);
  EXPECT_FALSE(holds(detector, 1));
  EXPECT_FALSE(detector.confirm(stage.shifted(0, {0, 0.1, 0}) + stage.shifted(1, {0, -0.15, 0}), {0}));
  EXPECT_TRUE(holds(detector, 0));
  EXPECT_TRUE(holds(detector, 1));
}

TEST(Detector, ReportsHowDeepASolutionLiesInAShape) {
  const Stage stage({solid_cube(0.2, 1, {0, 0.2, 0})}, {shape_obstacle(Plane{Vector3::UnitY()})});
  const Points end = stage.shifted(0, {0, -0.13, 0});
  Detector detector = stage.detector();
  detector.look_ahead(end);
  detector.confirm(end, {0});
  EXPECT_NEAR(detector.penetration(end).depth, 0.03, 1e-14);
}

TEST(Detector, FindsAPinchOnlyWhenTheObstaclesLeaveNoRoom) {
  for (const auto& [drop, is_pinched] : {std::pair(0.089, false), {0.091, true}}) {
    const Stage stage({square_sheet(1, 1, {0, 0.005, 0}, 0.01)},
                      {shape_obstacle(Plane{Vector3::UnitY()}),
                       moving(shape_obstacle(Plane{-Vector3::UnitY()}, {0, 0.1, 0}), {0, -drop, 0})});
    Detector detector = stage.detector();
    detector.look_ahead(stage.still);
    EXPECT_EQ(detector.candidates().size(), 8U);
    EXPECT_EQ(detector.find_pinch().has_value(), is_pinched) << drop;
  }
}

/// The candidates of a wrinkled sheet and a cube that fall on a sheet, a cube and a sphere. The whole scene
/// is scaled, rotated and then translated.
std::vector<Candidate> candidates_in_frame(double scale, const Matrix3& rotation,
                                           const Vector3& translation) {
  Random random(2);
  std::vector<Piece> pieces{square_sheet(1, 4, {0.03, 0.05, 0.02}, 0.01),
                            square_sheet(1.2, 3, {0, 0, 0}, 0.01), solid_cube(0.4, 2, {2.03, 0.53, 0.05}),
                            solid_cube(0.6, 2, {2, 0, 0})};
  for (Piece& piece : pieces) {
    piece.vertices += 0.008 * random.matrix(3, piece.vertices.cols());
    piece.vertices = (scale * rotation * piece.vertices).colwise() + translation;
    piece.thickness *= scale;
    piece.element_size *= scale;
  }
  Obstacle sphere =
      shape_obstacle(Sphere{0.2 * scale}, scale * rotation * Vector3(0.1, -0.2, 0.05) + translation);
  sphere.orientation = rotation;
  const Stage stage(pieces, {sphere});
  const Vector3 fall = scale * rotation * Vector3(0.01, -0.04, 0);
  return stage.candidates(stage.shifted(0, fall) + stage.shifted(2, fall));
}

TEST(Detector, NoTwoCandidatesShareAKeyAndANormal) {
  const std::vector<Candidate> found = candidates_in_frame(1, Matrix3::Identity(), Vector3::Zero());
  EXPECT_TRUE(std::ranges::is_sorted(found, {}, [](const Candidate& one) { return one.site.key; }));
  for (const Candidate& candidate : found) {
    EXPECT_EQ(std::ranges::count_if(found,
                                    [&](const Candidate& other) {
                                      return other.site.key == candidate.site.key &&
                                             other.normal.isApprox(candidate.normal, 0.1);
                                    }),
              1);
  }
}

TEST(Detector, CandidatesDoNotDependOnTheFrameOrTheUnitOfLength) {
  const std::vector<Candidate> expected = candidates_in_frame(1, Matrix3::Identity(), Vector3::Zero());
  ASSERT_GT(expected.size(), 50U);
  Random random(3);
  for (const double scale : {1e-3, 1.0, 1e3}) {
    SCOPED_TRACE(scale);
    const Matrix3 rotation = rotation_about(random.vector(), 2);
    const std::vector<Candidate> found = candidates_in_frame(scale, rotation, 100 * scale * random.vector());

    EXPECT_EQ(found.size(), expected.size());
    for (const Candidate& candidate : expected) {
      const Candidate* match = find_contact(found, candidate.site.key, rotation * candidate.normal);
      ASSERT_NE(match, nullptr) << ::testing::PrintToString(candidate.site.key);
      EXPECT_TRUE(match->normal.isApprox(rotation * candidate.normal, 1e-6));
      EXPECT_NEAR(match->still_gap / scale, candidate.still_gap, 1e-9);
    }
  }
}

}  // namespace
}  // namespace slipstick::testing
