#include <gmock/gmock.h>

#include "contact/guard/clearance.h"
#include "contact/guard/impact_zones.h"
#include "contact/guard/offsets.h"
#include "contact/guard/pinches.h"
#include "contact/guard/tangles.h"
#include "tests/contact/detection/stage.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

std::optional<Tangle> tangle_in(const Stage& stage) {
  return find_tangle(stage.surfaces, stage.surfaces.rest);
}

TEST(ContactOffsets, ASheetThatStartsTooCloseKeepsTheDistanceItHas) {
  const Piece sheet = square_sheet(0.4, 1, {0.03, 0.002, 0.07}, 0.01);
  const auto check = [](Stage stage, ContactOffsets::Neighbour neighbour, double share) {
    SCOPED_TRACE(neighbour);
    stage.offsets.thickness_shares =
        measure_thickness_shares(stage.surfaces, stage.obstacles, stage.still, 0);
    Points expected = Points::Ones(3, 4);
    expected.row(neighbour).setConstant(share);
    EXPECT_TRUE(stage.offsets.thickness_shares.leftCols(4).isApprox(expected))
        << stage.offsets.thickness_shares;
    const std::vector<Candidate> found = stage.candidates(stage.still);
    EXPECT_GE(found.size(), 4U);
    for (const Candidate& candidate : found) EXPECT_NEAR(candidate.start_gap, 0, 1e-14);
  };
  const Piece floor = square_sheet(2, 1, {0, 0, 0}, 0.01);
  check(Stage({sheet}, {shape_obstacle(Plane{Vector3::UnitY()})}), ContactOffsets::shape, 0.4);
  check(Stage({sheet}, {mesh_obstacle(floor)}), ContactOffsets::mesh, 0.4);
  check(Stage({sheet, floor}), ContactOffsets::sheet, 0.2);
}

TEST(ContactOffsets, ASheetWithRoomKeepsItsFullThickness) {
  const Stage stage({square_sheet(1, 2, {0, 0.006, 0}, 0.01)}, {shape_obstacle(Plane{Vector3::UnitY()})});
  EXPECT_TRUE(measure_thickness_shares(stage.surfaces, stage.obstacles, stage.still, 0).isOnes(0));
}

/// A sheet of thickness 0.01 on a box, under a second box that moves between two heights above the first.
Stage sheet_in_vice(double from, double to) {
  const Box jaw{Vector3(2, 1, 2)};
  return Stage({square_sheet(1, 1, {0, 0.005, 0}, 0.01)},
               {shape_obstacle(jaw, {0, -0.5, 0}),
                moving(shape_obstacle(jaw, {0, 0.5 + from, 0}), {0, to - from, 0})});
}

TEST(Pinches, NodesAreReleasedWhenObstaclesCloseToFewerThanThreeLayers) {
  const auto released = [](double from, double to, bool was_released) {
    Stage stage = sheet_in_vice(from, to);
    stage.offsets.released.assign(4, was_released);
    return std::ranges::count(release_pinched(stage.swept_to(stage.still)), true);
  };
  EXPECT_EQ(released(0.05, 0.031, false), 0);
  EXPECT_EQ(released(0.05, 0.029, false), 4);
  EXPECT_EQ(released(0.02, 0.02, false), 0);
  EXPECT_EQ(released(0.02, 0.025, true), 4);
  EXPECT_EQ(released(0.02, 0.05, true), 0);
}

TEST(Pinches, AReleasedNodeKeepsOnlyItsLowerContact) {
  Stage stage = sheet_in_vice(0.02, 0.005);
  EXPECT_EQ(stage.candidates(stage.still).size(), 8U);
  stage.offsets.released.assign(4, true);
  const std::vector<Candidate> found = stage.candidates(stage.still);
  EXPECT_EQ(found.size(), 4U);
  for (const Candidate& candidate : found) EXPECT_EQ(candidate.site.obstacle(), 0);
  for (Index axis = 0; axis < 3; ++axis)
    EXPECT_NE(may_push_released(Vector3::Unit(axis)), may_push_released(-Vector3::Unit(axis)));
}

TEST(Tangles, EachKindIsFoundWithItsPartsAndItsPlace) {
  const Piece floor = square_sheet(2, 1, {0, 3, 0}, 0.01);
  const auto pierced = tangle_in(Stage({floor, spike_sheet({0.5, 2.9, 0.2}, 0.01)}));
  ASSERT_TRUE(pierced);
  EXPECT_EQ(pierced->kind, Tangle::Kind::pierced);
  EXPECT_EQ(pierced->parts, (std::array{0, 1}));
  EXPECT_NEAR((pierced->place - Vector3(0.5, 3, 0.2)).norm(), 0.01, 1e-14);

  const auto coincident = tangle_in(Stage({floor, square_sheet(1, 1, {0.1, 3, 0}, 0.01)}));
  ASSERT_TRUE(coincident);
  EXPECT_EQ(coincident->kind, Tangle::Kind::coincident);

  const auto inside = tangle_in(Stage({solid_cube(3, 1, {0, 3, 0}), floor}));
  ASSERT_TRUE(inside);
  EXPECT_EQ(inside->kind, Tangle::Kind::inside);
  EXPECT_EQ(inside->parts, (std::array{1, 0}));
}

TEST(Tangles, SolidsThatTouchAndObstaclesThatCrossAreAllowed) {
  const Piece cube = solid_cube(1, 2, {0, 0, 0});
  EXPECT_FALSE(tangle_in(Stage({cube, solid_cube(1, 1, {0.2, 1, 0})})));
  EXPECT_FALSE(tangle_in(Stage({cube, square_sheet(2, 2, {0, 0.5, 0}, 0.01)})));
  EXPECT_FALSE(tangle_in(Stage({cube}, {mesh_obstacle(solid_cube(1, 1, {3, 0, 0})),
                                        mesh_obstacle(solid_cube(1, 1, {3.3, 0.2, 0.1}))})));
}

TEST(ImpactZones, RemoveAllCrossingsAndKeepTheMomentum) {
  const Stage stage({square_sheet(0.5, 3, {0.02, 0.05, 0.03}, 0.01), square_sheet(1, 4, {0, 0, 0}, 0.01)});
  for (unsigned seed = 0; seed < 5; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Vector mass = random.matrix(stage.rest.cols(), 1).array() + 2;
    const Points end = stage.shifted(0, {0, -0.05, 0}) + 0.04 * random.matrix(3, stage.rest.cols());
    ASSERT_GT(stage.crossings(end), 0U);
    const ImpactZones zones = apply_impact_zones(stage.swept_to(end), mass);
    EXPECT_FALSE(zones.crossing);
    EXPECT_EQ(stage.crossings(zones.end), 0U);
    EXPECT_LT(((zones.end - end) * mass).norm(), 1e-14);
    EXPECT_EQ((zones.end - end).colwise().any().count(), zones.nodes);
  }
}

TEST(ImpactZones, FollowPrescribedVerticesAndReportWhatThoseForceToCross) {
  const Stage stage(
      {spike_sheet({0.2, 0.1, 0.3}, 0.01), triangle_sheet({0, 0, 0}, {0, 0, 1}, {1, 0, 0}, 0.01)});
  const Points end = stage.shifted(1, {0, 0.3, 0});
  Vector mass = Vector::Zero(6);
  EXPECT_TRUE(apply_impact_zones(stage.swept_to(end), mass).crossing);

  // Only the tip is in a crossing pair, so the face carries it along and the spike's other corners stay.
  mass.head(3).setOnes();
  const ImpactZones zones = apply_impact_zones(stage.swept_to(end), mass);
  EXPECT_FALSE(zones.crossing);
  EXPECT_EQ(zones.nodes, 1);
  Points expected = end;
  expected(1, 0) = 0.3;
  EXPECT_TRUE(zones.end.isApprox(expected));
}

TEST(Clearance, RefusesAFlipThatWouldCrossAnotherSheet) {
  // The quadrilateral is folded along its diagonal 0–2, and the flip raises its middle from 0 to 0.2.
  const Piece valley{
      to_points({{-1, 0, 0}, {0, 0.2, 1}, {1, 0, 0}, {0, 0.2, -1}}), {{0, 1, 2}, {0, 2, 3}}, 0.01, 1};
  for (const auto& [tip, is_allowed] : {std::pair(0.1, false), {0.3, true}}) {
    const Stage stage({valley, spike_sheet({0.1, tip, 0.05}, 0.01)});
    std::vector<PlacedFace> added;
    for (const Triangle& face : {Triangle{0, 1, 3}, Triangle{1, 2, 3}})
      added.push_back({face, stage.surfaces.rest(Eigen::indexing::all, face)});
    const Clearance clearance(stage.surfaces, {}, stage.still, 0, {stage.still, 1, 1});
    EXPECT_EQ(clearance.allows(0, std::array{0, 1}, added), is_allowed) << tip;
  }
}

}  // namespace
}  // namespace slipstick::testing
