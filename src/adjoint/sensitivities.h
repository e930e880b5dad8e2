#pragma once

#include "src/adjoint/force_jacobian.h"
#include "src/adjoint/variables.h"
#include "src/step/tape.h"

namespace slipstick {

/// The derivatives of some result by an obstacle's place at both ends of a step, and by its velocity.
struct ObstacleCotangent {
  Vector3 start = Vector3::Zero();
  Vector3 end = Vector3::Zero();
  Vector3 velocity = Vector3::Zero();
};

/// Carries derivatives by the Model's numbers on to the variables. A step costs one pass over a body's
/// elements for each of its material keys that varies, and a few of the scene's formulas for each variable.
class Sensitivities {
 public:
  /// Throws InputError for what has no gradient.
  Sensitivities(const SceneSpec& scene, const Model& model, const Discretisation& mesh,
                const std::vector<std::string>& names);

  const std::vector<PerturbedVariable>& variables() const { return variables_; }

  /// Of `weights` · F, at fixed motion.
  void add_forces(const ForceJacobian& forces, const Points& weights);

  /// Of `weights` · the correction of a DiscreteGradient, for a step between these shapes.
  void add_correction(const Points& start, const Points& end, double span, const Points& weights);

  /// By what the pin's motion prescribes, with a column for each of its nodes and zeros along free axes.
  void add_pin_motion(std::size_t pin, const StepTimes& times, const Points& by_position,
                      const Points& by_velocity);
  void add_pin_impulse(std::size_t pin, const StepTimes& times, const Vector3& cotangent);
  void add_obstacle(std::size_t obstacle, const StepTimes& times, const ObstacleCotangent& cotangent);

  /// Of a sum that depends on the scene's friction.
  void add_friction(const std::function<double(const ContactSpec&)>& sum);

  /// Of a number that depends on a rigid body's torque and motion.
  void add_rigid(const RigidBody& body, const std::function<double(const RigidSpec&)>& value);

  void add_thickness(int body, double cotangent) { by_thickness_[body] += cotangent; }
  Vector& by_mass() { return by_mass_; }
  Points& by_placement() { return by_placement_; }

  /// By the motion at t = 0.
  void add_start(const MotionCotangent& start);

  /// The sums by variable since the last call.
  Vector take();

 private:
  struct BodyKey {
    BodySlope slope;
    double by_elements = 0;
  };

  /// For each variable that feeds a key under one of the `prefixes`, adds the slope that `rise(up, down)`
  /// gives.
  void add_differences(std::initializer_list<std::string> prefixes,
                       const std::function<double(const Model&, const Model&)>& rise);

  /// `add_gradient(body, elements, gradient)` gives a force whose weighted sum is differentiated by
  /// materials.
  void add_materials(const Points& weights,
                     const std::function<void(const Body&, const ElasticTerm&, Points&)>& add_gradient);
  void add_loads(const ForceJacobian& forces, const Points& weights);
  void require_whole_assemblies() const;
  bool is_varied(const std::string& prefix) const;

  /// The placed vertices' derivatives by a variable.
  Points placement_slope(const PerturbedVariable& variable) const;
  Vector mass_slope(const PerturbedVariable& variable) const;

  const Model& model_;
  const Discretisation& mesh_;
  std::vector<PerturbedVariable> variables_;
  std::map<std::string, BodyKey> body_keys_;
  Vector sums_;

  // These wait for `take`.
  Vector by_mass_;
  Vector by_mass_damping_;
  Vector by_thickness_;
  Points by_placement_;
};

}  // namespace slipstick
