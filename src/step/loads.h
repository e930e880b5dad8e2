#pragma once

#include "fem/loads/surface_loads.h"
#include "src/step/state.h"

namespace slipstick {

/// The numbers that a scene's loads have at one time. The derivatives of a result by them have the same form.
struct LoadValues {
  LoadValues(const Model& model, double time);

  /// All zero.
  explicit LoadValues(const Model& model)
      : forces(Points::Zero(3, std::ssize(model.loads))),
        pressures(Vector::Zero(forces.cols())),
        rigid_forces(Points::Zero(3, std::ssize(model.rigids))) {}

  /// Takes these values for derivatives, and returns the change of the result from `low` to `high`.
  double change_between(const LoadValues& low, const LoadValues& high) const;

  Vector3 gravity = Vector3::Zero();  ///< m/s²
  Airflow wind{Vector3::Zero(), 0};
  Points forces;        ///< By load, N.
  Vector pressures;     ///< By load, Pa.
  Points rigid_forces;  ///< By rigid body, N. Their torques are in `RigidStep`.
};

/// The applied forces r at one time, by node and in N, with all their derivatives. The forward step and the
/// adjoint both use it, so a new kind of load is added here alone.
///
/// Dead loads do not depend on the motion. Follower loads do: they are pressures and wind.
class Loads {
 public:
  Loads(const Model& model, const Discretisation& mesh, double time)
      : model_(model), mesh_(mesh), values_(model, time) {}

  const LoadValues& values() const { return values_; }

  /// Gravity, the scene's forces and the controls' force.
  Points dead(const Controls& controls) const;

  bool has_followers() const;
  void add_followers(const Points& displacement, const Points& velocity, Points& force) const;

  /// Adds the symmetric part of −(∂r/∂x + ∂r/∂v / γh). The wind's stiffness is left out, and so is the
  /// pressures' where the curvature must be positive.
  void add_tangent(const Linearisation& at, Curvature curvature, NodeMatrix& matrix) const;

  /// The exact derivatives of the follower loads, face by face.
  std::vector<FaceSlopes> face_slopes(const Points& displacement, const Points& velocity) const;

  /// Sets the derivatives of `weights` · r by the dead loads' values.
  void pull_dead(const Points& weights, LoadValues& by_values) const;

  /// Likewise by the follower loads' values. `slopes` are the `face_slopes` at this motion.
  void pull_followers(const Points& weights, const Points& displacement, const Points& velocity,
                      std::span<const FaceSlopes> slopes, LoadValues& by_values) const;

 private:
  void add_wind(const Points& displacement, const Points& velocity, const Airflow& air, Points& force) const;

  const Model& model_;
  const Discretisation& mesh_;
  LoadValues values_;
};

}  // namespace slipstick
