#pragma once

#include "src/adjoint/adjoint_growth.h"
#include "src/adjoint/adjoint_solver.h"
#include "src/adjoint/kinks.h"
#include "src/adjoint/sensitivities.h"

namespace slipstick {

/// Runs a scene's steps backwards, from the derivatives of one result by a state to those by all that led to
/// it.
class BackwardPass {
 public:
  /// `names` are the variables. The scene's model must outlive it. Throws InputError for what has no
  /// gradient.
  BackwardPass(const SceneSpec& scene, const Model& model, const State& any_state,
               const std::vector<std::string>& names, AdjointSettings settings = {});

  /// Takes `cotangent` from the end of a step to its start, and returns the derivatives by the controls.
  Controls pull(const Tape& tape, StateCotangent& cotangent, const ReactionCotangent& reactions = {});

  /// Takes it from the state at t = 0 to the variables.
  void pull_start(const StateCotangent& cotangent);

  const Discretisation& mesh() const { return *mesh_; }
  Sensitivities& sensitivities() { return sensitivities_; }
  const AdjointGrowth& growth() const { return growth_; }
  const Kinks& kinks() const { return kinks_; }
  const AdjointCounts& counts() const { return solver_.counts(); }

 private:
  const Model& model_;
  std::shared_ptr<const Discretisation> mesh_;
  Stopwatch stopwatch_;
  Workspace workspace_;
  AdjointSolver solver_;
  Sensitivities sensitivities_;
  Kinks kinks_;
  AdjointGrowth growth_;

  // The derivatives by the friction states after this many steps. They last while each `pull` follows on the
  // last.
  FrictionStates by_states_;
  long states_step_ = -1;
};

}  // namespace slipstick
