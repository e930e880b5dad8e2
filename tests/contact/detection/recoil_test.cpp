#include "contact/detection/recoil.h"

#include <gtest/gtest.h>

#include "tests/contact/detection/stage.h"

namespace slipstick::testing {
namespace {

/// A cube on a floor, squeezed to this part of its height.
Stage squeezed_on(Obstacle floor, double height) {
  Stage stage({solid_cube(0.5, 1, {0.05, 0.25, 0.1})}, {std::move(floor)});
  stage.still.row(1) = (height - 1) * stage.rest.row(1);
  return stage;
}

Obstacle wide_triangle() { return mesh_obstacle(triangle_sheet({-3, 0, -3}, {0, 0, 5}, {3, 0, -3}, 0.01)); }

/// Against the contacts that it has where it stands.
std::vector<Candidate> fences_of(const Stage& stage) {
  std::vector<Candidate> fences;
  for (const Candidate& held : stage.candidates(stage.still)) {
    if (auto fence =
            fence_against_recoil(stage.surfaces, stage.obstacles, stage.still, held.site, held.normal))
      fences.push_back(*std::move(fence));
  }
  return fences;
}

TEST(Recoil, ASqueezedSolidKeepsItsSupportWhenTheGuessLiftsItOff) {
  const Stage stage = squeezed_on(wide_triangle(), 0.8);
  Detector detector = stage.detector();
  detector.look_ahead(stage.still.colwise() + Vector3(0, 0.2, 0));
  ASSERT_TRUE(detector.candidates().empty());
  detector.add_fences(fences_of(stage));
  ASSERT_EQ(detector.candidates().size(), 4U);
  for (const Candidate& fence : detector.candidates()) {
    EXPECT_TRUE(fence.is_fence);
    EXPECT_TRUE(fence.normal.isApprox(Vector3::UnitY()));
    // It stops a corner that sinks, before the inset surface gets to the floor.
    EXPECT_GT(fence.gap(stage.shifted(0, {0.3, 0, 0})), 0);
    EXPECT_LT(fence.gap(stage.shifted(0, {0.3, -0.9 * stage.surfaces.skins[0], 0})), 0);
  }
}

TEST(Recoil, AContactThatIsListedAgainGetsNoFence) {
  const Stage stage = squeezed_on(wide_triangle(), 0.8);
  Detector detector = stage.detector();
  detector.look_ahead(stage.still);
  detector.add_fences(fences_of(stage));
  ASSERT_EQ(detector.candidates().size(), 4U);
  for (const Candidate& candidate : detector.candidates()) EXPECT_FALSE(candidate.is_fence);
}

TEST(Recoil, OnlyAStrainedSolidOnAMeshAtRestIsFenced) {
  EXPECT_EQ(fences_of(squeezed_on(wide_triangle(), 0.8)).size(), 4U);
  EXPECT_TRUE(fences_of(squeezed_on(wide_triangle(), 0.99)).empty());
  EXPECT_TRUE(fences_of(squeezed_on(moving(wide_triangle(), {1, 0, 0}), 0.8)).empty());
  EXPECT_TRUE(fences_of(squeezed_on(shape_obstacle(Plane{Vector3::UnitY()}), 0.8)).empty());
}

}  // namespace
}  // namespace slipstick::testing
