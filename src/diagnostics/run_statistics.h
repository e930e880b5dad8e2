#pragma once

#include "src/diagnostics/locked_folds.h"
#include "src/diagnostics/observables.h"
#include "src/step/step_report.h"

namespace slipstick {

/// From this step on, until the next change, this method finished every step. Steps count from 1.
struct SolverChange {
  long step;
  std::string solver;
};

/// Counts and extremes over the steps so far, by which to tell whether a run can be trusted.
struct RunStatistics {
  long unconverged_steps = 0;
  long halved_steps = 0;
  long fallback_steps = 0;
  long first_order_steps = 0;
  long held_steps = 0;
  long substeps = 0;
  long unresolved_steps = 0;
  long most_released = 0;  ///< Nodes, in one step.
  long iterations = 0;
  long inner_iterations = 0;
  double first_unconverged_time = 0;
  double max_residual = 0;  ///< NaN under the real-time solver.
  double max_penetration = 0;
  double unallowed_depth = 0;   ///< m: the greatest penetration that the skins do not allow.
  std::string overlap_warning;  ///< Its place, time and cause.
  double energy_gain = 0;       ///< J: the most that `numerical_loss` has been below zero.
  double spin_loss = 0;         ///< J: an estimate of what backward Euler has taken from the spin of solids.

  // The steps in which contacts pushed across open gaps, with the end and the body of the first.
  long overrun_steps = 0;
  double overrun_time = 0;
  int overrun_body = nobody;

  Snap snap;  ///< The longest.
  double snap_time = 0;
  LockedFold fold;  ///< The worst.

  std::vector<SolverChange> solver_changes;

  Vector compression;  ///< By body: the most of its thickness that it has lost. Empty if none has.
  Squeeze squeeze;

  long mesh_changes = 0;
  long capped_steps = 0;
  double limit_error = 0;  ///< The greatest, over the tolerance.
  double overload = 0;     ///< The greatest that cuts could not keep up with.

  /// By body: when and where its material was first unstable. Empty for one that has not been.
  std::vector<std::string> instabilities;

  // Sampled every few steps.
  std::vector<bool> has_locked;  ///< By body.
  double judged_energy = 0;      ///< J: the elastic energy when that was last judged.
  Intrusion intrusion;
  int pressed_pin = -1;                    ///< One whose vertices share a contact force in no definite way.
  int twisting_body = nobody;              ///< A rigid body whose flat face twisted on another.
  int pointed_body = nobody;               ///< One that met a law of pressure without an area.
  std::vector<double> least_volume_ratio;  ///< By body.
  std::vector<double> greatest_turn;       ///< By body, rad.

  void add(const Model& model, const State& state, const StepReport& report);

  /// How many of the run's `steps` each method finished.
  std::map<std::string, long> steps_by_solver(long steps) const;
};

/// Sentences about what makes the run's numbers doubtful.
Notes run_warnings(const Model& model, const State& state, const RunStatistics& statistics);

}  // namespace slipstick
