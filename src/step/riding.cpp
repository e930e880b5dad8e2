#include "src/step/riding.h"

#include <algorithm>

#include "src/step/carried_bodies.h"
#include "src/step/footing.h"
#include "src/step/obstacle_motion.h"
#include "src/step/static_scales.h"

namespace slipstick {
namespace {

/// The greatest move of an obstacle at the place of a body, as a part of that body's diagonal.
double obstacles_share(const Model& model, const State& state, const StepTimes& times) {
  double share = 0;
  for (const Obstacle& obstacle : model.obstacles) {
    const StepTwist twist(obstacle.motion, times);
    for (const Body& body : state.mesh->bodies) {
      const Vector3 place = body.centre + mass_mean(*state.mesh, body, state.displacement);
      share = std::max(share, twist.move_at(place - obstacle.motion.pivot).norm() / body.diagonal);
    }
  }
  return share;
}

/// The greatest move and the greatest slip of an attempt together, as a part of a diagonal.
double share_moved(const State& state, const Attempt& attempt) {
  if (!attempt.converged) return 0;
  double slip = 0;
  for (const ContactMotion& motion : attempt.contacts)
    slip = std::max(slip, motion.contact.slip_speed * attempt.scheme.step);
  double least_diagonal = INFINITY;
  for (const Body& body : state.mesh->bodies) least_diagonal = std::min(least_diagonal, body.diagonal);
  return LargestMove(*state.mesh, attempt.displacement - state.displacement).share + slip / least_diagonal;
}

}  // namespace

bool prescribes_motion(const Model& model) {
  const auto moves = [](const auto& one) { return one.motion.moves(); };
  return std::ranges::any_of(model.obstacles, &Obstacle::moves) || std::ranges::any_of(model.pins, moves) ||
         std::ranges::any_of(model.rigids, moves);
}

bool has_loose_body(const Model& model, const State& state) {
  return std::ranges::any_of(state.mesh->bodies, [&](const Body& body) {
    return !is_guided(model, state, body.number) &&
           std::ranges::none_of(state.contacts,
                                [&](const ActiveContact& one) { return one.site.involves(body.number); });
  });
}

std::optional<Trial> ride_on_supports(const Stepper& stepper, const State& state, const Attempt& first,
                                      double longest_span, StepReport& discarded) {
  const Model& model = stepper.model;
  const StepTimes& times = first.scheme;
  const bool is_loose = has_loose_body(model, state);
  if (state.contacts.empty() && first.contacts.empty() && !is_loose) return std::nullopt;
  const auto scheme_for = [&](double span) {
    return make_static_scheme(state, span, times.step, times.end_time);
  };
  const auto share_of = [&](const Points& move) { return LargestMove(*state.mesh, move).share; };
  const StepBalance balance(model, state, stepper.workspace, scheme_for(times.span));
  const Points carried = times.span * balance.node_velocity(carried_velocity(model, state, balance));
  const double led = std::max(share_of(carried), is_loose ? obstacles_share(model, state, times) : 0);
  const double farthest = first_reach + reach_growth * (led + share_moved(state, first));
  for (double span = times.span;; span = std::min(span_change * span, longest_span)) {
    if (span > times.span || !carried.isZero(0)) {
      Scheme scheme = scheme_for(span);
      scheme.base_velocity = carried / span;
      Trial riding = stepper.try_part(state, std::move(scheme));
      const bool strays = !riding.attempt.converged || riding.overruns() ||
                          share_of(riding.attempt.displacement - state.displacement) > farthest;
      if (!strays && riding.attempt.is_balanced) return riding;
      count_iterations_of(riding.attempt, discarded);
      if (strays) return std::nullopt;
    }
    if (span >= longest_span || !first.converged) return std::nullopt;
  }
}

}  // namespace slipstick
