#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/cli/watched_run.h"
#include "src/studies/scoreboard/scoreboard.h"

namespace slipstick::cli {
namespace {

/// s. The built-in methods then take well under a quarter of an hour on two cores.
constexpr double default_cpu_limit = 30;

std::vector<FrictionTest> chosen_tests(const Arguments& arguments) {
  const std::vector<std::string> names = split_names(arguments.text("tests").value_or(""));
  std::vector<FrictionTest> tests = friction_tests_named(names, "--tests");
  if (names.empty() && arguments.has("short"))
    std::erase_if(tests, [](const FrictionTest& test) { return !test.is_in_short_form; });
  return tests;
}

Exit score_methods(const Arguments& arguments) {
  const ScoreboardRequest request{
      chosen_tests(arguments), parse_contenders(arguments.text("methods").value_or(""), arguments.all("for")),
      arguments.all("set"), arguments.positive("limit").value_or(default_cpu_limit),
      arguments.output("scoreboard")};
  return with_pool(std::bind_front(do_scoreboard_task, request), [&](Pool& pool) {
    const Scoreboard board = run_scoreboard(request, pool, StudyConsole(arguments).observer());
    print_result(arguments, {{"status", status_name(board.status)}, {"runs", board.runs.json()}},
                 fmt::format("{}Results are in {}\n", board.text, request.folder.string()));
    return exit_status(board.status);
  });
}

}  // namespace

Command scoreboard_command() {
  return {"scoreboard",
          "",
          "Runs every contact method on friction tests with known answers, and plots error against cost.",
          {{"methods", "A,B", "By default all. To enter a method twice, add tags: lcp.coarse,lcp.fine."},
           {"for", "NAME:KEY=VALUE", "As --set, for one method. May be repeated.", '\0', true},
           {"tests", "A,B", "By default all."},
           {"short", "", "Runs three quick tests by default."},
           {"limit", "SECONDS", "The CPU time after which a run is given up. By default 30."},
           plot_format_option()},
          score_methods};
}

}  // namespace slipstick::cli
