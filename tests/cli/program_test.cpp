#include "tests/support/program.h"

namespace slipstick::testing {
namespace {

TEST_F(Program, TheDemoAgreesWithItsClosedForms) {
  const auto cases = json_of("slipstick demo")["cases"];
  for (const std::string name : {"stick", "slide", "topple"}) {
    EXPECT_EQ(cases[name]["outcome"], name);
    EXPECT_TRUE(exists(folder / "results/demo" / name / "frames.pvd"));
    ASSERT_EQ(cases[name]["findings"].size(), 2);
    for (const auto& finding : cases[name]["findings"]) {
      const double expected = finding["closed_form"];
      EXPECT_NEAR(finding["measured"], expected, (name == "topple" ? 0.03 : 1e-6) * expected + 1e-12)
          << finding;
    }
  }
  EXPECT_EQ(err, "");
}

TEST_F(Program, APrintedExampleRunsAndRepeatsFromItsResolvedScene) {
  ASSERT_EQ(shell("slipstick examples incline > ramp.toml && slipstick run ramp.toml --set angle=30 --quiet"),
            0);
  EXPECT_EQ(out + err, "");
  EXPECT_EQ(
      json_of("slipstick run results/ramp/scene.toml -o again --threads 1")["bodies"]["block"]["outcome"],
      "slide");
  EXPECT_TRUE(folder.read("again/history.csv") == folder.read("results/ramp/history.csv"));
}

TEST_F(Program, CheckDescribesWithoutWriting) {
  const auto block = json_of("slipstick check incline")["bodies"]["block"];
  EXPECT_NEAR(block["mass"], 2, 1e-12);
  EXPECT_EQ(block["vertices"], 225);
  EXPECT_FALSE(exists(folder / "results"));
}

TEST_F(Program, ModesShareAFolderWithARun) {
  ASSERT_EQ(shell("slipstick run incline && slipstick modes incline --count 7"), 0);
  EXPECT_THAT(folder.read("results/incline/modes.csv"),
              AllOf(HasSubstr("mode,frequency\n1,0\n"), HasSubstr("\n6,0\n7,")));
  EXPECT_THAT(folder.read("results/incline/modes.vtu"), HasSubstr("mode_7"));
  EXPECT_TRUE(exists(folder / "results/incline/history.csv"));
}

TEST_F(Program, BadUsageExitsWithTwoAndWritesNothing) {
  const std::vector<std::pair<std::string, std::string>> cases{{"", "Usage"},
                                                               {"rnu incline", "'run'"},
                                                               {"run", "SCENE"},
                                                               {"run inclien", "'incline'"},
                                                               {"run .", "folder"},
                                                               {"run incline mu=1", "--set"},
                                                               {"run incline --thread 2", "--threads"},
                                                               {"run incline --threads 0", "count"},
                                                               {"run incline -o a -o b", "twice"},
                                                               {"run incline --set mu", "KEY=VALUE"},
                                                               {"demo --set young=-1", "young"},
                                                               {"modes incline --count 9999", "675"},
                                                               {"examples nothing", "incline"}};
  for (const auto& [words, named] : cases) {
    EXPECT_EQ(shell("slipstick " + words), 2) << words;
    EXPECT_THAT(err, HasSubstr(named)) << words;
    EXPECT_EQ(out, "");
  }
  EXPECT_FALSE(exists(folder / "results"));
  EXPECT_EQ(shell("slipstick run absent.toml --json"), 2);
  EXPECT_EQ(nlohmann::json::parse(out)["status"], "failed");
}

TEST_F(Program, HelpAndVersionNeedNoScene) {
  EXPECT_EQ(shell("slipstick --help && slipstick run --help && slipstick --version"), 0);
  EXPECT_THAT(out, AllOf(HasSubstr("modes SCENE"), HasSubstr("--resume"),
                         ::testing::ContainsRegex("slipstick [0-9]+\\.")));
}

TEST_F(Program, ADivergedRunKeepsItsResultsAndSaysWhatToTry) {
  EXPECT_EQ(shell("slipstick run incline -o a --set contact.method=geometric --set "
                  "solids.block.material.model=neo-hookean "
                  "--set 'world.gravity=[0, \"t < 0.1 ? 0 : -1e5\", 0]'"),
            1);
  EXPECT_THAT(err, AllOf(HasSubstr("diverged"), HasSubstr("time.step")));
  const auto summary = nlohmann::json::parse(folder.read("a/summary.json"));
  EXPECT_EQ(summary["status"], "failed");
  EXPECT_GE(summary["steps"], 9);
  EXPECT_EQ(std::ranges::count(folder.read("a/history.csv"), '\n'), summary["steps"].get<int>() + 2);
}

TEST_F(Program, AFailedWriteExitsWithOneAndLeavesWholeRows) {
  EXPECT_EQ(shell("ulimit -f 100; slipstick run incline -o a --set output.fps=0 --set time.duration=9"), 1);
  EXPECT_THAT(err, HasSubstr("history.csv"));
  EXPECT_THAT(folder.read("a/history.csv"), ::testing::EndsWith("\n"));
  EXPECT_EQ(nlohmann::json::parse(folder.read("a/summary.json"))["status"], "failed");
}

TEST_F(Program, ARunSurvivesCtrlCAndAKill) {
  const std::string run = "slipstick run incline --set time.step=2e-4 --set output.checkpoint_steps=300 ";
  const auto stopped = [&](const std::string& signal, const std::string& frame) {
    return shell(run + "-o cut --resume &\nwhile kill -0 $! && [ ! -e cut/frames/bodies_" + frame +
                 ".vtu ]; do sleep 0.005; done\nkill -" + signal + " $!; wait $!");
  };
  EXPECT_EQ(stopped("INT", "000500"), 130);
  EXPECT_EQ(nlohmann::json::parse(folder.read("cut/summary.json"))["status"], "interrupted");
  EXPECT_EQ(stopped("KILL", "002000"), 137);
  ASSERT_EQ(shell(run + "-o cut --resume && " + run + "-o whole"), 0) << err;
  EXPECT_EQ(shell("diff -r -x summary.json -x checkpoint -x '.slipstick-*' cut whole"), 0) << out;
}

}  // namespace
}  // namespace slipstick::testing
