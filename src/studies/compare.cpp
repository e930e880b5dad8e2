#include "src/studies/compare.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>

#include "src/diagnostics/advice.h"
#include "src/model/scene_facts.h"
#include "src/results/plot.h"
#include "src/run/run.h"
#include "src/studies/side_by_side.h"
#include "src/studies/track.h"

namespace slipstick {
namespace {

/// Ends a comparison early.
struct Interruption {};

struct Reference {
  Track track;
  std::vector<std::string> outcomes;  ///< By body. Empty if it failed.
};

/// One contender's run.
struct Entry {
  Contender contender;
  Summary summary;
  double step = 0;
  std::vector<Row> rows;  ///< Thinned to about a thousand.
  Columns columns;
  double distance = NAN;
  double fine_distance = NAN;
  double drift = NAN;
  double energy_balance = NAN;
  double energy_gain = NAN;
  double cpu_seconds = 0;  ///< Of the steps alone.

  /// By the clock on the wall.
  double seconds() const {
    return summary.seconds.at("solve") + summary.seconds.at("factorisation") +
           summary.seconds.at("detection");
  }
};

std::string step_override(double step) { return fmt::format("time.step={}", step); }

/// Checks the contender's scene, and divides the step if its method needs that and the user has not. Returns
/// the step.
double settle_step(const Contest& contest, Contender& contender) {
  const RunningScene running(contest.scene_for(contender));

  const Model& model = running.model();
  refuse_realtime(running.scene(), "a comparison of contact methods");
  const auto sets_step = [](const std::string& text) {
    return text.starts_with("time.step") || text.starts_with("time=");
  };
  if (!model.contact.solver.method.longest_step || !model.time.substeps ||
      std::ranges::any_of(contender.overrides, sets_step))
    return model.time.step;
  const double parts = std::ceil(
      model.time.substep() / model.contact.solver.method.longest_step(scene_facts(model, running.mesh())));
  if (parts <= 1) return model.time.step;
  // Past this it would take hours, and the method's own warning tells what step it wants.
  contender.overrides.push_back(step_override(model.time.step / std::min(parts, 100.0)));
  return contest.scene_for(contender).time.step;
}

Table::Record record_of(const Entry& entry) {
  const Summary& summary = entry.summary;
  const RunStatistics& statistics = summary.statistics;
  Table::Record record{
      {"method", entry.contender.name}, {"status", status_name(summary.status)}, {"step", entry.step}};
  for (const BodySummary& body : summary.bodies)
    record.emplace_back(body.name + ".outcome", body.verdict ? body.verdict->outcome : "");
  record.insert(record.end(), {{"drift", entry.drift},
                               {"reference_distance", entry.distance},
                               {"fine_reference_distance", entry.fine_distance},
                               {"max_penetration", statistics.max_penetration},
                               {"max_residual", statistics.max_residual},
                               {"steps", static_cast<double>(summary.steps)},
                               {"unconverged_steps", static_cast<double>(statistics.unconverged_steps)},
                               {"fallback_steps", static_cast<double>(statistics.fallback_steps)},
                               {"iterations", static_cast<double>(statistics.iterations)},
                               {"inner_iterations", static_cast<double>(statistics.inner_iterations)},
                               {"energy_balance", entry.energy_balance},
                               {"energy_gain", entry.energy_gain},
                               {"seconds", entry.seconds()},
                               {"cpu_seconds", entry.cpu_seconds},
                               {"halved_steps", static_cast<double>(statistics.halved_steps)},
                               {"solvers", describe_solvers(summary)}});
  for (const auto& [name, value] : summary.measures) record.emplace_back("measures." + name, value);
  record.emplace_back("reason", summary.reason);
  return record;
}

std::vector<Panel> trajectory_panels(const Model& model, double size, const std::vector<Entry>& entries) {
  std::vector<Axis> axes;
  for (std::size_t b = 0; b < std::min<std::size_t>(model.body_count(), 3); ++b) {
    const std::string& name = model.body(b).name;
    for (const char* axis : {".x (m)", ".y (m)", ".z (m)"}) axes.push_back({name + axis, false, 1e-3 * size});
    axes.insert(axes.end(), {{name + ".tilt (degrees)", false, 0.01}, {name + ".slip (m)"}});
  }
  axes.push_back({"residual", true});
  std::vector<Panel> panels;
  for (const Axis& axis : axes) {
    Panel& panel = panels.emplace_back(Panel{{"time (s)"}, axis});
    for (const Entry& entry : entries) {
      Series& series = panel.series.emplace_back(Series{entry.contender.name});
      const std::size_t column =
          std::ranges::find(entry.columns, axis.label.substr(0, axis.label.find(' '))) -
          entry.columns.begin();
      if (column == entry.columns.size()) continue;
      // A residual of zero is one that has sunk into round-off.
      for (const Row& row : entry.rows) {
        series.points.emplace_back(
            row.front(), axis.logarithmic && row.front() > 0 ? std::max(row[column], 2e-14) : row[column]);
      }
    }
  }
  return panels;
}

std::vector<Panel> cost_panels(const std::vector<Entry>& entries) {
  std::vector<Panel> panels{
      {{"CPU time to solve (s)", true}, {"from its reference (m)", true}, {}, true},
      {{"CPU time to solve (s)", true}, {"from the fine reference (m)", true}, {}, true}};
  for (const Entry& entry : entries) {
    // A distance of zero still gets its mark.
    panels[0].series.push_back(
        {entry.contender.name, {{entry.cpu_seconds, std::max(entry.distance, 1e-17)}}});
    panels[1].series.push_back(
        {entry.contender.name, {{entry.cpu_seconds, std::max(entry.fine_distance, 1e-17)}}});
  }
  return panels;
}

class Comparer {
 public:
  Comparer(const Contest& contest, double fine_step, const std::filesystem::path& folder,
           const Observer& observer)
      : contest_(contest),
        observer_(observer),
        clock_(contest.scene.parse(contest.overrides)),
        fine_{step_override(contest.reference_scene({step_override(fine_step)}).time.step)},
        folder_(folder, "compare", is_comparison_file, observer.warn) {}

  Comparison run_all() {
    Comparison comparison;
    clear_comparison(folder_);
    try {
      lanes_.emplace(clock_, folder_, reference(fine_).track.extent());
      for (const Contender& contender : contest_.contenders) {
        entries_.push_back(run_one(contender));
        comparison.table.add(record_of(entries_.back()));
        folder_.write("compare.csv", comparison.table.csv());
        if (entries_.back().summary.status == Status::interrupted) throw Interruption();
        if (entries_.back().summary.status == Status::failed) comparison.status = Status::failed;
      }
    } catch (const Interruption&) {
      comparison.status = Status::interrupted;
    }
    if (entries_.empty()) return comparison;
    lanes_->write_index();
    Notes notes;
    write_figure(folder_, "trajectories",
                 trajectory_panels(Model(clock_), reference(fine_).track.extent().norm(), entries_),
                 observer_.plots, notes);
    write_figure(folder_, "cost", cost_panels(entries_), observer_.plots, notes);
    std::ranges::for_each(notes, observer_.warn);
    return comparison;
  }

 private:
  /// The tight run under a contender's overrides, less those that only steer a solver.
  const Reference& reference(std::vector<std::string> overrides) {
    std::erase_if(overrides, [](const std::string& text) {
      return std::ranges::any_of(
          contact_methods(), [&](const auto& method) { return text.starts_with("contact." + method.name); });
    });
    SceneSpec scene = contest_.reference_scene(overrides);
    const auto [entry, is_new] = references_.try_emplace(scene.resolved, Reference{Track(clock_.time)});
    if (is_new) entry->second = run_reference(std::move(scene));
    return entry->second;
  }

  Reference run_reference(SceneSpec scene) const {
    const std::string name = fmt::format("reference at {:g} s", scene.time.step);
    RunningScene running(std::move(scene));
    Reference reference{Track(clock_.time)};
    const Summary summary = run_in_memory(running, [&](const Row& /*row*/) {
      reference.track.add(running.state());
      return observer_.progress(name, running.done());
    });
    if (summary.status == Status::interrupted) throw Interruption();
    if (summary.status == Status::failed) {
      observer_.warn(
          fmt::format("the {} failed, so distances from it are left out: {}", name, summary.reason));
      return reference;
    }
    if (summary.statistics.unconverged_steps > 0)
      observer_.warn(
          fmt::format("the {} reached a residual of {:.2g} only", name, summary.statistics.max_residual));
    std::ranges::transform(summary.bodies, std::back_inserter(reference.outcomes),
                           [](const BodySummary& body) { return body.verdict->outcome; });
    return reference;
  }

  Entry run_one(const Contender& contender) {
    const Reference& own = reference(contender.overrides);
    std::vector<std::string> finer = contender.overrides;
    finer.push_back(fine_.front());
    const Reference& fine = reference(finer);
    RunningScene running(contest_.scene_for(contender));
    const Model& model = running.model();
    const State& state = running.state();
    Entry entry{.contender = contender, .step = model.time.step, .columns = running.columns()};
    Track track(clock_.time);
    lanes_->start_lane(contender.name);
    const auto warn = [&](const std::string& sentence) { observer_.warn(contender.name + ": " + sentence); };
    const auto observe = [&](const Row& row) {
      track.add(state);
      lanes_->add(model, state);
      if (state.step % (1 + model.time.steps / 1000) == 0 || running.is_finished()) entry.rows.push_back(row);
      return observer_.progress(contender.name, running.done());
    };
    entry.summary = run(running, {.folder = folder_.path("methods") / contender.name,
                                  .warn = warn,
                                  .observe = observe,
                                  .waits_for_frames = true});
    std::ranges::for_each(entry.summary.run_warnings, warn);
    if (entry.summary.status == Status::failed) warn(entry.summary.reason);

    entry.cpu_seconds = running.stepping_cpu_seconds();
    entry.distance = track.distance_from(own.track);
    entry.fine_distance = track.distance_from(fine.track);
    entry.energy_balance = state.energy.numerical_loss() / state.energy.peak_supply;
    entry.energy_gain = entry.summary.statistics.energy_gain / state.energy.peak_supply;
    for (std::size_t b = 0; b < own.outcomes.size(); ++b) {
      const auto& verdict = entry.summary.bodies[b].verdict;
      if (verdict && own.outcomes[b] == "stick") entry.drift = std::fmax(entry.drift, verdict->slip);
    }
    return entry;
  }

  const Contest& contest_;
  const Observer& observer_;
  SceneSpec clock_;
  std::vector<std::string> fine_;
  ResultFolder folder_;
  std::optional<SideBySide> lanes_;
  std::map<std::string, Reference> references_;  ///< By their resolved scenes.
  std::vector<Entry> entries_;
};

}  // namespace

Comparison compare(Contest contest, std::optional<double> fine_step, const std::filesystem::path& folder,
                   const Observer& observer) {
  double least_step = contest.scene.parse(contest.overrides).time.step / 16;
  for (Contender& contender : contest.contenders)
    least_step = std::min(least_step, settle_step(contest, contender));
  return Comparer(contest, fine_step.value_or(least_step), folder, observer).run_all();
}

}  // namespace slipstick
