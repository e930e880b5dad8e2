#pragma once

#include "src/step/attempt.h"
#include "src/step/step_report.h"

namespace slipstick {

/// The energies, slips and reaction forces that follow from an attempt.
struct Accounts {
  EnergyBudget energy;
  Vector slip;
  std::vector<Footing> footings;
  Vector strain;
  Points pin_force;
  StepReport report;
  std::vector<double> slip_distances;  ///< m, of the report's contacts.
};

Accounts book(const Model& model, const State& state, const Attempt& attempt);

}  // namespace slipstick
