#include <gtest/gtest.h>

#include "contact/detection/surface_candidates.h"
#include "tests/contact/detection/stage.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

TEST(NeighbourList, ChangesNoCandidate) {
  const Stage stage({solid_cube(0.1, 2, {0, 0.05, 0}), solid_cube(0.08, 3, {0.013, 0.1402, 0.007}),
                     square_sheet(0.1, 4, {0.004, 0.1825, 0.02}, 0.004)});
  Random random(5);
  SearchMemo memo;
  Points start = stage.still;
  std::size_t candidates = 0;
  for (int step = 0; step < 60; ++step) {
    // Most moves are slow enough for a list, and together they use up several.
    const double pace = step % 20 == 19 ? 4e-3 : 2e-4;
    const Points end = start + stage.shifted(1, {pace, 0, 0.3 * pace}) +
                       stage.shifted(2, {-0.5 * pace, 0, pace}) + 3e-5 * random.matrix(3, start.cols());
    SweptMotion swept{stage.surfaces, stage.obstacles, stage.offsets, start, end, 0, 1};
    swept.leaning = Leaning::listed;
    Detection fresh;
    find_on_surfaces(swept, fresh);
    swept.memo = &memo;
    Detection listed;
    find_on_surfaces(swept, listed);
    ASSERT_EQ(listed.candidates.size(), fresh.candidates.size()) << step;
    for (std::size_t i = 0; i < fresh.candidates.size(); ++i) {
      EXPECT_EQ(listed.candidates[i].site.key, fresh.candidates[i].site.key);
      EXPECT_EQ(listed.candidates[i].start_gap, fresh.candidates[i].start_gap);
    }
    EXPECT_EQ(listed.crossings.size(), fresh.crossings.size());
    candidates += fresh.candidates.size();
    start = end;
  }
  EXPECT_GT(candidates, 1000);
}

TEST(NeighbourList, ServesSlowMotionsOnlyAndListsOnlyNearPairs) {
  const Stage stage(
      {spike_sheet({0.2, 0.5, 0.3}, 0.01), triangle_sheet({0, 0, 0}, {0, 0, 1}, {1, 0, 0}, 0.01)});
  const std::vector<Bvh::Branches> roots{{stage.surfaces.parts[0].root, stage.surfaces.parts[1].root}};
  const Vector reach = Vector::Constant(6, 0.01);
  NeighbourList list;
  const auto pairs_between = [&](double from, double to) {
    const Points start = stage.surfaces.rest + stage.shifted(0, {0, from, 0});
    const Points end = stage.surfaces.rest + stage.shifted(0, {0, to, 0});
    const auto* pairs = list.pairs_for(stage.surfaces, {start, end, roots, reach, Vector::Zero(6)});
    return pairs != nullptr ? std::ssize(*pairs) : -1;
  };
  EXPECT_EQ(pairs_between(0, -1e-4), 0);
  EXPECT_EQ(pairs_between(0, -0.49), -1);
  EXPECT_GT(pairs_between(-0.49, -0.4901), 0);
}

}  // namespace
}  // namespace slipstick::testing
