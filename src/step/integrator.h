#pragma once

#include "src/step/state.h"

namespace slipstick {

/// A finite difference that gives a velocity from positions at three times.
struct Stencil {
  std::array<double, 3> times;
  std::array<double, 3> weights;  ///< 1/s; they add up to 0.
};

/// Second order, for the velocity at `time` from two more samples `spacing` and twice that away.
Stencil one_sided(double time, double spacing);

/// The velocity at `time` itself, from what follows within a small part of `step`.
Stencil starting_velocity(double time, double step);

/// The point that was placed at `arm` from the pivot has the velocity `translation + rotation * arm`.
Offset rate_of(const RigidMotion& motion, const Stencil& stencil);

/// A ratio of small whole numbers. Dividing last keeps thirds to one rounding.
struct Fraction {
  double numerator = 0;
  double denominator = 1;

  template <class Value>
  Value of(const Value& value) const {
    return numerator * value / denominator;
  }
  double value() const { return numerator / denominator; }
};

/// What tells the integrators apart. With y for the displacement and the velocity alike, a step of length h
/// starts from
///
///   ỹ = yₙ + `extrapolation` (yₙ − yₙ₋₁) + `explicit_rate` h ẏₙ.
///
/// The strain starts likewise, but without a rate.
///
/// The forward step, the energy budget and the adjoint all read this one table.
struct Coefficients {
  Fraction span;          ///< γ: the part of the step over which the forces at its end act.
  Fraction impulse_span;  ///< The part of the step that a contact's or a pin's impulse stands for.
  Fraction extrapolation;
  Fraction explicit_rate;
  double impulse_lag = 0;  ///< How far before the end of the step an impulse acts, in steps.
  int order = 1;

  /// A contact keeps its gap open this far past the end of the step, in steps, at its velocity there. With
  /// the trapezoidal rule, a gap that closed at the end would reverse that velocity in the next step (Paoli
  /// and Schatzman 2002).
  double contact_lead = 0;

  bool uses_previous_step() const { return extrapolation.numerator != 0; }
  bool uses_rates() const { return explicit_rate.numerator != 0; }
};

const Coefficients& coefficients_of(Integrator integrator);

struct StepTimes {
  Integrator integrator;
  double start_time;
  double end_time;
  double step;
  double span;          ///< γh
  double impulse_span;  ///< An impulse over this is a force.
  Stencil prescribed;   ///< For the velocities of obstacles and pins, as accurate as the integrator.

  bool is_static() const { return integrator == Integrator::statics; }

  /// Under a first-order integrator, a velocity is the move over this time, s.
  double move_span() const { return is_static() ? span : step; }

  /// The part of a gap at x̃ that a contact may close within the span. An overlap must go whole.
  double closing_share(double gap) const {
    return gap > 0 ? span / (span + coefficients_of(integrator).contact_lead * step) : 1;
  }
};

/// The impulse of a given force over a step, N·s, by the integrator's own quadrature. An empty signal is
/// zero.
Vector3 impulse_of(const VectorSignal& force, const StepTimes& times);

/// One step of one integrator, in the form that all of them share:
///
///   x = x̃ + γh v,    M (v − ṽ) = γh force(x, v) + impulses,    strain rate = (E − Ẽ) / γh.
struct Scheme : StepTimes {
  Points base_displacement;
  Points base_velocity;
  Vector base_strain;
  Internals internal;
};

Scheme make_scheme(const State& state, Integrator integrator, double step, double end_time);

/// A step of statics is a backward Euler step from rest. Its `span` has nothing to do with the scene's time.
/// It only sets the inertia that keeps the step's matrix regular, and that the step cancels if it can.
Scheme make_static_scheme(const State& state, double span, double step, double end_time);

/// When the scene's step that starts from this state ends.
inline double end_of_step(const Model& model, const State& state) {
  return static_cast<double>(state.step + 1) * model.time.step;
}

/// The part that a step takes of what is left of the scene's step. It is 1 unless that step is divided.
inline double share_of_rest(const Model& model, const State& state, const StepTimes& times) {
  const double end = end_of_step(model, state);
  return times.end_time < end ? (times.end_time - times.start_time) / (end - times.start_time) : 1;
}

/// A second-order formula that spans a jump in velocity turns it into a bounce that gains energy. So the step
/// with the jump and this many more are taken by backward Euler.
inline constexpr int steps_after_jump = 2;

/// For a jump that the next step will have, as after a change of mesh or the release of a pin.
inline void restart_integrator(State& state) { state.first_order_steps = 1 + steps_after_jump; }

/// Sets Newmark's acceleration from the displacement, the velocity and the applied force.
void update_acceleration(State& state);

}  // namespace slipstick
