// What a contact pass keeps of the collisions that earlier passes met.

#include "contact/detection/candidate_revision.h"

#include <gtest/gtest.h>

namespace slipstick::testing {
namespace {

/// Node 0 of a solid, 1 cm above a mesh obstacle that the solved path met halfway.
Candidate collision_on_solved_path() {
  Candidate candidate{.site = {.key = {0, 0, nobody, nobody, nobody}, .body = 0},
                      .normal = Vector3::UnitY(),
                      .start_gap = 0.01,
                      .still_gap = 0.01,
                      .thickness = 0,
                      .tolerance = 1e-9,
                      .slack = 1e-6};
  candidate.site.nodes[0] = 0;
  candidate.site.weights[0] = 1;
  candidate.anchor_weights = Vector3::UnitX();
  candidate.derivation.time = 0.5;
  candidate.derivation.search = 1;
  return candidate;
}

std::vector<Candidate> revised_without_fresh(const std::vector<Candidate>& known, int refinements) {
  return revise_candidates({}, known, Points::Zero(3, 1), refinements, false);
}

TEST(Fences, ACollisionOnASolvedPathStaysListedThroughEveryPass) {
  std::vector<Candidate> known{collision_on_solved_path()};
  for (int refinements = 0; refinements <= lenient_refinements; ++refinements) {
    known = revised_without_fresh(known, refinements);
    ASSERT_EQ(known.size(), 1);
    EXPECT_TRUE(known[0].is_fence);
    EXPECT_TRUE(candidates_fit({}, known, Points::Zero(3, 1), refinements));
  }
}

TEST(Fences, OneOnThePredictedPathDoesNot) {
  std::vector<Candidate> known{collision_on_solved_path()};
  known[0].derivation.search = 0;
  EXPECT_TRUE(revised_without_fresh(known, 0).empty());
}

TEST(Fences, NoSolutionPressesOne) {
  std::vector<Candidate> known = revised_without_fresh({collision_on_solved_path()}, 0);
  ASSERT_EQ(known.size(), 1);
  known[0].pressed = true;
  const std::vector<Candidate> fresh{collision_on_solved_path()};
  const Points move = Vector3(0, -0.01, 0);
  for (int refinements = 0; refinements <= lenient_refinements; ++refinements) {
    EXPECT_FALSE(candidates_fit({}, known, move, refinements));
    EXPECT_TRUE(revised_without_fresh(known, refinements).empty());
    const std::vector<Candidate> next = revise_candidates(fresh, known, move, refinements, false);
    ASSERT_EQ(next.size(), 1);
    EXPECT_FALSE(next[0].is_fence);
  }
}

}  // namespace
}  // namespace slipstick::testing
