#pragma once

#include "src/results/summary.h"
#include "src/studies/gradient.h"

namespace slipstick {

struct FitRequest {
  GradientRequest gradient;
  std::map<std::string, Vector2> bounds;  ///< By variable. Others keep to the ranges of their keys.
  std::vector<std::string> optimisers{"lbfgs"};
  int most_simulations = 200;    ///< For each optimiser.
  std::optional<double> goal;    ///< A loss that is low enough.
  std::filesystem::path folder;  ///< Empty for no files.
};

/// What one optimiser reached.
struct FitOutcome {
  std::string optimiser;
  std::string ending;  ///< converged, goal, flat, stalled, limit or interrupted.
  double loss = INFINITY;
  Vector values;
  Vector residuals;
  std::vector<double> losses;  ///< By simulation; NaN where it failed.
  Notes warnings;              ///< Of the best simulation.
};

struct Fit {
  Status status = Status::ok;
  std::vector<std::string> variables;
  std::vector<FitOutcome> outcomes;  ///< The first is the result, and the others are for comparison.
  Vector standard_errors;            ///< Of the result, as in `Uncertainty`. Empty if they were not sought.
  Notes warnings;
  bool is_stabilised = false;  ///< It took stabilised gradients, as asked or once an exact one had exploded.
};

/// Minimises the scene's loss. Throws InputError, and SimulationError if the run fails at the starting
/// values.
Fit fit(const FitRequest& request, const Observer& observer);

/// What fit.json holds.
Json to_json(const Fit& found);

}  // namespace slipstick
