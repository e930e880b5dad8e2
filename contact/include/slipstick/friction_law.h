#pragma once

#include <slipstick/model_parameter.h>
#include <slipstick/types.h>

#include <functional>
#include <memory>

namespace slipstick {

/// What a friction law may know of one contact in one step.
struct Slip {
  double speed;      ///< m/s, at the end of the step. It is tiny, and never zero, where the contact sticks.
  double pressure;   ///< Pa, at the end of the step.
  Vector3 position;  ///< m, in the world at the start of the step.
  double time;       ///< s, at the end of the step.
  double step;       ///< s
  double state;      ///< The law's own variable.
};

/// An isotropic friction coefficient that varies. Slipstick solves it implicitly, and finds its derivatives
/// by differences. Calls may come from several threads at once, and for any speed and pressure above zero.
class FrictionLaw {
 public:
  virtual ~FrictionLaw() = default;

  /// μ. The `state` is that at the end of the step.
  virtual double coefficient(const Slip& slip) const = 0;

  /// A law with a state gives its value at t = 0.
  virtual std::optional<double> initial_state() const { return std::nullopt; }

  /// The state at the end of the step, from the `state` at its start.
  virtual double next_state(const Slip& slip) const { return slip.state; }

  /// False saves a search over the speed.
  virtual bool depends_on_speed() const { return true; }
};

/// A row of the table that `friction.law` chooses from.
struct FrictionLawEntry {
  std::string name;
  std::vector<ModelParameter> parameters;

  /// Throws std::invalid_argument, with the reason, for constants that do not go together.
  std::function<std::unique_ptr<FrictionLaw>(const ModelConstants&)> create;
};

const std::vector<FrictionLawEntry>& friction_laws();

/// Adds a law before any scene is read. Throws std::invalid_argument if its name is taken, or if a
/// parameter has that of another key of `friction`.
void register_friction_law(FrictionLawEntry law);

}  // namespace slipstick
