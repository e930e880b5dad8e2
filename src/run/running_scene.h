#pragma once

#include "src/diagnostics/run_statistics.h"
#include "src/results/columns.h"
#include "src/run/drag.h"
#include "src/step/step.h"

namespace slipstick {

namespace particles {
class Solver;
}

/// The one owner of a scene that runs: its model, state and solver, and what is known of the steps so far.
/// The command line, the library, Python and the viewer all step and steer a scene through this class. It
/// writes no files.
class RunningScene {
 public:
  /// All that changes as the scene runs.
  struct Progress {
    State state;
    StepReport report;  ///< Of the step that led to the state.
    RunStatistics statistics;
  };

  /// Builds the meshes. Throws InputError for any fault in the scene, its meshes or its measures.
  explicit RunningScene(SceneSpec scene);
  ~RunningScene();
  RunningScene(const RunningScene&) = delete;
  RunningScene& operator=(const RunningScene&) = delete;

  const SceneSpec& scene() const { return scene_; }
  const Model& model() const { return model_; }
  const Progress& progress() const { return progress_; }
  const State& state() const { return progress_.state; }
  const Discretisation& mesh() const { return *state().mesh; }
  const StepReport& report() const { return progress_.report; }
  const RunStatistics& statistics() const { return progress_.statistics; }
  const Files& mesh_files() const { return log_.files; }

  /// Empty unless the scene has `[realtime]`.
  std::string device_name() const;

  bool is_finished() const { return state().step >= model_.time.steps; }

  /// The part of the duration that has passed.
  double done() const {
    return is_finished() ? 1 : static_cast<double>(state().step) / static_cast<double>(model_.time.steps);
  }

  /// The history's columns, and their values now.
  const Columns& columns() const { return columns_; }
  const Row& row() const;

  /// What was repaired in the meshes, or is doubtful about the settings.
  const Notes& scene_warnings() const { return log_.notes; }

  /// Those, and then what makes the steps so far doubtful.
  Notes warnings() const;

  Stopwatch& stopwatch() { return stopwatch_; }

  /// The processor time that the process has used within `step`, over all its threads, s.
  double stepping_cpu_seconds() const { return stepping_cpu_seconds_; }

  /// Remeshes the cloths that are due, and takes one step. If that throws, the state is as it was. The step's
  /// parts are added to `tape`, if there is one.
  const StepReport& step(Tape* tape = nullptr);

  /// Shows the contact problem of the next step to `visit`, without taking the step.
  void freeze_step(const std::function<void(const FrozenStep&)>& visit);

  /// Each continues from an earlier point of the same scene. A state alone has its contacts for a report.
  void restore(Progress progress);
  void restore(State state, RunStatistics statistics = {});

  void set_controls(Controls controls);

  /// Pulls on a body during the next step, or lets go.
  void drag(const std::optional<Grip>& grip);

  /// Sets the displacements and velocities now, and then those of a step earlier. Energy that this adds or
  /// takes counts as external work. If the motion `jumps`, it does not continue the steps so far, and it is
  /// an InputError if the bodies would cross something. Rigid bodies then take the motion that fits best.
  void set_motion(std::array<Points, 4> motion, bool jumps);

 private:
  /// Nothing if no mesh changes.
  std::optional<State> remeshed(Adaptation& done);
  StepReport take_step(Tape* tape);

  Stopwatch stopwatch_;
  SceneSpec scene_;
  Model model_;
  ReadingLog log_;
  Progress progress_;
  Columns columns_;
  Workspace workspace_;
  std::unique_ptr<particles::Solver> realtime_;
  mutable std::optional<Row> row_;  ///< Computed when it is first asked for.
  double stepping_cpu_seconds_ = 0;
};

}  // namespace slipstick
