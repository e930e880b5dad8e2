#include <fmt/format.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/cli/watched_run.h"
#include "src/studies/converge.h"

namespace slipstick::cli {
namespace {

std::string describe_refined(const char* direction, const Refined& refined) {
  const auto& [limit, order, error, is_converging] = refined.found;
  if (refined.samples.size() < 2) return "";
  std::string text = fmt::format("  {}:", direction);
  for (const Vector2& sample : refined.samples) text += fmt::format(" {:.7g}", sample.y());
  if (std::isnan(error)) return text + "\n";
  if (!is_converging) return text + fmt::format("; not yet converging, and it has moved by {:.2g}\n", error);
  text += fmt::format(" -> {:.7g}; error {:.2g}", limit, error);
  return text + (std::isnan(order) ? "\n" : fmt::format(", order {:.2g}\n", order));
}

Exit estimate_errors(const Arguments& arguments) {
  ConvergenceRequest request{{find_scene(arguments.operand), arguments.all("set")}};
  request.levels = arguments.count("levels", request.levels);
  const std::optional<std::string> only = arguments.text("only");
  if (only && only != "step" && only != "mesh")
    throw InputError("--only", "it cannot be '" + *only + "'", "Choose step or mesh.");
  request.refines_steps = only != "mesh";
  request.refines_meshes = only != "step";
  request.folder = arguments.output(request.scene.text.name());
  StudyConsole console(arguments);
  const Convergence found = converge(request, console.observer());
  std::ranges::for_each(found.warnings, console.observer().warn);
  std::string text;
  for (const auto& [name, value, step, mesh] : found.measures)
    text += fmt::format("{} = {:.7g}\n{}{}", name, value, describe_refined("step", step),
                        describe_refined("mesh", mesh));
  print_result(arguments, to_json(found), text + fmt::format("Results are in {}\n", request.folder.string()));
  return exit_status(found.status);
}

}  // namespace

Command converge_command() {
  return {"converge",
          "SCENE",
          "Estimates each measure's error from finer steps and meshes.",
          {{"levels", "N", "Runs in each series, with the scene's own; by default 3."},
           {"only", "KIND", "Refines only the `step` or only the `mesh`."},
           plot_format_option()},
          estimate_errors};
}

}  // namespace slipstick::cli
