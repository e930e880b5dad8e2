#include "src/step/integrator.h"

#include "src/step/forces.h"

namespace slipstick {
namespace {

/// In the order of Integrator.
constexpr std::array<Coefficients, 4> integrator_table{{
    // Backward Euler.
    {.span = {1, 1}, .impulse_span = {1, 1}},
    // BDF2 (Curtiss and Hirschfelder 1952).
    {.span = {2, 3}, .impulse_span = {2, 3}, .extrapolation = {1, 3}, .order = 2},
    // Newmark (1959) with β = 1/4 and γ = 1/2, which is the trapezoidal rule. The step corrects its internal
    // force to a DiscreteGradient. Contact and stiffness damping are not in the stored acceleration, so their
    // impulses stand for the whole step and do no positive work.
    {.span = {1, 2},
     .impulse_span = {1, 1},
     .explicit_rate = {1, 2},
     .impulse_lag = 0.5,
     .order = 2,
     .contact_lead = 0.5},
    // Statics.
    {.span = {1, 1}, .impulse_span = {1, 1}},
}};

/// A difference for the velocities of pins and obstacles at the end of a step, of the integrator's order.
Stencil prescribed_stencil(const Coefficients& coefficients, double start, double step, double end) {
  if (coefficients.order == 1) return {{end, start, start}, {1 / step, -1 / step, 0}};
  if (coefficients.uses_previous_step())
    return {{end, start, std::max(0.0, start - step)}, one_sided(end, -step).weights};
  return {{end, end - step / 2, start}, one_sided(end, -step / 2).weights};
}

Internals internal_for_step(const State& state, double end_time) {
  Internals internal = state.internal;
  const Discretisation& mesh = *state.mesh;
  for (const Body& body : mesh.bodies) {
    if (body.has_memory())
      body.begin_step(without_translation(mesh, state.displacement), end_time - state.time,
                      internal[body.number]);
  }
  return internal;
}

}  // namespace

const Coefficients& coefficients_of(Integrator integrator) {
  return integrator_table.at(static_cast<std::size_t>(integrator));
}

Vector3 impulse_of(const VectorSignal& force, const StepTimes& times) {
  if (!force) return Vector3::Zero();
  return times.span * force(times.end_time) + (times.impulse_span - times.span) * force(times.start_time);
}

Stencil one_sided(double time, double spacing) {
  return {{time, time + spacing, time + 2 * spacing}, {-1.5 / spacing, 2 / spacing, -0.5 / spacing}};
}

Stencil starting_velocity(double time, double step) { return one_sided(time, 1e-3 * step); }

Offset rate_of(const RigidMotion& motion, const Stencil& stencil) {
  Offset rate{Matrix3::Zero(), Vector3::Zero()};
  if (!motion.moves()) return rate;
  const Offset first = motion.at(stencil.times[0]);
  for (std::size_t k = 1; k < 3; ++k) {
    const Offset other = motion.at(stencil.times[k]);
    rate.rotation += stencil.weights[k] * (other.rotation - first.rotation);
    rate.translation += stencil.weights[k] * (other.translation - first.translation);
  }
  return rate;
}

Scheme make_scheme(const State& state, Integrator integrator, double step, double end_time) {
  const Coefficients& coefficients = coefficients_of(integrator);
  const auto extrapolated = [&]<class Values>(const Values& now, const Values& previous) -> Values {
    if (!coefficients.uses_previous_step()) return now;
    return now + coefficients.extrapolation.of<Values>(now - previous);
  };
  const auto base = [&](const Points& now, const Points& previous, const Points& rate) -> Points {
    if (!coefficients.uses_rates()) return extrapolated(now, previous);
    return now + coefficients.explicit_rate.of(step) * rate;
  };
  return {{.integrator = integrator,
           .start_time = state.time,
           .end_time = end_time,
           .step = step,
           .span = coefficients.span.of(step),
           .impulse_span = coefficients.impulse_span.of(step),
           .prescribed = prescribed_stencil(coefficients, state.time, step, end_time)},
          base(state.displacement, state.previous_displacement, state.velocity),
          base(state.velocity, state.previous_velocity, state.acceleration),
          extrapolated(state.strain, state.previous_strain),
          internal_for_step(state, end_time)};
}

Scheme make_static_scheme(const State& state, double span, double step, double end_time) {
  Scheme scheme = make_scheme(state, Integrator::statics, step, end_time);
  scheme.span = scheme.impulse_span = span;
  scheme.prescribed.weights = {1 / span, -1 / span, 0};
  return scheme;
}

void update_acceleration(State& state) {
  const Discretisation& mesh = *state.mesh;
  Points resistance = Points::Zero(3, mesh.node_count());
  add_internal_gradient(mesh, without_translation(mesh, state.displacement), {.internal = &state.internal},
                        resistance);
  add_mass_damping(mesh, state.velocity, resistance);
  state.acceleration = (state.applied_force - resistance) * mesh.mass.cwiseInverse().asDiagonal();
}

}  // namespace slipstick
