#include <fmt/format.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/cli/watched_run.h"
#include "src/studies/pool.h"
#include "src/studies/threshold.h"

namespace slipstick::cli {
namespace {

Exit bisect(const Arguments& arguments) {
  if (is_under_launcher())
    throw InputError("threshold", "each run of a bisection waits for the last, so ranks cannot share it",
                     "Start it without mpirun.");
  const auto range = arguments.text("vary");
  if (!range) throw InputError("threshold", "nothing is varied", "Add --vary KEY=LOW:HIGH.");
  const SceneText scene = find_scene(arguments.operand);
  const ThresholdSearch search{scene, arguments.all("set"), *range, arguments.text("on").value_or(""),
                               arguments.output(scene.name())};
  const Threshold found = find_threshold(search, StudyConsole(arguments).observer());
  if (found.status != Status::ok) {
    print_result(arguments, {{"status", status_name(found.status)}}, "");
    return exit_status(found.status);
  }
  const auto verdict = [&](const std::string& text) {
    return search.condition.empty() ? Json(text) : Json(text == "true");
  };
  const auto& [below, above] = found.verdicts;
  print_result(arguments,
               {{"status", "ok"},
                {"key", found.key},
                {"value", found.bracket.mean()},
                {"below", verdict(below)},
                {"above", verdict(above)},
                {"low", found.bracket[0]},
                {"high", found.bracket[1]},
                {"runs", found.runs}},
               fmt::format("{} = {:.8g} +- {:.2g}: {} below, {} above\n", found.key, found.bracket.mean(),
                           (found.bracket[1] - found.bracket[0]) / 2, below, above));
  return Exit::done;
}

}  // namespace

Command threshold_command() {
  return {"threshold",
          "SCENE",
          "Bisects for the value at which the outcome changes.",
          {{"vary", "KEY=LOW:HIGH", "The range, which must hold the change."},
           {"on", "CONDITION", "Looks for a change in this instead, as in \"block.y > 0.05\"."}},
          bisect};
}

}  // namespace slipstick::cli
