#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/cli/watched_run.h"

namespace slipstick::cli {
namespace {

std::string describe_run(const Summary& summary, const std::filesystem::path& folder) {
  if (summary.status != Status::ok) return "";
  const RunStatistics& statistics = summary.statistics;
  const bool has_chosen =
      summary.steps > 0 && !statistics.steps_by_solver(summary.steps).contains(summary.method);
  std::string text =
      fmt::format("{} step{} to t = {:g} s by {}{}, in {:.3g} s.", summary.steps,
                  summary.steps == 1 ? "" : "s", summary.time, summary.method,
                  has_chosen ? " (" + describe_solvers(summary) + ")" : "", summary.seconds.at("wall"));
  if (!std::isnan(statistics.max_residual))
    text += fmt::format(" {} unconverged, {} halved; worst residual {:.2g}.", statistics.unconverged_steps,
                        statistics.halved_steps, statistics.max_residual);
  text += summary.device.empty() ? "\n" : fmt::format(" The device was {}.\n", summary.device);
  for (const BodySummary& body : summary.bodies) {
    if (!body.verdict || !body.verdict->is_telling) continue;
    const auto& [outcome, tilt, slip, roll, is_telling] = *body.verdict;
    text +=
        fmt::format("{}: {} (in the last quarter: tilt {:.3g} degrees, slip {:.3g} m{})\n", body.name,
                    outcome, tilt, slip, outcome == "roll" ? fmt::format(", roll {:.3g} degrees", roll) : "");
  }
  for (const auto& [name, value] : summary.measures)
    text += std::isnan(value) ? name + " has no value\n" : fmt::format("{} = {:.9g}\n", name, value);
  return text + fmt::format("Results are in {}\n", folder.string());
}

Exit run_scene(const Arguments& arguments) {
  SceneRecipe recipe{find_scene(arguments.operand), arguments.all("set")};
  const std::filesystem::path folder = arguments.output(recipe.text.name());
  if (arguments.has("resume")) recipe = scene_to_resume(std::move(recipe), folder);
  RunningScene running(recipe.parse());
  const Summary summary = watched_run(running, arguments, folder, running.scene().name);
  print_result(arguments, to_json(summary), describe_run(summary, folder));
  return exit_status(summary.status);
}

}  // namespace

Command run_command() {
  return {"run",
          "SCENE",
          "Simulates a scene.",
          {{"resume", "", "Goes on from the folder's checkpoint."},
           {"export-problem", "TIME", "Writes the step that reaches TIME as the FCLIB file problem.hdf5."}},
          run_scene};
}

}  // namespace slipstick::cli
