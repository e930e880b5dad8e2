#include <fmt/format.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/cli/watched_run.h"
#include "src/studies/compare.h"

namespace slipstick::cli {
namespace {

Contest contest_of(const Arguments& arguments) {
  std::vector<std::string> settings = arguments.all("for");
  for (std::string step : arguments.all("step")) {
    const std::size_t equals = step.find('=');
    if (equals == std::string::npos)
      throw InputError("--step " + step, "it names no method",
                       "Write --step NAME=SECONDS, or --set time.step=SECONDS for all.");
    settings.push_back(step.insert(equals, ":time.step"));
  }
  return {find_scene(arguments.operand), arguments.all("set"),
          parse_contenders(arguments.text("methods").value_or(""), settings)};
}

Comparison compare_with_progress(Contest contest, const Arguments& arguments,
                                 const std::filesystem::path& folder) {
  StudyConsole console(arguments);
  const Observer observer = console.observer();
  if (!arguments.has("methods")) contest.drop_refusals(observer.warn);
  if (const auto time = arguments.seconds("at")) return compare_step(contest, *time, folder, observer);
  return compare(contest, arguments.seconds("reference-step"), folder, observer);
}

Exit compare_methods(const Arguments& arguments) {
  const Contest contest = contest_of(arguments);
  const std::filesystem::path folder = arguments.output(contest.scene.name());
  const Comparison comparison = compare_with_progress(contest, arguments, folder);
  const std::array<std::string, 1> too_long{"reason"};
  print_result(arguments, {{"status", status_name(comparison.status)}, {"methods", comparison.table.json()}},
               fmt::format("{}\nResults are in {}\n", comparison.table.text(too_long), folder.string()));
  return exit_status(comparison.status);
}

}  // namespace

Command compare_command() {
  return {"compare",
          "SCENE",
          "Runs a scene under several contact methods, and tabulates and plots the differences.",
          {{"methods", "A,B",
            "By default all that take the scene. To enter a method twice, add tags: lcp.coarse,lcp.fine."},
           {"step", "NAME=SECONDS", "A step for one method. May be repeated.", '\0', true},
           {"for", "NAME:KEY=VALUE", "As --set, for one method. May be repeated.", '\0', true},
           {"reference-step", "SECONDS",
            "Of the fine reference. By default 1/16 of the scene's, or the least in use."},
           {"at", "TIME", "Compares on the one step that reaches TIME, and plots residual against time."},
           plot_format_option()},
          compare_methods};
}

}  // namespace slipstick::cli
