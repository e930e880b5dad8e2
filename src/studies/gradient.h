#pragma once

#include "src/adjoint/backward_pass.h"
#include "src/studies/observer.h"

namespace slipstick {

struct GradientRequest {
  SceneRecipe scene;
  std::vector<std::string> variables;  ///< Without any, only the loss is computed.
  double memory = 1024;                ///< MB, for tapes and checkpoints.
  AdjointSettings adjoint;
};

struct Gradient {
  double loss = 0;
  Vector residuals;  ///< As in `Loss`.
  Vector values;     ///< Of the variables.
  Vector slopes;
  Notes warnings;
  Notes idle_variables;  ///< A warning for each that has no effect.

  double amplification = 0;  ///< See AdjointGrowth.

  /// If the exact slopes have exploded, the stabilised ones. Otherwise it is empty.
  Vector stabilised_slopes;

  double forward_seconds = 0;   ///< Wall time, with the set-up of the scene.
  double backward_seconds = 0;  ///< Likewise, with that of the variables.
  long repeated_steps = 0;
  AdjointCounts counts;

  /// By step, a digest of which contacts pressed and slid, and of how the step was split.
  std::vector<std::uint64_t> regimes;
};

/// Empty if the observer interrupts it. Throws InputError, and SimulationError if the run fails. Where
/// the run amplifies changes much, two more runs show whether an exact gradient has exploded.
std::optional<Gradient> find_gradient(const GradientRequest& request, const Observer& observer);

/// The same, but a scene that is invalid or fails has the loss NaN, and the cause as its warning.
std::optional<Gradient> try_gradient(const GradientRequest& request, const Observer& observer);

/// Differences of plain runs.
struct Difference {
  /// Central, or from the one side that runs.
  double slope() const { return sides.allFinite() ? sides.mean() : std::fmax(sides[0], sides[1]); }

  Vector2 sides;  ///< From below and from above. NaN where the run fails.
  double nudge;
  std::optional<double> change_time;  ///< When the contacts first differ between the runs, if they do.
};

/// `relative_nudge` is of each variable's value, or absolute at zero. By default it suits the tolerance.
std::optional<std::vector<Difference>> check_gradient(const GradientRequest& request,
                                                      const Gradient& gradient,
                                                      std::optional<double> relative_nudge,
                                                      const Observer& observer);

}  // namespace slipstick
