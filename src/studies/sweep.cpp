#include "src/studies/sweep.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>
#include <set>

#include "geometry/io/scanner.h"
#include "src/results/assessment.h"
#include "src/results/digest.h"
#include "src/run/run.h"
#include "src/scene/migration.h"
#include "src/scene/stored_scene.h"
#include "src/scene/value.h"
#include "src/studies/journal.h"
#include "src/studies/run_record.h"
#include "src/studies/sweep_plots.h"
#include "src/studies/sweep_table.h"

namespace slipstick {
namespace {

std::string packed(const Json& json) {
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

bool is_sweep_plot(const std::string& name) {
  return name.starts_with("sweep_") && name.find('/') == std::string::npos &&
         is_figure_file(name, name.substr(0, name.rfind('.')));
}

bool is_sweep_file(const std::string& name) {
  return is_sweep_plot(name) || name == "sweep.csv" || name == "sweep_seconds.csv" || name == "sweep.toml" ||
         name == Journal::file_name;
}

/// One of the sweep's runs that can start. If none of fifty from all over the grid can, the fault is not in
/// their values, and this throws the first one's error.
std::unique_ptr<RunningScene> find_sound_run(const Sweep& sweep) {
  std::exception_ptr first;
  const long tries = std::min(sweep.grid.size(), 50L);
  for (long k = 0; k < tries; ++k) {
    try {
      // The stride is prime, so it visits all positions along each dimension.
      return std::make_unique<RunningScene>(
          sweep.scene.parse(sweep.overrides_of(k * 1'000'003 % sweep.grid.size())));

    } catch (const InputError&) {
      if (!first) first = std::current_exception();
    }
  }
  std::rethrow_exception(first);
}

/// `stored` is the sweep's own copy of the scene. Files count by their names there, so the project may move.
Journal::Fingerprint fingerprint_of(const Sweep& sweep, const RunningScene& sample,
                                    const std::string& stored) {
  Digest values;
  for (const RunGrid::Dimension& dimension : sweep.grid.dimensions()) {
    values.add("\n");
    for (const Variation& variation : dimension) {
      values.add(fmt::format("{}={};", variation.key, fmt::join(variation.values, "\n")));
    }
  }
  Digest scene;
  for (const auto& [key, value] : settings_with_files_of(sample.scene().resolved, stored))
    scene.add(fmt::format("{}={}\n", key, value));
  return {{"varied values", values.value},
          {"scene", scene.value},
          {"--frames option", sweep.keeps_frames ? 1 : 0}};
}

/// Checks the columns that were asked for, or else chooses some.
void settle_plots(const RunningScene& sample, Sweep& sweep) {
  const SceneSpec& scene = sample.scene();
  Assessment assessment(scene, sample.model(), sample.state());
  assessment.add(sample.row());
  Summary summary{.seconds = {{"cpu", 0}}};
  assessment.complete(sample.state(), sample.statistics(), summary);
  const Json record = record_of(scene, summary);
  std::vector<std::string> columns;
  for (const auto& [name, value] : record.items()) {
    if (!value.is_string() || name.ends_with(".outcome")) columns.push_back(name);
  }
  const auto require_column = [&](const std::string& name, const std::string& place) {
    if (std::ranges::count(columns, name) == 0)
      throw InputError(place, fmt::format("there is no column '{}' to plot", name), suggest(name, columns));
  };
  for (const std::string& name : sweep.plotted) require_column(name, "--plot");
  for (const CurveSpec& curve : scene.curves) {
    if (!scene.parameters.contains(curve.of)) require_column(curve.of, curve.place);
  }
  if (!sweep.plotted.empty()) return;

  const std::string& body = sample.model().body(0).name;
  sweep.plotted = {body + ".outcome"};
  const auto add = [&](const std::string& name) {
    if (std::ranges::count(sweep.plotted, name) == 0) sweep.plotted.push_back(name);
  };
  for (const MeasureSpec& measure : scene.measures)
    add(record.contains("measures." + measure.name) ? "measures." + measure.name : measure.name);
  for (const CurveSpec& curve : scene.curves) {
    if (!scene.parameters.contains(curve.of)) add(curve.of);
  }
  if (sweep.plotted.size() == 1) sweep.plotted.insert(sweep.plotted.end(), {body + ".slip", body + ".tilt"});
}

std::string task_of(const Sweep& sweep, long run) {
  const std::filesystem::path folder = sweep.keeps_frames ? sweep.folder / "runs" / std::to_string(run) : "";
  return packed({sweep.scene.text, sweep.scene.source, sweep.scene.folder.string(), sweep.overrides_of(run),
                 folder.string()});
}

/// Each run reads its meshes anew, so this sees to it that all of them get the same ones.
class MeshWatch {
 public:
  /// Throws InputError if a file has changed since the journal's runs. It may have moved, so one run of each
  /// set of files is built again to find them.
  MeshWatch(const Sweep& sweep, Journal& journal) {
    std::set<std::string> seen;
    for (long run = 0; run < sweep.grid.size(); ++run) {
      const Json meshes =
          journal.has(run) ? journal.read(run).value("meshes", Json::object()) : Json::object();
      if (meshes.empty() || !seen.insert(packed(meshes)).second) continue;
      const RunningScene again(sweep.scene.parse(sweep.overrides_of(run)));
      for (const std::filesystem::path& file : again.mesh_files()) {
        const std::uint64_t digest = digests_[file.string()] = mesh_file_digest(file);
        if (std::find(meshes.begin(), meshes.end(), digest) != meshes.end()) continue;
        throw InputError(file.string(), "this mesh has changed since the sweep's earlier runs",
                         "Restore it, or run the sweep again without --resume.");
      }
    }
  }

  Json checked(Json record) {
    const Json meshes = record.value("meshes", Json::object());
    for (const auto& [path, digest] : meshes.items()) {
      if (digests_.emplace(path, digest).first->second != digest)
        return failed_record(path + " changed during the sweep", true);
    }
    return record;
  }

 private:
  std::map<std::string, std::uint64_t> digests_;
};

/// False if it was interrupted.
bool hand_out_runs(const Sweep& sweep, Pool& pool, Journal& journal, MeshWatch& meshes,
                   const Observer& observer) {
  const long total = sweep.grid.size();
  std::vector<long> running(pool.size(), -1);
  for (long next = 0; journal.count() < total;) {
    for (std::size_t slot = 0; slot < running.size(); ++slot) {
      while (next < total && journal.has(next)) ++next;
      if (running[slot] >= 0 || next == total) continue;
      running[slot] = next++;
      pool.start(slot, task_of(sweep, running[slot]));
    }
    if (!observer.progress(fmt::format("{} runs", total),
                           static_cast<double>(journal.count()) / static_cast<double>(total)))
      return false;
    const auto ended = pool.collect();
    if (!ended || running[ended->first] < 0) continue;
    const Delivery& delivery = ended->second;
    journal.add(std::exchange(running[ended->first], -1),
                delivery.crashed ? failed_record("the run crashed: " + delivery.bytes, true)
                                 : meshes.checked(Json::from_cbor(delivery.bytes)));
  }
  return true;
}

/// A key may be overridden, or be a parameter that nothing uses. Its values would then label runs that never
/// had them.
void warn_of_idle_keys(const Sweep& sweep, Journal& journal, const Observer& observer) {
  const auto result = [&](long run) {
    Digest digest;
    const Json record = journal.read(run);
    for (const auto& [name, value] : record.items()) {
      if (name != "seconds" && name != "solvers" && !name.starts_with("curves.")) digest.add(packed(value));
    }
    return digest.value;
  };
  long stride = sweep.grid.size();
  for (const RunGrid::Dimension& dimension : sweep.grid.dimensions()) {
    const long count = std::ssize(dimension.front().values);
    stride /= count;
    bool is_idle = count > 1;
    for (long run = stride; run < sweep.grid.size() && is_idle; ++run) {
      is_idle = run / stride % count == 0 || result(run) == result(run - stride);
    }
    if (is_idle)
      observer.warn(
          fmt::format("the results are the same for every value of {}. Check that the scene uses it",
                      dimension.front().key));
  }
}

/// Counts the rows, and passes on the first failure and the first warning.
void take_stock(const Sweep& sweep, Journal& journal, const Observer& observer, SweepReport& report) {
  long warned = 0;
  for (long run = 0; run < sweep.grid.size(); ++run) {
    if (!journal.has(run)) continue;
    const Json record = journal.read(run);
    const auto tell = [&](const std::string& what) {
      observer.warn(fmt::format("run {} ({}): {}", run, fmt::join(sweep.grid.overrides(run), ", "), what));
    };
    if (record["status"] != "ok" && report.failed++ == 0) tell(record["reason"]);
    if (!record.value("warnings", "").empty() && warned++ == 0) tell(record["warnings"]);
    // The first body's outcome follows the status.
    if (record["status"] == "ok") ++report.outcomes[*std::next(record.begin())];
  }
  if (warned > 1) observer.warn(fmt::format("{} runs have warnings; see that column of sweep.csv", warned));
  if (report.failed > 1)
    observer.warn(fmt::format("{} runs failed; see the reason column of sweep.csv", report.failed));
}

}  // namespace

std::string do_sweep_task(const std::string& task) {
  const Json parts = Json::from_cbor(task);
  return packed(run_to_record({parts[0], parts[1], parts[2].get<std::string>()}, parts[3],
                              parts[4].get<std::string>()));
}

SweepReport run_sweep(Sweep sweep, Pool& pool, const Observer& observer) {
  std::error_code error;
  const bool has_stored = sweep.resume && is_regular_file(sweep.folder / "sweep.toml", error) &&
                          is_regular_file(sweep.folder / Journal::file_name, error);
  std::string stored = has_stored ? read_file(sweep.folder / "sweep.toml") : "";
  if (has_stored) sweep.overrides = with_stored_defaults({sweep.scene, sweep.overrides}, stored).overrides;
  std::unique_ptr<RunningScene> sample = find_sound_run(sweep);
  settle_plots(*sample, sweep);
  if (!has_stored) stored = stored_scene(sample->scene().resolved, sweep.folder);
  ResultFolder folder(sweep.folder, "sweep", is_sweep_file, observer.warn, [&](const std::string& name) {
    const auto is_plotted = [&](const std::string& column) {
      return name == "sweep_" + column + ".gp" ||
             name == "sweep_" + column + "." + plot_format_name(observer.plots);
    };
    return is_sweep_plot(name) ? std::ranges::any_of(sweep.plotted, is_plotted) : is_sweep_file(name);
  });
  Journal journal(folder, fingerprint_of(sweep, *sample, stored), sweep.grid.size(), sweep.resume);
  MeshWatch meshes(sweep, journal);
  if (!has_stored) folder.write("sweep.toml", stored);
  const Labels labels(sample->scene());
  sample.reset();
  folder.clear([](const std::string& name) { return name == Journal::file_name || name == "sweep.toml"; });
  if (journal.count() == 0) erase_runs(sweep.folder / "runs", observer.warn);

  SweepReport report{.resumed = journal.count()};
  const bool is_whole = hand_out_runs(sweep, pool, journal, meshes, observer);
  report.finished = journal.count();
  write_sweep_table(sweep.grid, journal, folder);
  take_stock(sweep, journal, observer, report);
  if (is_whole && report.failed < report.finished) warn_of_idle_keys(sweep, journal, observer);
  std::ranges::for_each(plot_sweep(sweep, labels, observer.plots, journal, folder), observer.warn);
  if (report.failed > 0) report.status = Status::failed;
  if (!is_whole) report.status = Status::interrupted;
  return report;
}

}  // namespace slipstick
