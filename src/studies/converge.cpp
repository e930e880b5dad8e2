#include "src/studies/converge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>

#include "src/results/labels.h"
#include "src/results/plot.h"
#include "src/results/table.h"
#include "src/run/run.h"
#include "src/studies/refinement.h"
#include "src/studies/run_record.h"

namespace slipstick {
namespace {

/// A run must be finer than the one before it by this factor to tell anything.
constexpr double least_refinement = 1.1;

/// Changes below this many of the solver's tolerances are its noise, relative to the value. Whatever the
/// tolerance, a change in the sixth digit is too small to matter, and one in the fourth is not.
constexpr double noise_tolerances = 10;
constexpr double least_noise = 1e-5;
constexpr double greatest_noise = 1e-4;

/// Round-off, as a part of the greatest size that the measure's column has in the run.
constexpr double column_round_off = 1e-9;

/// Steps or meshes.
struct Direction {
  const char* name;
  const char* axis_label;
  std::vector<std::string> (*overrides)(const SceneSpec&, int level);
  Refined MeasureConvergence::* refined;
};

constexpr std::array<Direction, 2> directions{
    {{"step", "Time step (s)", finer_steps, &MeasureConvergence::step},
     {"mesh", "Relative element size", finer_meshes, &MeasureConvergence::mesh}}};

/// Beyond this many levels the finest step alone would take thousands of times the scene's own run.
constexpr int most_levels = 12;

bool is_convergence_file(const std::string& name) {
  return name == "converge.csv" || name == "converge.json" || is_figure_file(name, "converge");
}

std::string outcomes_of(const Summary& summary) {
  std::vector<std::string> outcomes;
  for (const BodySummary& body : summary.bodies) {
    if (body.verdict && body.verdict->is_telling)
      outcomes.push_back(body.name + ": " + body.verdict->outcome);
  }
  return fmt::format("{}", fmt::join(outcomes, ", "));
}

Panel panel_of(const std::string& name, const Direction& direction, const Refined& refined) {
  const auto& [limit, order, error, is_converging] = refined.found;
  Panel panel{
      .x = {direction.axis_label}, .y = {name}, .series = {{"runs", refined.samples}}, .marks_points = true};
  panel.title = !is_converging      ? "not yet converging"
                : std::isnan(order) ? fmt::format("error {:.2g}", error)
                                    : fmt::format("error {:.2g}, order {:.2g}", error, order);
  if (!is_converging) return panel;
  panel.series.push_back({"extrapolated", {{0, limit}}});
  if (std::isnan(order)) return panel;
  constexpr int curve_points = 60;
  Series& curve = panel.closed_forms.emplace_back(Series{"power law"});
  const Vector2 finest = refined.samples.back();
  for (int k = 0; k <= curve_points; ++k) {
    const double size = refined.samples.front().x() * k / curve_points;
    curve.points.emplace_back(size, limit + (finest.y() - limit) * std::pow(size / finest.x(), order));
  }
  return panel;
}

class Study {
 public:
  Study(const ConvergenceRequest& request, const Observer& observer)
      : request_(request), observer_(observer), base_(request.scene.parse()) {
    if (base_.scene().measures.empty()) {
      throw InputError(
          base_.scene().source, "it has no measure whose error could be found",
          fmt::format("Add one, as with --set measures.height.column={}.y.", base_.model().body(0).name));
    }
    if (base_.model().time.steps == 0)
      throw InputError(base_.scene().source, "it takes no step", "Lengthen time.duration.");
    folder_.emplace(request.folder, "converge", is_convergence_file, observer.warn).clear();
  }

  Convergence finish() {
    first_ = simulate(base_, "as it stands");
    if (first_.status == Status::failed)
      throw SimulationError(base_.scene().source, "the run failed", first_.reason);
    for (const auto& [name, value] : first_.measures) found_.measures.push_back({name, value});
    if (request_.refines_steps) refine_along(directions[0]);
    if (request_.refines_meshes) refine_along(directions[1]);
    std::vector<Panel> panels;
    for (const MeasureConvergence& measure : found_.measures) {
      for (const Direction& direction : directions) {
        if ((measure.*direction.refined).samples.size() > 1)
          panels.push_back(
              panel_of(Labels(base_.scene()).of(measure.name), direction, measure.*direction.refined));
      }
    }
    write_figure(*folder_, "converge", panels, observer_.plots, found_.warnings);
    folder_->write("converge.json", json_text(to_json(found_)));
    return std::move(found_);
  }

 private:
  Summary simulate(RunningScene& running, const std::string& label) {
    const std::vector<MeasureSpec>& measures = running.scene().measures;
    column_sizes_.resize(measures.size());
    std::vector<std::size_t> places(measures.size());
    std::ranges::transform(measures, places.begin(), [&](const MeasureSpec& one) {
      return find_column(running.columns(), one.column);
    });
    std::vector<std::vector<double>> values(measures.size());
    Summary summary = run_in_memory(running, [&](const Row& row) {
      for (std::size_t m = 0; m < places.size(); ++m) {
        column_sizes_[m] = std::fmax(column_sizes_[m], std::abs(row[places[m]]));
        if (measures[m].reduce == "first" && measures[m].when) values[m].push_back(row[places[m]]);
      }
      return observer_.progress(label, running.done());
    });
    resolutions_.assign(measures.size(), 0);
    for (std::size_t m = 0; m < summary.measures.size(); ++m) {
      const auto at = std::ranges::find(values[m], summary.measures[m].second);
      if (at != values[m].begin() && at != values[m].end()) resolutions_[m] = std::abs(*at - *(at - 1));
    }
    if (summary.status == Status::interrupted) found_.status = Status::interrupted;
    Table::Record row{{"run", label}, {"time.step", running.model().time.step}};
    const Json record = record_of(running.scene(), summary);
    for (const auto& [name, cell] : record.items()) row.emplace_back(name, cell_of(cell));
    table_.add(row);
    folder_->write("converge.csv", table_.csv());
    const std::string warnings = record["warnings"];
    if (!warnings.empty() && !std::exchange(has_warned_, true))
      found_.warnings.push_back(
          fmt::format("{}: {}. converge.csv has every run's warnings", label, warnings));
    if (summary.statistics.unconverged_steps > 0)
      found_.warnings.push_back(
          fmt::format("the run {} has unconverged steps, so the estimates are doubtful", label));
    return summary;
  }

  /// The mean substep, or the size of the elements that have shrunk most.
  double size_of(const Direction& direction, const Summary& summary) const {
    if (&direction == directions.data())
      return summary.time / static_cast<double>(summary.statistics.substeps);
    double size = 1;
    for (std::size_t b = 0; b < summary.bodies.size(); ++b) {
      const double share =
          static_cast<double>(first_.bodies[b].elements) / static_cast<double>(summary.bodies[b].elements);
      const double dimensions = base_.mesh().bodies[b].traits.has_thickness ? 2 : 3;
      size = std::min(size, std::pow(share, 1 / dimensions));
    }
    return size;
  }

  /// Nothing if the series ends here.
  std::optional<Summary> run_level(const Direction& direction, int level, double last_size) {
    const std::string label = fmt::format("at {} level {}", direction.name, level);
    SceneRecipe scene = request_.scene;
    std::ranges::copy(direction.overrides(base_.scene(), level), std::back_inserter(scene.overrides));
    if (scene.overrides.size() == request_.scene.overrides.size()) {
      found_.warnings.emplace_back(
          base_.scene().cloths.empty()
              ? "rigid bodies have no mesh to refine"
              : "springs have no mesh error, since another mesh of them is another material");
      return std::nullopt;
    }
    Summary summary;
    try {
      RunningScene running(scene.parse());
      summary = simulate(running, label);
    } catch (const InputError& error) {
      summary = {.status = Status::failed, .reason = error.what()};
    }
    if (summary.status == Status::failed) {
      found_.warnings.push_back(
          fmt::format("the run {} failed: {}", label, summary.reason.substr(0, summary.reason.find('\n'))));
    } else if (summary.status == Status::ok && least_refinement * size_of(direction, summary) > last_size) {
      found_.warnings.push_back(fmt::format("the run {} came out no finer than the one before it", label));
      return std::nullopt;
    }
    if (summary.status != Status::ok) return std::nullopt;
    if (outcomes_of(summary) != outcomes_of(first_))
      found_.warnings.push_back(fmt::format("the outcome changes {}, from {} to {}", label,
                                            outcomes_of(first_), outcomes_of(summary)));
    return summary;
  }

  void refine_along(const Direction& direction) {
    std::optional<Summary> summary = first_;
    for (int level = 1; summary && found_.status == Status::ok; ++level) {
      const double size = size_of(direction, *summary);
      for (std::size_t m = 0; m < found_.measures.size(); ++m)
        (found_.measures[m].*direction.refined).samples.emplace_back(size, summary->measures[m].second);
      summary = level < request_.levels ? run_level(direction, level, size) : std::nullopt;
    }
    for (std::size_t m = 0; m < found_.measures.size(); ++m) {
      judge(direction, column_sizes_[m], found_.measures[m]);
      double& error = (found_.measures[m].*direction.refined).found.error;
      if (&direction == directions.data()) error = std::max(error, resolutions_[m]);
    }
  }

  void judge(const Direction& direction, double column_size, MeasureConvergence& measure) {
    Refined& refined = measure.*direction.refined;
    const double noise =
        std::clamp(noise_tolerances * base_.model().contact.solver.tolerance, least_noise, greatest_noise);
    refined.found =
        extrapolate(refined.samples, noise * std::abs(measure.value) + column_round_off * column_size);
    if (refined.found.is_converging || refined.samples.size() < 2) return;
    if (std::isnan(refined.found.error)) {
      found_.warnings.push_back(
          fmt::format("{} has no value in some run, and so no {} error", measure.name, direction.name));
    } else if (refined.samples.size() < 3) {
      found_.warnings.push_back(fmt::format(
          "two runs cannot show whether {} is converging with the {}. Its error may be well above {:.2g}",
          measure.name, direction.name, refined.found.error));
    } else {
      found_.warnings.push_back(
          fmt::format("{} is not yet converging with the {}, so its error may be well above {:.2g}. Raise "
                      "--levels, or refine the scene",
                      measure.name, direction.name, refined.found.error));
    }
  }

  const ConvergenceRequest& request_;
  const Observer& observer_;
  RunningScene base_;
  std::optional<ResultFolder> folder_;
  Summary first_;
  std::vector<double> column_sizes_;  ///< By measure.

  /// By measure: how far its column moved in the step that `first` picked in the latest run.
  std::vector<double> resolutions_;
  Table table_;
  Convergence found_;
  bool has_warned_ = false;
};

}  // namespace

Convergence converge(const ConvergenceRequest& request, const Observer& observer) {
  if (request.levels < 3 || request.levels > most_levels)
    throw InputError("--levels", fmt::format("it must be from 3 to {}", most_levels),
                     "An order needs three runs.");
  return Study(request, observer).finish();
}

Json to_json(const Convergence& found) {
  Json json{{"status", status_name(found.status)}, {"measures", Json::object()}};
  for (const MeasureConvergence& measure : found.measures) {
    Json& own = json["measures"][measure.name] = {{"value", measure.value}};
    for (const Direction& direction : directions) {
      const auto& [samples, extrapolation] = measure.*direction.refined;
      const auto entry = [&](const char* key) -> Json& {
        return own[fmt::format("{}_{}", direction.name, key)];
      };
      entry("error") = extrapolation.error;
      entry("order") = extrapolation.order;
      entry("limit") = extrapolation.limit;
      entry("converging") = samples.size() > 1 ? Json(extrapolation.is_converging) : Json();
      Json& runs = entry("runs") = Json::array();
      for (const Vector2& sample : samples) runs.push_back({{"size", sample.x()}, {"value", sample.y()}});
    }
  }
  json["warnings"] = found.warnings;
  return json;
}

}  // namespace slipstick
