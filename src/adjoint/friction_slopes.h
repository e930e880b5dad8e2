#pragma once

#include "src/step/tape.h"

namespace slipstick {

/// A taped contact's friction law near its solution.
struct FrictionSlopes {
  FrictionSlopes(const ContactSpec& spec, const Discretisation& mesh, const TapedContact& contact);

  // While it slides, its impulse is rₙ (n − `resistance`). Vectors are in the world's axes.
  Vector3 resistance;
  Vector3 lean;       ///< The derivative of rₙ `resistance` by rₙ.
  double turning;     ///< That of `resistance` by the slip's angle. It is μ on a round cone.
  double rising = 0;  ///< That of μ by ‖uₜ‖, s/m.

  // The derivatives of μ and of the new state, for a `FrictionLaw`.
  Vector2 by_speed = Vector2::Zero();     ///< By ‖uₜ‖.
  Vector2 by_pressure = Vector2::Zero();  ///< By its logarithm.
  Vector2 by_state = Vector2::Zero();
  Eigen::Matrix<double, 2, 3> by_position = Eigen::Matrix<double, 2, 3>::Zero();
};

/// A contact's `resistance` and new state under other numbers of the scene.
std::pair<Vector3, double> friction_under(const ContactSpec& spec, const TapedContact& contact);

/// Whether a contact's law depends on something that the backward pass holds fixed.
bool has_inexact_law(const Model& model, const Discretisation& mesh, const TapedContact& contact);

}  // namespace slipstick
