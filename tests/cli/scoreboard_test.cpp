#include <slipstick/contact_method.h>

#include "tests/support/program.h"

namespace slipstick::testing {
namespace {

using Scoreboard = Program;

TEST_F(Scoreboard, TheShortFormHasEveryMethodAndShowsItsArtefact) {
  const auto runs = json_of("slipstick scoreboard --short -o out")["runs"];
  ASSERT_EQ(runs.size(), 3 * contact_methods().size());
  for (const auto& run : runs) {
    ASSERT_EQ(run["status"], "ok") << run;
    const bool has_pyramid = run["method"] == "lcp" || run["method"] == "staggered";
    if (run["test"] == "creep") {
      EXPECT_EQ(run["error"] > 1e-6, run["method"] == "barrier") << run;
    } else {
      EXPECT_EQ(run["error"] > 0.02, has_pyramid) << run;
    }
  }
  EXPECT_THAT(folder.read("out/scoreboard.csv"),
              ::testing::StartsWith("method,test,status,error,cpu_seconds,"));
  EXPECT_THAT(folder.read("out/scoreboard.png"), ::testing::StartsWith("\x89PNG"));
  EXPECT_EQ(shell("slipstick check out/scenes/capstan.toml"), 0) << err;
}

TEST_F(Scoreboard, TheDefaultMethodMeetsEveryClosedForm) {
  const auto runs = json_of("slipstick scoreboard --methods auto -o out")["runs"];
  EXPECT_EQ(runs.size(), 10);
  for (const auto& run : runs) {
    ASSERT_EQ(run["status"], "ok") << run;
    EXPECT_LT(run["error"], 0.01) << run;
    EXPECT_EQ(run["unconverged_steps"], 0) << run;
  }
}

TEST_F(Scoreboard, TheAcceleratedIterationsHoldTheStack) {
  const auto runs =
      json_of("slipstick scoreboard --tests stack --methods auto,gauss-seidel,staggered -o out")["runs"];
  ASSERT_EQ(runs.size(), 3);
  for (const auto& run : runs) {
    EXPECT_NEAR(run["error"], runs[0]["error"], 1e-6) << run;
    EXPECT_EQ(run["unconverged_steps"], 0) << run;
  }
}

TEST_F(Scoreboard, ARunWithoutAnAnswerKeepsItsRow) {
  const auto runs = json_of(
      "slipstick scoreboard --tests friction_angle -o out --methods lcp,auto,auto.rough "
      "--for lcp:contact.lcp.max_contacts=3 --for auto.rough:contact.friction=2")["runs"];
  EXPECT_EQ(runs[0]["status"], "refused");
  EXPECT_EQ(runs[1]["status"], "ok");
  EXPECT_EQ(runs[2]["status"], "missed");
  EXPECT_EQ(
      json_of("slipstick scoreboard --tests creep --methods auto --limit 1e-9 -o out")["runs"][0]["status"],
      "slow");
}

TEST_F(Scoreboard, AMistakeIsRefusedBeforeAnythingIsWritten) {
  for (const std::string mistake : {"--tests crep", "--methods newtn", "--set contact.tolerence=1"}) {
    EXPECT_EQ(shell("slipstick scoreboard -o out " + mistake), 2) << mistake;
    EXPECT_FALSE(exists(folder / "out"));
  }
}

TEST_F(Program, EveryMethodResumesBitForBit) {
  for (const ContactMethodEntry& method : contact_methods()) {
    const std::string run =
        "slipstick run incline --set angle=35 --set mu=0.9 --set 'solids.block.box.cells=[2, 4, 2]' "
        "--set output.fps=0 --set contact.method=" +
        method.name;
    for (const char* rest : {" -o whole --set time.duration=0.1", " -o parts --set time.duration=0.05",
                             " -o parts --set time.duration=0.1 --resume"})
      ASSERT_EQ(shell(run + rest), 0) << err;
    EXPECT_EQ(folder.read("parts/history.csv"), folder.read("whole/history.csv")) << method.name;
  }
}

}  // namespace
}  // namespace slipstick::testing
