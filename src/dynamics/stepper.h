#pragma once

#include "src/dynamics/step.h"

namespace slipstick {

/// A scene with its meshes built, ready to step. Construction throws InputError for any fault in them.
class Stepper {
 public:
  explicit Stepper(SceneSpec scene)
      : model_(std::move(scene)),
        log_(model_.log),
        state_(initial_state(model_, discretise(model_, log_), log_.notes)),
        workspace_(model_, stopwatch_) {}
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;

  const Model& model() const { return model_; }
  const State& state() const { return state_; }
  const Discretisation& mesh() const { return *state_.mesh; }
  Stopwatch& stopwatch() { return stopwatch_; }

  /// What was repaired in the meshes, or is doubtful about the start.
  const Notes& notes() const { return log_.notes; }
  const Files& mesh_files() const { return log_.files; }

  bool is_finished() const { return state_.step >= model_.time.steps; }
  double done() const {
    return is_finished() ? 1 : static_cast<double>(state_.step) / static_cast<double>(model_.time.steps);
  }
  StepReport step(Tape* tape = nullptr) { return slipstick::step(model_, state_, workspace_, tape); }

  void freeze_step(const std::function<void(const FrozenStep&)>& visit) {
    slipstick::freeze_step(model_, state_, workspace_, visit);
  }

  /// Continues from a state of the same scene.
  void restore(State state) { state_ = std::move(state); }

  void set_controls(Controls controls) {
    state_.controls = std::move(controls);
    update_forces(model_, state_);
  }

  /// Lets `change` set the motion. Energy that this adds or takes counts as external work.
  void steer(const std::function<void(State&)>& change) {
    EnergyBudget& energy = state_.energy;
    const double held = energy.kinetic + energy.elastic;
    change(state_);
    rederive(model_, state_);
    energy.external_work += energy.kinetic + energy.elastic - held;
    energy.peak_supply = std::max(energy.peak_supply, energy.initial + energy.external_work);
  }

 private:
  Stopwatch stopwatch_;
  Model model_;
  ReadingLog log_;
  State state_;
  Workspace workspace_;
};

}  // namespace slipstick
