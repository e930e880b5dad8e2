#include <fmt/format.h>

#include <cmath>

#include "geometry/calculus/rotation.h"
#include "src/studies/minimise.h"
#include "tests/support/history.h"
#include "tests/support/program.h"

namespace slipstick::testing {
namespace {

class Fitting : public Program {
 protected:
  /// The block's path at μ = 0.37 by backward Euler's closed form, as a tracker in a German locale saves it.
  void SetUp() override {
    folder.write("block.toml", block_scene);
    const double rate = g * (std::sin(25 * degree) - 0.37 * std::cos(25 * degree)) * 1e-4 / 2;
    std::string table = "\xEF\xBB\xBFRun 7\r\nTime (ms);block.x (mm);block.z [cm]\r\n";
    for (int n = 3; n < 30; n += 4) {
      std::string row = fmt::format("{};{:.9f};{}\r\n", 10 * n + 5, 1e3 * rate * (n + 1) * (n + 1),
                                    n % 3 == 0 ? "0"
                                    : n == 7   ? "NaN"
                                               : "");
      std::ranges::replace(row, '.', ',');
      table += row;
    }
    folder.write("track.csv", table);
  }

  static std::string command(const std::string& name, const std::string& options) {
    return fmt::format(
        "slipstick {} block.toml -o out --set angle=25 --set mu=0.15 --set young=1e9 --set time.duration=0.3 "
        "--set loss.trajectory=track.csv {}",
        name, options);
  }
};

TEST_F(Fitting, RecoversFrictionFromATrackWithGapsAndUnits) {
  const auto found =
      json_of(command("fit", "--wrt mu,heading --bounds heading=-10:10 --optimiser lbfgs,subplex"));
  EXPECT_NEAR(found["parameters"]["mu"], 0.37, 1e-4);
  EXPECT_LT(found["simulations"], 20);
  EXPECT_NEAR(found["compared"][0]["parameters"]["mu"], 0.37, 1e-4);
  EXPECT_GT(found["compared"][0]["simulations"], found["simulations"]);
  EXPECT_THAT(folder.read("out/loss.png"), HasSubstr("PNG"));
  EXPECT_THAT(folder.read("out/fit.csv"),
              ::testing::StartsWith("optimiser,simulation,loss,mu,heading\nlbfgs,1,"));
  EXPECT_EQ(json_of("slipstick gradient out/fitted.toml --wrt mu")["loss"], found["loss"]);
}

TEST(Minimise, EndsInTheNoiseOfARoughLossAndNotBeforeOnASmoothOne) {
  const Eigen::Matrix2Xd ends = Vector2(-1, 1);
  for (const double roughness : {1e-6, 0.0}) {
    int samples = 0;
    Vector2 best(0, INFINITY);
    const auto loss = [&](const Vector& point) {
      ++samples;
      const double off = std::sinh(point[0] - 0.4);
      const double value = off * off + roughness * (1.1 + std::sin(1e13 * point[0]));
      if (value < best.y()) best = {point[0], value};
      return Sample{value, Vector::Constant(1, std::sinh(2 * (point[0] - 0.4)) + 1e3 * roughness)};
    };
    EXPECT_TRUE(minimise("lbfgs", loss, ends));
    EXPECT_NEAR(best.x(), 0.4, roughness > 0 ? 2e-3 : 1e-7);
    EXPECT_LT(samples, 16);
  }
}

TEST_F(Fitting, WarnsOfIdleParametersBoundsAndItsLimit) {
  const auto found = json_of(command("fit", "--set parameters.idle=2 --wrt mu,idle --bounds mu=0.1:0.3"));
  EXPECT_EQ(found["parameters"]["mu"], 0.3);
  EXPECT_EQ(found["ending"], "converged");
  EXPECT_THAT(err, AllOf(HasSubstr("idle has no effect"), HasSubstr("mu ended at its bound")));
  EXPECT_EQ(json_of(command("fit", "--wrt mu --simulations 2"))["ending"], "limit");
  EXPECT_THAT(err, HasSubstr("has not converged"));
}

TEST_F(Fitting, DoesNotTakeAPlateauOrALargeRestForAMinimum) {
  EXPECT_EQ(json_of(command("fit", "--wrt mu --set mu=0.9 --bounds mu=0.6:1"))["ending"], "flat");
  EXPECT_THAT(err, HasSubstr("hardly changed"));
  const auto found =
      json_of(command("fit", "--wrt mu --set \"loss.targets=[{ column = 'block.z', value = 10 }]\""));
  EXPECT_NEAR(found["parameters"]["mu"], 0.37, 1e-3);
  json_of(command("fit", "--set parameters.idle=2 --wrt mu,idle --optimiser bobyqa"));
  EXPECT_THAT(err, AllOf(HasSubstr("idle has no effect"), ::testing::Not(HasSubstr("mu has no effect"))));
}

TEST_F(Fitting, TheCheckTakesOneSideWhereTheOtherOverlaps) {
  const auto check =
      json_of(command("gradient", "--wrt obstacles.ground.translate.1 --check --nudge 1e-3"))["check"]
          .front();
  EXPECT_TRUE(check["above"].is_null());
  EXPECT_EQ(check["difference"], check["below"]);
}

TEST_F(Fitting, NeedsNoGradientForTheOtherOptimisers) {
  const std::string options =
      "--wrt size --set parameters.size=0.1 --set solids.block.box.size.0=size --simulations 5";
  EXPECT_EQ(shell(command("fit", options)), 2);
  EXPECT_THAT(err, HasSubstr("has no gradient"));
  EXPECT_EQ(shell(command("fit", options + " --optimiser bobyqa")), 0) << err;
}

TEST_F(Fitting, RefusesBadInputBeforeItWrites) {
  for (const auto& [table, complaint] :
       std::map<std::string, std::string>{{"time,blok.x\n0.1,0\n", "no column 'blok.x'"},
                                          {"time,block.x (N)\n0.1,0\n", "'N' is not a unit"},
                                          {"time,block.x\n100,0\n", "outside the run"},
                                          {"block.x,block.y\n0,0\n", "named `time`"}}) {
    folder.write("track.csv", table);
    EXPECT_EQ(shell(command("fit", "--wrt mu")), 2);
    EXPECT_THAT(err, HasSubstr(complaint));
  }
  SetUp();
  for (const char* options : {"--wrt mu --bounds mu=0.2:1", "--wrt mu --bounds young=1:2",
                              "--wrt mu,contact.friction", "--wrt mu,mu", ""})
    EXPECT_EQ(shell(command("fit", options)), 2) << options;
  EXPECT_FALSE(exists(folder / "out"));
}

TEST_F(Fitting, TheCheckSaysWhenContactsChange) {
  const auto smooth = json_of(command("gradient", "--wrt mu --check"))["check"]["mu"];
  EXPECT_LT(smooth["relative_error"], 1e-5);
  EXPECT_EQ(smooth["contacts_changed"], false);
  // tan 25° = 0.466 lies between the two runs.
  EXPECT_EQ(shell(command("gradient", "--set mu=0.44 --wrt mu --check --nudge 0.1")), 0);
  EXPECT_THAT(out, HasSubstr("contact states changed"));
}

}  // namespace
}  // namespace slipstick::testing
