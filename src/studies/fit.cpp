#include "src/studies/fit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>

#include "src/results/plot.h"
#include "src/results/table.h"
#include "src/scene/stored_scene.h"
#include "src/scene/value.h"
#include "src/studies/minimise.h"
#include "src/studies/search_space.h"
#include "src/studies/uncertainty.h"

namespace slipstick {
namespace {

/// Standard errors take two runs for each variable. With more than these, that would outweigh a fit by
/// gradients.
constexpr Index most_probed_variables = 20;

bool is_fit_file(const std::string& name) {
  return name == "fit.csv" || name == "fit.json" || name == "fitted.toml" || is_figure_file(name, "loss");
}

/// Setting a key cuts it off from the parameters that fed it.
void require_independent(const std::vector<Variable>& variables) {
  for (const Variable& one : variables) {
    for (const Variable& other : variables) {
      const auto sets = [&](const std::string& path) {
        return path == other.name || path == "parameters." + other.name || path == other.name + ".static";
      };
      if (&one != &other && std::ranges::any_of(one.fed, sets))
        throw InputError(one.name, fmt::format("it feeds {}, which is fitted too", other.name),
                         "Fit one of the two.");
    }
  }
}

class Fitter {
 public:
  Fitter(const FitRequest& request, const Observer& observer)
      : request_(request),
        names_(request.gradient.variables),
        observer_(observer),
        found_{.variables = names_, .is_stabilised = request.gradient.adjoint.is_stabilised} {
    const SceneSpec scene = request.gradient.scene.parse();
    const std::vector<Variable> variables = find_variables(scene, names_);
    require_independent(variables);
    for (const std::string& optimiser : request.optimisers) {
      if (std::ranges::count(optimiser_names(), optimiser) == 0)
        throw InputError(optimiser, "this is not an optimiser", suggest(optimiser, optimiser_names()));
      if (needs_gradients(optimiser)) require_gradients(scene, variables);
    }
    for (const auto& [name, ends] : request.bounds) {
      if (std::ranges::count(names_, name) == 0)
        throw InputError(name, "it has bounds, but is not fitted", suggest(name, names_));
    }
    for (const Variable& variable : variables) {
      const auto given = request.bounds.find(variable.name);
      axes_.emplace_back(variable,
                         given != request.bounds.end() ? std::optional(given->second) : std::nullopt);
    }
  }

  Fit finish() {
    Eigen::Matrix2Xd ends(2, axes_.size());
    for (Index i = 0; i < ends.cols(); ++i) ends.col(i) = axes_[i].ends();
    for (const std::string& optimiser : request_.optimisers) {
      if (found_.status != Status::ok) break;
      FitOutcome& outcome = found_.outcomes.emplace_back(FitOutcome{optimiser});
      const bool has_converged =
          minimise(optimiser, [&](const Vector& point) { return sample(point, outcome); }, ends);
      if (!outcome.ending.empty()) continue;
      outcome.ending = has_converged ? "converged" : "stalled";
      if (outcome.loss > (1 - 1e-6) * outcome.losses.front()) outcome.ending = "flat";
    }
    std::erase_if(found_.outcomes, [](const FitOutcome& outcome) { return outcome.losses.empty(); });
    if (!found_.outcomes.empty()) judge(found_.outcomes.front());
    if (folder_ && !found_.outcomes.empty()) write_result(*folder_);
    return std::move(found_);
  }

 private:
  SceneRecipe scene_at(const Vector& values) const {
    SceneRecipe scene = request_.gradient.scene;
    for (Index i = 0; i < values.size(); ++i) scene = scene.with(names_[i], values[i]);
    return scene;
  }

  /// A failure at the start is the user's to mend. Later ones only turn the search back.
  std::optional<Gradient> simulate(const Vector& values, const FitOutcome& outcome, bool with_slopes) {
    GradientRequest request = request_.gradient;
    request.scene = scene_at(values);
    request.adjoint.is_stabilised = found_.is_stabilised;
    if (!with_slopes) request.variables.clear();
    const Observer observer{observer_.warn, [&](const std::string& /*work*/, double /*done*/) {
                              // By the first step the input has passed every check.
                              if (!folder_ && !request_.folder.empty())
                                folder_.emplace(request_.folder, "fit", is_fit_file, observer_.warn)
                                    .clear({[](const std::string& name) { return name == "fitted.toml"; }});
                              return observer_.progress(
                                  outcome.optimiser,
                                  static_cast<double>(outcome.losses.size()) / request_.most_simulations);
                            }};
    if (outcome.losses.empty()) return find_gradient(request, observer);
    std::optional<Gradient> run = try_gradient(request, observer);
    if (run && std::isnan(run->loss) && &outcome == &found_.outcomes.front() && failures_++ == 0)
      first_failure_ = run->warnings.front();
    return run;
  }

  /// The derivatives of the residuals, by central differences where the bounds and the runs allow. Without
  /// gradients, these runs also show each variable's effect.
  Matrix probe(const FitOutcome& outcome) {
    Matrix slopes(outcome.residuals.size(), effects_.size());
    for (Index i = 0; i < effects_.size() && found_.status == Status::ok; ++i) {
      const double value = outcome.values[i];
      std::array<std::pair<double, Vector>, 2> sides{
          {{value, outcome.residuals}, {value, outcome.residuals}}};
      for (int side = 0; side < 2; ++side) {
        Vector values = outcome.values;
        values[i] = side == 0 ? axes_[i].beside(value) : 2 * value - axes_[i].beside(value);
        if (!axes_[i].holds(values[i])) continue;
        const std::optional<Gradient> run = simulate(values, outcome, false);
        if (!run) found_.status = Status::interrupted;
        const bool has_run = run && !std::isnan(run->loss);
        if (has_run) sides[side] = {values[i], run->residuals};
        if (!needs_gradients(outcome.optimiser))
          effects_[i] = std::max(effects_[i], has_run ? std::abs(run->loss - outcome.loss) : outcome.loss);
      }
      slopes.col(i) = (sides[0].second - sides[1].second) / (sides[0].first - sides[1].first);
    }
    return slopes;
  }

  /// Standard errors hold at a minimum, and a loss with jumps can stop an optimiser before it.
  void warn_if_short(const FitOutcome& outcome, const Uncertainty& uncertainty) {
    // Fewer standard errors than this are within the error of the slopes.
    double farthest = 3;
    std::optional<Index> found;
    for (Index i = 0; i < outcome.values.size(); ++i) {
      const double value = outcome.values[i];
      if (axes_[i].is_at_bound(value)) return;
      const double errors = std::abs(uncertainty.remaining[i]) / uncertainty.standard_errors[i];
      if (errors > farthest && axes_[i].is_notable(value, uncertainty.remaining[i]))
        std::tie(farthest, found) = std::pair(errors, i);
    }
    if (!found) return;
    found_.warnings.push_back(fmt::format(
        "the fit ended short of a minimum, so its standard errors are too small: the slopes there put {} at "
        "about {:.3g}, which is {:.0f} of them away. Go on from the fitted values, with a smaller time.step "
        "if it ends there again",
        names_[*found], outcome.values[*found] + uncertainty.remaining[*found], farthest));
  }

  void find_errors(FitOutcome& outcome, const Matrix& slopes) {
    if (found_.status != Status::ok || !slopes.allFinite()) return;
    const Uncertainty uncertainty = find_uncertainty(slopes, outcome.residuals);
    found_.standard_errors = uncertainty.standard_errors;
    if (outcome.ending != "goal") warn_if_short(outcome, uncertainty);
    // A solver's noise can stall a line search this many standard errors from the minimum, which is harmless.
    constexpr double near_minimum = 0.2;
    if (outcome.ending == "stalled" &&
        (uncertainty.remaining.array().abs() < near_minimum * uncertainty.standard_errors.array()).all())
      outcome.ending = "converged";
    for (Index i = 0; i < slopes.cols(); ++i) {
      if (!axes_[i].is_lost(outcome.values[i], found_.standard_errors[i])) continue;
      found_.warnings.push_back(
          fmt::format("the data hardly fix {}: it is {:.3g}, with a standard error of {:.2g}", names_[i],
                      outcome.values[i], found_.standard_errors[i]));
    }
    if (slopes.cols() > 1 && slopes.rows() == slopes.cols()) {
      found_.warnings.push_back(fmt::format(
          "{0} values fix {0} parameters, and none is left to show how well. Add more to get standard errors",
          slopes.cols()));
    }
    if (uncertainty.inseparable.empty()) return;
    std::vector<std::string> names(uncertainty.inseparable.size());
    std::ranges::transform(uncertainty.inseparable, names.begin(), [&](Index i) { return names_[i]; });
    found_.warnings.push_back(
        fmt::format("the data cannot separate {}: other values of them fit as well. Fix one, or add another "
                    "kind of measurement",
                    fmt::join(names, ", ")));
  }

  std::optional<Sample> sample(const Vector& point, FitOutcome& outcome) {
    Vector values(point.size());
    for (Index i = 0; i < point.size(); ++i) values[i] = axes_[i].value_at(point[i]);
    std::optional<Gradient> run = simulate(values, outcome, needs_gradients(outcome.optimiser));
    if (!run) {
      found_.status = Status::interrupted;
      outcome.ending = "interrupted";
      return std::nullopt;
    }
    const bool has_exploded = run->stabilised_slopes.size() > 0;
    if (has_exploded) {
      found_.is_stabilised = true;
      found_.warnings.push_back(fmt::format(
          "the exact gradient exploded in simulation {}, so the fit went on with the stabilised one",
          outcome.losses.size() + 1));
      run->warnings.pop_back();
    }
    Sample result{run->loss, has_exploded ? run->stabilised_slopes : run->slopes};
    for (Index i = 0; i < result.gradient.size(); ++i) result.gradient[i] *= axes_[i].slope_at(point[i]);
    if (&outcome == &found_.outcomes.front() && result.gradient.size() > 0)
      effects_ = effects_.cwiseMax(result.gradient.cwiseAbs());
    record(values, *run, outcome);
    if (std::ssize(outcome.losses) >= request_.most_simulations) outcome.ending = "limit";
    if (run->loss <= request_.goal) outcome.ending = "goal";
    return outcome.ending.empty() ? std::optional(result) : std::nullopt;
  }

  void record(const Vector& values, const Gradient& run, FitOutcome& outcome) {
    outcome.losses.push_back(run.loss);
    Table::Record row{{"optimiser", outcome.optimiser},
                      {"simulation", static_cast<double>(outcome.losses.size())},
                      {"loss", run.loss}};
    for (Index i = 0; i < values.size(); ++i) {
      const bool is_taken = names_[i] == "optimiser" || names_[i] == "simulation" || names_[i] == "loss";
      row.emplace_back(is_taken ? "parameters." + names_[i] : names_[i], values[i]);
    }
    table_.add(row);
    if (folder_) folder_->write("fit.csv", table_.csv());
    if (!(run.loss < outcome.loss)) return;
    outcome.loss = run.loss;
    outcome.values = values;
    outcome.residuals = run.residuals;
    outcome.warnings = run.warnings;
    if (folder_ && &outcome == &found_.outcomes.front())
      folder_->write("fitted.toml", stored_scene(scene_at(values).parse().resolved, request_.folder));
  }

  void judge(FitOutcome& outcome) {
    Notes& warnings = found_.warnings;
    std::ranges::copy(outcome.warnings, std::back_inserter(warnings));
    const bool is_probed = !needs_gradients(outcome.optimiser) || effects_.size() <= most_probed_variables;
    Matrix slopes = is_probed ? probe(outcome) : Matrix();
    const double felt = std::max(1e-7 * effects_.maxCoeff(), 1e-12 * outcome.loss);
    for (Index i = 0; i < outcome.values.size() && found_.status == Status::ok; ++i) {
      if (effects_[i] <= felt && outcome.losses.front() > 0) {
        warnings.push_back(
            fmt::format("{} has no effect on the loss, so the fit says nothing about it", names_[i]));
        if (is_probed) slopes.col(i).setZero();
      } else if (axes_[i].is_at_bound(outcome.values[i])) {
        warnings.push_back(fmt::format("{} ended at its bound, {:g}", names_[i], outcome.values[i]));
      }
    }
    if (is_probed) find_errors(outcome, slopes);
    if (failures_ > 0)
      warnings.push_back(fmt::format("{} simulations failed, the first so: {}", failures_, first_failure_));
    if (outcome.ending == "limit")
      warnings.push_back(fmt::format("the fit has not converged in {} simulations", outcome.losses.size()));
    if (outcome.ending == "flat") {
      warnings.emplace_back(
          "the loss has hardly changed. Unless the start is the minimum, it lies where the parameters have "
          "next to no effect, as "
          "friction has none while everything sticks. Start elsewhere, or give bounds");
    }
    if (outcome.ending == "stalled")
      warnings.emplace_back("the fit has stalled where the loss is not smooth, which may not be a minimum");
    if (request_.goal && outcome.loss > *request_.goal)
      warnings.push_back(fmt::format("the loss has not reached the goal of {:g}", *request_.goal));
  }

  void write_result(ResultFolder& folder) {
    Panel panel{.x = {"Simulations"}, .y = {"Least loss so far", true}, .marks_points = true};
    for (const FitOutcome& outcome : found_.outcomes) {
      Series& series = panel.series.emplace_back(Series{outcome.optimiser});
      double least = INFINITY;
      for (const double loss : outcome.losses) {
        least = std::fmin(least, loss);
        series.points.emplace_back(static_cast<double>(series.points.size() + 1), least);
      }
      panel.marks_points = panel.marks_points && series.points.size() <= 60;
    }
    write_figure(folder, "loss", {panel}, observer_.plots, found_.warnings);
    folder.write("fit.json", json_text(to_json(found_)));
  }

  const FitRequest& request_;
  const std::vector<std::string>& names_;
  const Observer& observer_;
  Fit found_;
  std::vector<SearchAxis> axes_;
  Vector effects_ =
      Vector::Zero(std::ssize(names_));  ///< Each variable's greatest slope of the loss, along its axis.
  std::optional<ResultFolder> folder_;
  Table table_;
  int failures_ = 0;
  std::string first_failure_;
};

}  // namespace

Fit fit(const FitRequest& request, const Observer& observer) { return Fitter(request, observer).finish(); }

Json to_json(const Fit& found) {
  Json json{{"status", status_name(found.status)}};
  for (const FitOutcome& outcome : found.outcomes) {
    Json own{{"optimiser", outcome.optimiser},
             {"ending", outcome.ending},
             {"loss", outcome.loss},
             {"first_loss", outcome.losses.front()},
             {"simulations", outcome.losses.size()}};
    for (Index i = 0; i < outcome.values.size(); ++i)
      own["parameters"][found.variables[i]] = outcome.values[i];
    if (&outcome == &found.outcomes.front()) {
      json.update(own);
    } else {
      json["compared"].push_back(own);
    }
  }
  for (Index i = 0; i < found.standard_errors.size(); ++i)
    json["standard_errors"][found.variables[i]] = found.standard_errors[i];
  json["stabilised"] = found.is_stabilised;
  json["warnings"] = found.warnings;
  return json;
}

}  // namespace slipstick
