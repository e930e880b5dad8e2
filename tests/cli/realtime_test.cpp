#include <regex>

#include "tests/support/program.h"

namespace slipstick::testing {
namespace {

class RealtimeRuns : public Program {};

TEST_F(RealtimeRuns, ResumeToTheSameBitsOnAnyNumberOfThreads) {
  const std::string run =
      "slipstick run swing --set cells=66 --set contact.self=true --set realtime.iterations=20 ";
  const auto whole = json_of(run + "--set time.duration=0.5 -o whole --threads 1");
  EXPECT_EQ(whole["method"], "realtime");
  EXPECT_TRUE(whole["max_residual"].is_null());
  ASSERT_EQ(shell(run + "--set time.duration=0.4 -o parts --threads 2 && " + run +
                  "--set time.duration=0.5 -o parts --threads 2 --resume"),
            0)
      << err;
  EXPECT_TRUE(folder.read("whole/history.csv") == folder.read("parts/history.csv"));
}

TEST_F(RealtimeRuns, SayHowManyIterationsTheSpringsNeed) {
  const auto warnings_at = [&](int iterations) {
    EXPECT_EQ(shell("slipstick check swing --set realtime.iterations=" + std::to_string(iterations)), 0);
    return err;
  };
  const std::string warning = warnings_at(10);
  std::smatch found;
  ASSERT_TRUE(std::regex_search(warning, found, std::regex("realtime.iterations to ([0-9]+)"))) << warning;
  const int enough = std::stoi(found[1]);
  EXPECT_EQ(warnings_at(enough), "");
  EXPECT_THAT(warnings_at(enough * 9 / 10), HasSubstr("iteration count"));
}

TEST_F(RealtimeRuns, WarnOfBodiesTooFarApartForSinglePrecision) {
  const auto warnings_at = [&](const std::string& distance) {
    EXPECT_EQ(shell("slipstick check swing --set 'cloths.other = { grid = { size = [1, 1], cells = [2, 2] }, "
                    "thickness = 0.002, material = { model = \"springs\", density = 100, structural = 10, "
                    "shear = 1, bend = 1 }, "
                    "translate = [" +
                    distance + ", 0, 0] }'"),
              0)
        << err;
    return err;
  };
  EXPECT_THAT(warnings_at("5"), ::testing::Not(HasSubstr("single precision")));
  EXPECT_THAT(warnings_at("5000"), HasSubstr("single precision blurs"));
}

TEST_F(RealtimeRuns, HaveTheModesOfTheirSpringsAtAnyCountOfIterations) {
  const std::string modes = "slipstick modes swing --set cells=1 --count 6 --set realtime.iterations=";
  EXPECT_EQ(json_of(modes + "1 --set time.step=1")["frequencies"].back(),
            json_of(modes + "1000")["frequencies"].back());
}

TEST_F(RealtimeRuns, NameAMissingDriverAndRefuseStudiesOfTheContactProblem) {
  EXPECT_EQ(shell("mkdir none; OCL_ICD_FILENAMES= OCL_ICD_VENDORS=$PWD/none slipstick run swing --set "
                  "realtime.device=opencl"),
            2);
  EXPECT_THAT(err, AllOf(HasSubstr("no OpenCL"), HasSubstr("Install")));
  for (const std::string command :
       {"compare swing", "run swing --export-problem 0.1",
        "gradient swing --wrt contact.friction --set \"loss.targets=[{ column = 'sheet.y', value = 0 }]\""}) {
    EXPECT_EQ(shell("slipstick " + command), 2) << command;
    EXPECT_THAT(err, HasSubstr("real-time solver"));
  }
  EXPECT_FALSE(exists(folder / "results"));
}

}  // namespace
}  // namespace slipstick::testing
