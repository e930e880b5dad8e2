#include <fmt/format.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/cli/inverse_options.h"
#include "src/cli/watched_run.h"
#include "src/studies/fit.h"
#include "src/studies/grid.h"

namespace slipstick::cli {
namespace {

/// NAME=LOW:HIGH, where an empty side is no bound.
std::pair<std::string, Vector2> parse_bounds(const std::string& text) {
  const std::vector<std::string> sides = split_outside_brackets(text, '=');
  const std::vector<std::string> ends = split_outside_brackets(sides.back(), ':');
  if (sides.size() == 2 && ends.size() == 2) {
    const auto low = ends[0].empty() ? -HUGE_VAL : as_number(ends[0]);
    const auto high = ends[1].empty() ? HUGE_VAL : as_number(ends[1]);
    if (low && high) return {sides[0], {*low, *high}};
  }
  throw InputError("--bounds", fmt::format("'{}' is not a range", text),
                   "Write NAME=LOW:HIGH, as in young=1e4:1e6.");
}

std::string describe_fit(const Fit& found, const std::filesystem::path& folder) {
  std::string text;
  for (const FitOutcome& outcome : found.outcomes) {
    text += fmt::format("{} took the loss from {:.6g} to {:.6g} in {} simulations ({}).\n", outcome.optimiser,
                        outcome.losses.front(), outcome.loss, outcome.losses.size(), outcome.ending);
    for (Index i = 0; i < outcome.values.size(); ++i) {
      const bool has_error = &outcome == &found.outcomes.front() && found.standard_errors.size() > 0 &&
                             std::isfinite(found.standard_errors[i]);
      text += fmt::format("  {} = {:.8g}{}\n", found.variables[i], outcome.values[i],
                          has_error ? fmt::format(" +- {:.2g}", found.standard_errors[i]) : "");
    }
  }
  return text.empty() ? text
                      : text + fmt::format("The fitted scene is {}\n", (folder / "fitted.toml").string());
}

Exit fit_scene(const Arguments& arguments) {
  FitRequest request{gradient_request(arguments)};
  for (const std::string& text : arguments.all("bounds")) {
    if (!request.bounds.insert(parse_bounds(text)).second)
      throw InputError("--bounds " + text, "that name has bounds already", "Keep one.");
  }
  if (const auto names = arguments.text("optimiser"))
    request.optimisers = split_outside_brackets(*names, ',');
  request.most_simulations = arguments.count("simulations", request.most_simulations);
  request.goal = arguments.positive("goal");
  request.folder = arguments.output(request.gradient.scene.text.name());
  StudyConsole console(arguments);
  const Fit found = fit(request, console.observer());
  std::ranges::for_each(found.warnings, console.observer().warn);
  print_result(arguments, to_json(found), describe_fit(found, request.folder));
  return exit_status(found.status);
}

}  // namespace

Command fit_command() {
  return {
      "fit", "SCENE", "Changes parameters to minimise the scene's loss.",
      inverse_options({{"bounds", "A=LOW:HIGH",
                        "Keeps a parameter within these, and sets its scale. May be repeated.", '\0', true},
                       {"optimiser", "NAMES",
                        "lbfgs by default. bobyqa and subplex need no gradient. Further names are compared "
                        "with the first."},
                       {"simulations", "N", "The most for each optimiser; by default 200."},
                       {"goal", "LOSS", "Stops at this loss."},
                       plot_format_option()}),
      fit_scene};
}

}  // namespace slipstick::cli
