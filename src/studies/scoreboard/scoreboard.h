#pragma once

#include "src/results/summary.h"
#include "src/results/table.h"
#include "src/studies/contenders.h"
#include "src/studies/observer.h"
#include "src/studies/pool.h"
#include "src/studies/scoreboard/friction_tests.h"

namespace slipstick {

struct ScoreboardRequest {
  std::vector<FrictionTest> tests;
  std::vector<Contender> contenders;
  std::vector<std::string> overrides;  ///< For every run.
  double cpu_limit;                    ///< s, for each run.
  std::filesystem::path folder;
};

struct Scoreboard {
  Status status = Status::ok;  ///< A method that fails a test is a result, so it is never `failed`.
  Table runs;                  ///< A row for each method and test.
  std::string text;            ///< The errors and the costs, for a terminal.
};

/// All of them if there are no names. Throws InputError, at `place`, for an unknown one.
std::vector<FrictionTest> friction_tests_named(const std::vector<std::string>& names,
                                               const std::string& place);

/// What the pool's workers do. The task comes from `run_scoreboard` with the same request.
std::string do_scoreboard_task(const ScoreboardRequest& request, const std::string& task);

/// Runs every contender on every test, and writes the scenes, the table and the figure. Throws InputError
/// before it writes anything.
Scoreboard run_scoreboard(const ScoreboardRequest& request, Pool& pool, const Observer& observer);

}  // namespace slipstick
