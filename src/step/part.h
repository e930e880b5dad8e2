#pragma once

#include "src/step/accounts.h"
#include "src/step/workspace.h"

// A scene's step is taken in parts: its substeps, their halves, and in statics the moves towards rest.
namespace slipstick {

/// The time from a state's own to `end_time`.
struct Interval {
  double length;  ///< s. Equal intervals have the same bits here, so that they can share a factorisation.
  double end_time;

  std::array<Interval, 2> halves(const State& state) const {
    return {{{length / 2, state.time + length / 2}, {length / 2, end_time}}};
  }
};

/// An attempt with all that would follow from it.
struct Trial {
  Attempt attempt;
  Accounts accounts;

  /// Whether contacts have slid off their features, and still carry much of the force.
  bool overruns() const { return accounts.report.overrun_body != nobody; }
};

/// What the parts of one step share.
struct Stepper {
  const Model& model;
  Workspace& workspace;
  Tape* tape;  ///< May be null.

  /// Leaves the state as it is. `may_halve` is as in `ContactProblem`.
  Trial try_part(const State& state, Scheme scheme, bool may_halve = false) const;

  /// Moves the state on, and adds the part to the tape. Throws as `advance` does.
  StepReport accept(Trial trial, State& state) const;
};

/// Work that was thrown away still counts.
template <class Discarded, class Kept>
void count_iterations_of(const Discarded& discarded, Kept& kept) {
  kept.iterations += discarded.iterations;
  kept.inner_iterations += discarded.inner_iterations;
}

/// The scheme that a part tries first.
Scheme dynamic_scheme(const Model& model, const State& state, const Interval& interval);
Scheme static_scheme(const Model& model, const State& state, const Interval& interval);

/// Each advances the state over the interval, and halves that if it must. One that throws leaves the state as
/// it was.
StepReport take_dynamic_part(const Stepper& stepper, const Interval& interval, State& state);
StepReport take_static_part(const Stepper& stepper, const Interval& interval, State& state);

}  // namespace slipstick
