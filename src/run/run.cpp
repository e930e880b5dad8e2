#include "src/run/run.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include "src/fclib/fclib.h"
#include "src/results/assessment.h"
#include "src/results/checkpoint.h"
#include "src/results/frames.h"
#include "src/scene/migration.h"
#include "src/scene/stored_scene.h"

namespace slipstick {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* checkpoint_name = "checkpoint";
constexpr const char* history_name = "history.csv";
constexpr const char* problem_name = "problem.hdf5";
constexpr const char* scene_name = "scene.toml";
constexpr const char* summary_name = "summary.json";

bool is_result_name(const std::string& name) {
  return name == checkpoint_name || name == history_name || name == problem_name || name == scene_name ||
         name == summary_name || name == FrameSeries::index_name || frame_step(name).has_value();
}

/// Does a step's work. If that fails, the summary says why.
template <class Work>
bool succeeds(const Model& model, Summary& summary, const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    summary.reason = error.what();
  } catch (const std::bad_alloc&) {
    summary.reason = model.source + ": out of memory\n  Use a coarser mesh.";
  } catch (const std::exception& error) {
    summary.reason = fmt::format("{}: a step by {} failed: {}", model.source,
                                 model.contact.solver.method.name, error.what());
  }
  summary.status = Status::failed;
  return false;
}

void add_seconds(Stopwatch& stopwatch, std::map<std::string, double>& seconds) {
  const auto by_phase = stopwatch.seconds();
  for (std::size_t phase = 0; phase < by_phase.size(); ++phase) {
    seconds[std::string(phase_names[phase])] += by_phase[phase];
    seconds["wall"] += by_phase[phase];
  }
  seconds["cpu"] += stopwatch.cpu_seconds();
}

/// 0 if there is none.
long step_to_export(const RunningScene& running, const RunOptions& options) {
  if (!options.export_time) return 0;
  refuse_realtime(running.scene(), "--export-problem");
  return step_reaching(running.model(), *options.export_time, "--export-problem");
}

class Run {
 public:
  Run(RunningScene& running, const RunOptions& options)
      : running_(running),
        scene_(running.scene()),
        model_(running.model()),
        state_(running.state()),
        options_(options),
        summary_{.scene_warnings = running.scene_warnings()},
        assessment_(scene_, model_, state_),
        export_step_(step_to_export(running, options)),
        folder_(options.folder, "run", is_result_name,
                [this](const std::string& sentence) { warn(sentence); }) {
    if (options.resume) resume();
    if (export_step_ > 0 && export_step_ <= state_.step && !folder_.holds(problem_name)) {
      throw InputError("--export-problem", "the checkpoint is past that time", "Run again without --resume.");
    }
    if (options.warn) std::ranges::for_each(summary_.scene_warnings, options.warn);
  }

  Summary finish() {
    const auto timing = running_.stopwatch().enter(Phase::output);
    try {
      open_files();
      step_to_end();
      history_->flush();
      frames_->write(state_, running_.report().contacts);
      frames_->close();
      write_checkpoint();
    } catch (const WriteError& error) {
      record_failed_write(error);
      throw;
    }
    Summary summary = summarise();
    folder_.write(summary_name, summary_text(summary));
    return summary;
  }

 private:
  void resume() {
    if (!folder_.holds(checkpoint_name)) {
      if (options_.warn)
        options_.warn(options_.folder.string() + " has no checkpoint, so the run starts from the beginning");
      return;
    }
    Checkpoint checkpoint = read_checkpoint(folder_.path(checkpoint_name), scene_, model_,
                                            state_.mesh->placed ? state_.mesh->placed : state_.mesh);
    replay_history(folder_.path(history_name), checkpoint.history, assessment_.columns().size(),
                   [&](const Row& row) { assessment_.add(row); });
    running_.restore(std::move(checkpoint.state), std::move(checkpoint.statistics));

    summary_.seconds = std::move(checkpoint.seconds);
    resumed_from_ = checkpoint.history;
  }

  void open_files() {
    const bool is_resumed = resumed_from_.bytes > 0;
    // The index must not list the frames that are about to go.
    if (is_resumed) frames_.emplace(scene_, model_, folder_, state_.step);
    folder_.clear([&](const std::string& name) {
      if (const auto step = frame_step(name))
        return is_resumed && *step <= state_.step && is_frame_due(scene_, *step);
      // The old scene may be the one that is being run, so it stays until the new one replaces it.
      return name == scene_name || (is_resumed && name != summary_name);
    });
    folder_.write(scene_name, stored_scene(scene_.resolved, options_.folder));
    history_.emplace(folder_.claim(history_name), assessment_.columns(), resumed_from_);
    if (is_resumed) return;
    frames_.emplace(scene_, model_, folder_, state_.step);
    record();
  }

  void record() {
    const Row& row = running_.row();
    history_->add(row);
    assessment_.add(row);
    if (is_frame_due(scene_, state_.step)) frames_->write(state_, running_.report().contacts);
    if (options_.waits_for_frames) frames_->wait();
    if (options_.observe && !options_.observe(row) && !running_.is_finished())
      summary_.status = Status::interrupted;
  }

  void step_to_end() {
    while (summary_.status == Status::ok && !running_.is_finished()) {
      if (is_checkpoint_due()) write_checkpoint();
      const auto take_step = [&] {
        if (state_.step + 1 == export_step_) export_problem();
        running_.step();
      };
      if (!succeeds(model_, summary_, take_step)) return;

      record();
    }
  }

  /// A problem that cannot be exported is no reason to lose the run.
  void export_problem() {
    std::string bytes;
    std::string warning = fmt::format("nothing touches at t = {:g} s, so there is no problem to export",
                                      static_cast<double>(export_step_) * model_.time.step);
    try {
      if (!model_.contact.is_coulomb())
        throw std::invalid_argument("FCLIB holds only constant friction coefficients");
      running_.freeze_step([&](const FrozenStep& step) {
        if (step.impulses.size() > 0) bytes = encode_fclib(step, scene_.name);
      });
    } catch (const std::exception& error) {
      warning = fmt::format("the problem could not be exported: {}", error.what());
    }
    if (!bytes.empty()) return folder_.write(problem_name, bytes);
    warn(warning);
  }

  void warn(const std::string& sentence) {
    summary_.scene_warnings.push_back(sentence);
    if (options_.warn) options_.warn(sentence);
  }

  void record_failed_write(const WriteError& error) {
    summary_.status = Status::failed;
    summary_.reason = error.what();
    try {
      folder_.write(summary_name, summary_text(summarise()));
      if (history_) history_->flush();
    } catch (const WriteError&) {
      // The first failure is the one to report.
      return;
    }
  }

  bool is_checkpoint_due() const {
    if (const auto steps = scene_.output.checkpoint_steps)
      return state_.step > 0 && state_.step % *steps == 0;
    return Clock::now() - checkpointed_ > std::chrono::minutes(1);
  }

  void write_checkpoint() {
    frames_->wait();
    folder_.write(checkpoint_name,
                  encode_checkpoint(scene_, {state_, running_.statistics(), history_->sync(), seconds()}),
                  true);
    checkpointed_ = Clock::now();
  }

  std::map<std::string, double> seconds() {
    std::map<std::string, double> all = summary_.seconds;
    add_seconds(running_.stopwatch(), all);
    return all;
  }

  Summary summarise() {
    Summary summary = summary_;
    summary.seconds = seconds();
    summary.device = running_.device_name();
    assessment_.complete(state_, running_.statistics(), summary);
    return summary;
  }

  RunningScene& running_;
  const SceneSpec& scene_;
  const Model& model_;
  const State& state_;
  const RunOptions& options_;
  Summary summary_;  ///< Its seconds are those before the checkpoint.
  Assessment assessment_;
  long export_step_;
  ResultFolder folder_;
  std::optional<HistoryFile> history_;
  std::optional<FrameSeries> frames_;

  HistoryMark resumed_from_;
  Clock::time_point checkpointed_ = Clock::now();
};

}  // namespace

SceneRecipe scene_to_resume(SceneRecipe scene, const std::filesystem::path& folder) {
  std::error_code error;
  if (!is_regular_file(folder / checkpoint_name, error)) return scene;
  return with_stored_defaults(std::move(scene), read_checkpoint_scene(folder / checkpoint_name));
}

Summary run(RunningScene& running, const RunOptions& options) { return Run(running, options).finish(); }

Summary run_in_memory(RunningScene& running, const std::function<bool(const Row&)>& observe) {
  Summary summary{.scene_warnings = running.scene_warnings()};
  Assessment assessment(running.scene(), running.model(), running.state());
  do {
    assessment.add(running.row());
    if (observe && !observe(running.row())) summary.status = Status::interrupted;
  } while (summary.status == Status::ok && !running.is_finished() &&
           succeeds(running.model(), summary, [&] { running.step(); }));
  add_seconds(running.stopwatch(), summary.seconds);
  assessment.complete(running.state(), running.statistics(), summary);
  return summary;
}

void erase_runs(const std::filesystem::path& folder, const ResultFolder::Warn& warn) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (exists(entry.path() / ".slipstick-run", error))
      ResultFolder(entry, "run", is_result_name, warn).erase();
  }
}

}  // namespace slipstick
