#pragma once

#include "src/dynamics/state.h"

namespace slipstick {

/// What an obstacle or a pin exerts on the bodies. The torque is about its pivot, which translates with it.
struct Wrench {
  Vector3 force = Vector3::Zero();
  Vector3 torque = Vector3::Zero();
};

/// One step of the run. If it was halved, forces are means over its parts.
struct StepReport {
  std::vector<ActiveContact> contacts;  ///< By key.
  std::vector<Wrench> obstacles;
  std::vector<Wrench> pins;
  double penetration = 0;
  double residual = 0;
  int iterations = 0;
  long inner_iterations = 0;
  int held_nodes = 0;  ///< By the guard, from crossing a surface.
  bool converged = true;
  bool halved = false;
  bool used_fallback = false;
  bool first_order = false;  ///< Backward Euler stood in for the scene's integrator.
};

/// No forces, as at t = 0.
StepReport empty_report(const Model& model);

/// The report of a step from those of its two halves.
StepReport join_halves(const StepReport& first, const StepReport& second);

}  // namespace slipstick
