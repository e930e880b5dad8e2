// Runs and sweeps that a release stored go on in this one.

#include <fmt/format.h>

#include "src/scene/csv.h"
#include "tests/support/program.h"

namespace slipstick::testing {
namespace {

class Released : public Program {
 protected:
  void SetUp() override {
    std::filesystem::copy(source_file("tests/fixtures/format-1"), folder / "",
                          std::filesystem::copy_options::recursive);
  }

  /// The release went on to the row in `later.csv`. Positions, velocities and energies must agree with that.
  void expect_as_the_release(const std::string& name, double tolerance, double speed_tolerance) {
    const Csv later = read_csv(folder / (name + "/later.csv"));
    const Csv history = read_csv(folder / (name + "/run/history.csv"));
    ASSERT_EQ(history.header, later.header);
    int compared = 0;
    for (std::size_t k = 0; k < later.header.size(); ++k) {
      const std::string& column = later.header[k];
      const std::string quantity = column.substr(column.rfind('.') + 1);
      constexpr std::array of_motion{
          "time", "x", "y", "z", "vx", "vy", "vz", "slip", "kinetic_energy", "damping_loss", "friction_loss"};
      if (std::ranges::count(of_motion, quantity) == 0) continue;
      EXPECT_NEAR(history.number(history.rows.size() - 1, k), later.number(0, k),
                  quantity.starts_with('v') ? speed_tolerance : tolerance)
          << column;
      ++compared;
    }
    EXPECT_GT(compared, 10);
  }

  nlohmann::json resume(const std::string& name, const std::string& scene, double duration) {
    return json_of(fmt::format("slipstick run {0}/{1} -o {0}/run --resume --set time.duration={2}", name,
                               scene, duration));
  }
};

TEST_F(Released, SolidsResumeFromTheirOriginalSceneWithItsOldDefault) {
  EXPECT_EQ(resume("solids", "scene.toml", 0.15)["method"], "auto");
  const auto summary = resume("solids", "scene.toml", 0.2);
  EXPECT_EQ(err, "");
  EXPECT_EQ(summary["method"], "auto");
  EXPECT_EQ(summary["solvers"]["unrecorded"], 10);
  expect_as_the_release("solids", 1e-6, 1e-6);
  EXPECT_EQ(json_of("slipstick run solids/scene.toml -o anew")["method"], "newton");
}

TEST_F(Released, RemeshedClothResumesFromEitherScene) {
  resume("remeshed", "run/scene.toml", 0.17);
  EXPECT_GT(resume("remeshed", "scene.toml", 0.2)["mesh_changes"], 3);
  // A step accepts gaps that are off by 0.3 mm here. Detection decides where in that range they lie, and a
  // third of it in one step of 0.01 s is this much speed.
  expect_as_the_release("remeshed", 1e-3, 0.01);
}

TEST_F(Released, RealtimeClothResumesFromEitherScene) {
  resume("realtime", "run/scene.toml", 0.25);
  EXPECT_EQ(resume("realtime", "scene.toml", 0.3)["solvers"], nlohmann::json({{"realtime", 30}}));
  expect_as_the_release("realtime", 1e-4, 1e-4);
}

TEST_F(Released, AnotherMethodStopsAResume) {
  for (const char* change : {"contact.newton.fallback=false", "contact.method=multipliers"}) {
    EXPECT_EQ(shell(fmt::format("slipstick run solids/scene.toml -o solids/run --resume --set {}", change)),
              2);
    EXPECT_THAT(err, HasSubstr("contact.method"));
  }
}

TEST_F(Released, ASweepThatNamedNewtonFinishesItsMissingRun) {
  const Csv before = read_csv(folder / "solids/sweep/sweep.csv", Gaps::allowed);
  ASSERT_EQ(shell("sed -i '/^{.run.:1,/d' solids/sweep/sweep.journal && slipstick sweep solids/scene.toml -o "
                  "solids/sweep "
                  "--vary contact.friction.kinetic=0.1,0.2 --resume"),
            0)
      << err;
  const Csv after = read_csv(folder / "solids/sweep/sweep.csv", Gaps::allowed);
  const auto slip_in = [](const Csv& table, std::size_t row) {
    return table.number(row, std::ranges::find(table.header, "base.slip") - table.header.begin());
  };
  EXPECT_EQ(slip_in(after, 0), slip_in(before, 0));
  EXPECT_NEAR(slip_in(after, 1), slip_in(before, 1), 1e-7);
  EXPECT_THAT(folder.read("solids/sweep/sweep.csv"), HasSubstr(",auto,"));
}

TEST_F(Released, TheOldKeysOfNewtonKeepTheirMeaning) {
  const auto summary_with = [&](const std::string& settings) {
    return json_of("slipstick run incline --set time.duration=0.03 " + settings);
  };
  EXPECT_EQ(summary_with("--set contact.newton.fallback=false")["method"], "newton");
  EXPECT_EQ(summary_with("--set contact.method=newton --set contact.newton.fallback=true")["method"], "auto");
  EXPECT_EQ(summary_with("--set contact.newton.dense_limit=0")["fallback_steps"], 3);
}

}  // namespace
}  // namespace slipstick::testing
