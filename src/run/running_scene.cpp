#include "src/run/running_scene.h"

#include <slipstick/errors.h>

#include "src/diagnostics/advice.h"
#include "src/diagnostics/merge_notes.h"
#include "src/model/discretise.h"
#include "src/model/overlap.h"
#include "src/realtime/solver.h"
#include "src/remesh/adapt.h"
#include "src/results/measure.h"
#include "src/step/derived_state.h"
#include "src/step/initial_state.h"
#include "src/step/rigid_step.h"

namespace slipstick {

RunningScene::RunningScene(SceneSpec scene)
    : scene_(std::move(scene)),
      model_(scene_),
      log_(scene_.log),
      progress_{adapted_start(model_, initial_state(model_, discretise(model_, log_), log_.notes)),
                empty_report(model_)},
      columns_(history_columns(model_, state())),
      workspace_(model_, stopwatch_),
      realtime_(model_.realtime ? std::make_unique<particles::Solver>(model_, state()) : nullptr) {
  // Making a measure checks its column.
  for (const MeasureSpec& spec : scene_.measures) const Measure checked(spec, columns_, scene_);
  std::ranges::move(advise(model_, mesh()), std::back_inserter(log_.notes));
  log_.notes = merge_similar(log_.notes);
}

RunningScene::~RunningScene() = default;

std::string RunningScene::device_name() const { return realtime_ ? realtime_->device_name() : ""; }

const Row& RunningScene::row() const {
  return row_ ? *row_ : row_.emplace(history_row(model_, state(), report()));
}

Notes RunningScene::warnings() const {
  Notes notes = scene_warnings();
  std::ranges::move(run_warnings(model_, state(), statistics()), std::back_inserter(notes));
  return notes;
}

std::optional<State> RunningScene::remeshed(Adaptation& done) {
  if (std::ranges::none_of(mesh().bodies, &Body::changes_mesh)) return std::nullopt;
  const auto timing = stopwatch_.enter(Phase::remeshing);
  return adapt(model_, state(), done);
}

StepReport RunningScene::take_step(Tape* tape) {
  if (realtime_) {
    const auto timing = stopwatch_.enter(Phase::solve);
    StepReport report = realtime_->step(progress_.state);
    report.solver = model_.method_name();
    report.substeps = 1;
    return report;
  }
  Adaptation adaptation;
  std::optional<State> adapted = remeshed(adaptation);
  StepReport report = slipstick::step(model_, adapted ? *adapted : progress_.state, workspace_, tape);
  if (adapted) progress_.state = std::move(*adapted);
  report.adaptation = adaptation;
  return report;
}

const StepReport& RunningScene::step(Tape* tape) {
  const double start = process_cpu_seconds();
  progress_.report = take_step(tape);
  stepping_cpu_seconds_ += process_cpu_seconds() - start;
  progress_.statistics.add(model_, state(), report());
  row_.reset();
  return report();
}

void RunningScene::freeze_step(const std::function<void(const FrozenStep&)>& visit) {
  refuse_realtime(scene_, "a step's contact problem");
  Adaptation unused;
  slipstick::freeze_step(model_, remeshed(unused).value_or(state()), workspace_, visit);
}

void RunningScene::restore(Progress progress) {
  progress_ = std::move(progress);
  row_.reset();
  if (realtime_) realtime_->upload(state());
}

void RunningScene::restore(State state, RunStatistics statistics) {
  StepReport report = empty_report(model_);
  report.contacts = state.contacts;
  restore(Progress{std::move(state), std::move(report), std::move(statistics)});
}

void RunningScene::set_controls(Controls controls) {
  if (model_.realtime && !controls.pin_targets.empty())
    throw InputError(model_.source, "the real-time solver takes no pin targets",
                     "Give the pin a `motion`, or remove [realtime].");
  State& state = progress_.state;
  // A method's memory belongs to the unknowns that it had.
  if (controls.dragged_nodes != state.controls.dragged_nodes) state.method_memory = {};
  state.controls = std::move(controls);
  update_forces(model_, state);
}

void RunningScene::drag(const std::optional<Grip>& grip) {
  if (grip || !state().controls.dragged_nodes.empty()) set_controls(with_drag(model_, state(), grip));
}

void RunningScene::set_motion(std::array<Points, 4> motion, bool jumps) {
  State& state = progress_.state;
  for (std::size_t k = 0; k < motion.size() && jumps; k += 2)
    fit_rigid_motion(model_, state, motion[k], motion[k + 1]);
  if (jumps && motion[0] != state.displacement) check_displacement(model_, mesh(), motion[0], state.time);
  std::tie(state.displacement, state.velocity, state.previous_displacement, state.previous_velocity) =
      std::tuple_cat(motion);
  if (jumps) {
    state.is_smooth = false;
    state.contacts.clear();
    if (coefficients_of(model_.time.integrator).uses_previous_step())
      state.first_order_steps = std::max(1, state.first_order_steps);
  }
  EnergyBudget& energy = state.energy;
  const double held = energy.kinetic + energy.elastic;
  update_derived(model_, state);
  energy.external_work += energy.kinetic + energy.elastic - held;
  energy.peak_supply = std::max(energy.peak_supply, energy.initial + energy.external_work);
  row_.reset();
  if (realtime_) realtime_->upload(state);
}

}  // namespace slipstick
