#include <fmt/format.h>

#include "src/fclib/hdf5_file.h"
#include "tests/support/program.h"
#include "tests/support/random.h"

#ifdef SLIPSTICK_FCLIB
extern "C" {
#include <fclib.h>
}
#endif

namespace slipstick::testing {
namespace {

using Datasets = std::map<std::string, std::variant<std::vector<int>, std::vector<double>>>;
using Whole = std::vector<int>;
using Reals = std::vector<double>;

/// One sliding contact. W has the rows (2, 1, 0), (0, 1, 0) and (0, 0, 1), so r = (2, −1, 0) and u = (0, 4,
/// 0).
Datasets local_problem(int layout) {
  const std::map<int, std::pair<Whole, Whole>> indices{{-1, {{0, 1, 3, 4}, {0, 0, 1, 2}}},
                                                       {-2, {{0, 2, 3, 4}, {0, 1, 1, 2}}},
                                                       {4, {{0, 1, 1, 2}, {0, 0, 1, 2}}}};
  return {{"fclib_local/spacedim", Whole{3}},
          {"fclib_local/W/m", Whole{3}},
          {"fclib_local/W/n", Whole{3}},
          {"fclib_local/W/nz", Whole{layout}},
          {"fclib_local/W/p", indices.at(layout).first},
          {"fclib_local/W/i", indices.at(layout).second},
          {"fclib_local/W/x", Reals{2, 1, 1, 1}},
          {"fclib_local/vectors/q", Reals{-3, 5, 0}},
          {"fclib_local/vectors/mu", Reals{0.5}}};
}

std::string encode(const Datasets& datasets) {
  Hdf5File file;
  for (const auto& entry : datasets)
    std::visit([&](const auto& values) { file.write(entry.first, std::span(values)); }, entry.second);
  return file.bytes();
}

void expect_near(const nlohmann::json& found, std::span<const double> expected, double allowed) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_NEAR(found[i], expected[i], allowed) << i;
}

TEST_F(Program, SolveReadsEveryLayoutForEveryAbleMethod) {
  for (const int layout : {-1, -2, 4}) {
    folder.write("p.hdf5", encode(local_problem(layout)));
    for (const std::string method : {"auto", "newton", "lcp", "staggered", "gauss-seidel", "admm"}) {
      const auto answer = json_of("slipstick solve p.hdf5 --tolerance 1e-10 --method " + method);
      EXPECT_EQ(answer["converged"], true) << method;
      expect_near(answer["reactions"], Reals{2, -1, 0}, 1e-8);
      expect_near(answer["velocities"], Reals{0, 4, 0}, 1e-8);
    }
  }
  EXPECT_EQ(json_of("slipstick solve p.hdf5 --method admm --set contact.max_iterations=1")["converged"],
            false);
  EXPECT_THAT(err, HasSubstr("did not converge"));
  EXPECT_EQ(shell("slipstick solve p.hdf5 --method geometric"), 2);
  EXPECT_THAT(err, HasSubstr("newton, lcp"));
}

TEST_F(Program, AnExportedStepIsReadByFclibAndSolvesToTheRunsForces) {
#ifndef SLIPSTICK_FCLIB
  GTEST_SKIP() << "FCLIB's library is not installed";
#else
  const std::string run =
      "slipstick run incline --set angle=35 --set mu=0.9 --set time.duration=0.2 --set output.fps=0 "
      "--set 'contact.pairs=[{between=[\"block\",\"ramp\"]}]' "
      "--set measures.f.column=block.ramp.normal_force";
  const double force = json_of(run + " -o a --export-problem 0.2")["measures"]["f"];
  ASSERT_EQ(shell(run + " -o b && cmp a/history.csv b/history.csv"), 0);

  const std::string path = folder / "a/problem.hdf5";
  // Some releases of FCLIB free these two structures and some do not, so they stay to the end.
  static fclib_local* local = fclib_read_local(path.c_str());
  static fclib_global* global = fclib_read_global(path.c_str());
  fclib_solution* solution = fclib_read_solution(path.c_str());
  ASSERT_TRUE(local != nullptr && global != nullptr && solution != nullptr);
  EXPECT_EQ(global->M->m, 3 * 225);
  EXPECT_STREQ(local->info->title, "incline");

  // The same problem with the global form alone, as FCLIB's own writer stores it.
  ASSERT_EQ(fclib_write_global(global, (folder / "global.hdf5").c_str()), 1);
  for (const std::string file : {"a/problem.hdf5", "global.hdf5"}) {
    const auto reactions = json_of("slipstick solve " + file)["reactions"];
    expect_near(reactions, std::span(solution->r, local->W->m), 1e-7);
    double impulse = 0;
    for (std::size_t i = 0; i < reactions.size(); i += 3) impulse += reactions[i].get<double>();
    EXPECT_NEAR(impulse / 0.01, force, 1e-6 * force);
  }
  fclib_delete_solutions(solution, 1);
#endif
}

TEST_F(Program, AnExportedStackSolvesFromAColdStart) {
  std::string scene =
      "time.duration = 0.2\nworld.gravity = [2, -9.81, 0]\ncontact.friction = 0.4\nobstacles.floor.plane = "
      "{}\n";
  for (double height = 0.01; const auto& [cells, degrees] :
                             {std::pair(6, 0), std::pair(5, 45), std::pair(4, 10), std::pair(7, 0)}) {
    scene += fmt::format(
        "solids.slab{0} = {{ box = {{ size = [0.1, 0.02, 0.1], cells = [{0}, 2, {0}] }}, "
        "rotate = {{ axis = [0, 1, 0], degrees = {1} }}, translate = [0, {2}, 0], "
        "material = {{ young = 1e7, poisson = 0.3, density = 1000 }} }}\n",
        cells, degrees, height);
    height += 0.0201;
  }
  folder.write("stack.toml", scene);
  ASSERT_EQ(shell("slipstick run stack.toml -o a --export-problem 0.2 --set output.fps=0"), 0);
  const auto solved = json_of("slipstick solve a/problem.hdf5 --set contact.max_iterations=150");
  EXPECT_GT(solved["contacts"], 300);
  EXPECT_EQ(solved["converged"], true);
}

TEST_F(Program, AFaultyProblemIsRefusedWithItsDatasetNamed) {
  const Datasets faults{{"W/m", Whole{2000000000}}, {"W/nz", Whole{9}},           {"W/p", Whole{0, 3, 1, 4}},
                        {"W/i", Whole{0, 0, 7, 2}}, {"W/x", Reals{2, NAN, 1, 1}}, {"vectors/q", Reals{1, 2}},
                        {"vectors/mu", Reals{-1}},  {"spacedim", Whole{2}},       {"V/m", Whole{3}}};
  for (const auto& [name, values] : faults) {
    Datasets datasets = local_problem(-1);
    datasets["fclib_local/" + name] = values;
    folder.write("p.hdf5", encode(datasets));
    EXPECT_EQ(shell("slipstick solve p.hdf5"), 2) << name;
    EXPECT_THAT(err, HasSubstr("p.hdf5: fclib_local/" + name.substr(0, 1)));
  }
  for (const auto& [name, values] : local_problem(-1)) {
    Datasets datasets = local_problem(-1);
    datasets.erase(name);
    folder.write("p.hdf5", encode(datasets));
    EXPECT_EQ(shell("slipstick solve p.hdf5"), 2);
    EXPECT_THAT(err, HasSubstr(name + " is missing"));
  }
}

TEST_F(Program, ADamagedFileNeverCrashesTheProgram) {
  const std::string sound = encode(local_problem(-1));
  for (const std::string& bytes : {std::string(), std::string("text"), sound.substr(0, sound.size() / 2)}) {
    folder.write("p.hdf5", bytes);
    EXPECT_EQ(shell("slipstick solve p.hdf5"), 2);
  }
  Random random(13);
  for (int trial = 0; trial < 40; ++trial) {
    std::string bytes = sound;
    for (int k = 0; k < 20; ++k)
      bytes[static_cast<std::size_t>(random.between(0, static_cast<double>(bytes.size())))] ^= 0x55;
    folder.write("p.hdf5", bytes);
    EXPECT_THAT(shell("slipstick solve p.hdf5"), ::testing::AnyOf(0, 2)) << trial << err;
  }
}

}  // namespace
}  // namespace slipstick::testing
