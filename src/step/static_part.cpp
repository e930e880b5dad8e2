// A load step of statics, by pseudo-transient continuation (Kelley and Keyes 1998).
//
// Each attempt is a backward Euler step from rest, whose span is so long that its inertia is small. Near an
// equilibrium the attempt cancels that inertia, and is then the exact incremental problem. Otherwise the
// bodies move on by it, and the next attempt starts from there under the same loads.

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "geometry/calculus/rotation.h"
#include "src/step/footing.h"
#include "src/step/riding.h"
#include "src/step/static_scales.h"

namespace slipstick {
namespace {

/// An attempt that exceeds its reach by this factor is taken again with a shorter span.
constexpr double overshoot = 8;

/// After this many failed attempts in a row the load step is halved.
constexpr int failures_before_halving = 2;

/// After this many, a failed attempt is accepted.
constexpr int most_failures = 7;

/// A body that has moved this many diagonals has no equilibrium.
constexpr double farthest_travel = 1e3;

/// Neither has one that keeps its pace for this many attempts at the longest span.
constexpr int most_steady_moves = 8;

/// The search ends after this many attempts.
constexpr int most_moves = 500;

/// A body keeps its pace if a move leaves this part of the force that drives it.
constexpr double steady_share = 0.9;

/// A steady move of this part of a body's diagonal is told of. Less only closes the gaps between facets.
constexpr double least_snap = 0.025;

/// So is a body that tips by this angle in one load step, and releases energy as it does.
constexpr double least_fall = 20 * degree;

/// Friction laws see a landing as this part of its load step. Contacts hardly age in that, and their slip
/// speeds stay in a range that can be solved.
constexpr double landing_share = 1e-3;

/// One solve can leap from a lost equilibrium to another, without the moves between that would show it.
int fallen_body(const Model& model, const State& start, const State& end) {
  const Discretisation& mesh = *start.mesh;
  const double released = end.energy.numerical_loss() - start.energy.numerical_loss();
  for (const Body& body : mesh.bodies) {
    const double load = body.part(end.applied_force).colwise().norm().sum();
    if (!body.traits.can_topple || !(released > least_snap * body.diagonal * load) || load == 0 ||
        is_guided(model, end, body.number))
      continue;
    const auto tilt = [&](const State& state) {
      return angle_between(
          best_fit_rotation(mesh, body, state.displacement) * state.footings[body.number].first_normal,
          state.footings[body.number].normal);
    };
    if (std::abs(tilt(end) - tilt(start)) > least_fall) return body.number;
  }
  return nobody;
}

class Relaxation {
 public:
  Relaxation(const Stepper& stepper, const Interval& interval, int halvings_left, bool may_land,
             const State& start)
      : stepper_(stepper),
        interval_(interval),
        halvings_left_(halvings_left),
        may_land_(may_land),
        start_(start),
        mesh_(*start.mesh),
        stiffness_(greatest_stiffness(stepper.model, start, interval.end_time)),
        span_(static_scheme(stepper.model, start, interval).span) {}

  /// Moves `state`, a copy of the start, on to rest.
  StepReport run(State& state) {
    for (;;) {
      Trial trial = try_span(state, span_);
      if (moves_ == 0 && failures_ == 0 && !rests(trial) && prescribes_motion(stepper_.model)) {
        if (std::optional<StepReport> whole = land_first(state, trial)) return std::move(*whole);
        ride(state, trial);
      }
      const Attempt& attempt = trial.attempt;
      const LargestMove move(mesh_, attempt.displacement - state.displacement);
      const bool has_overshot = !attempt.is_balanced && move.share > overshoot * reach_ && failures_ == 0;
      if ((!attempt.converged || has_overshot) && failures_ < most_failures) {
        count_iterations_of(attempt, discarded_);
        if (++failures_ > failures_before_halving && moves_ == 0 && halvings_left_ > 0) return halve(state);
        shorten_span(has_overshot, move);
        continue;
      }
      // After a long move, round-off could hide a small force, and contacts that it overran may hold the
      // body. Another attempt from there shows either.
      const bool is_done = (attempt.is_balanced && move.share < 1 && !trial.overruns()) || !attempt.converged;
      const Vector3 drive = net_force(attempt, mesh_.bodies[move.body]);
      add(stepper_.accept(std::move(trial), state));
      if (is_done) return finish(state);
      judge_move(move, drive, state);
      lengthen_span(move);
    }
  }

 private:
  Trial try_span(const State& state, double span) const {
    return stepper_.try_part(state, make_static_scheme(state, span, interval_.length, interval_.end_time));
  }

  static bool rests(const Trial& trial) { return trial.attempt.converged && trial.attempt.is_balanced; }

  /// A loose body comes to rest on its support before that has moved. If it does so under the loads at the
  /// start, this takes the load step from there.
  std::optional<StepReport> land_first(State& state, const Trial& first) const {
    if (!may_land_ || !has_loose_body(stepper_.model, state)) return std::nullopt;
    // Without any time at all, friction laws would take this for a further move of the step before.
    const double instant =
        2 * std::numeric_limits<double>::epsilon() * std::max(state.time, interval_.length);
    const std::size_t taped = stepper_.tape != nullptr ? stepper_.tape->size() : 0;
    State landed = state;
    StepReport early;
    try {
      early = Relaxation(stepper_, {landing_share * interval_.length, state.time + instant}, 0, false, state)
                  .run(landed);
    } catch (const SimulationError&) {
      // The motion may yet bring a support.
      early.converged = false;
    }
    if (!early.converged) {
      if (stepper_.tape != nullptr) stepper_.tape->resize(taped);
      return std::nullopt;
    }
    count_iterations_of(first.attempt, early);
    // A span that suits the loads at the start may not suit those at the end.
    landed.relaxation_span = span_;
    state = landed;
    return join_parts(early, Relaxation(stepper_, interval_, halvings_left_, false, landed).run(state), 1);
  }

  void ride(const State& state, Trial& trial) {
    std::optional<Trial> riding =
        ride_on_supports(stepper_, state, trial.attempt, longest_span(), discarded_);
    if (!riding) return;
    count_iterations_of(trial.attempt, discarded_);
    trial = std::move(*riding);
    span_ = trial.attempt.scheme.span;
  }

  double longest_span() const { return span_for_ratio(stiffness_, greatest_stiffness_ratio); }

  /// What its inertia has held, less the part that the lagged force gave back, N.
  Vector3 net_force(const Attempt& attempt, const Body& body) const {
    if (attempt.is_balanced) return Vector3::Zero();
    const Vector3 inertia = mass_mean(mesh_, body, attempt.velocity) * body.mass / span_;
    return attempt.lagged_force.size() > 0 ? inertia + body.part(attempt.lagged_force).rowwise().sum()
                                           : inertia;
  }

  void add(StepReport part) { report_ = moves_++ == 0 ? std::move(part) : join_parts(report_, part, 1); }

  StepReport halve(State& state) const {
    const auto take_half = [&](const Interval& half) {
      const State start = state;
      return Relaxation(stepper_, half, halvings_left_ - 1, false, start).run(state);
    };
    const auto [early, late] = interval_.halves(state);
    const StepReport first = take_half(early);
    StepReport whole = join_parts(first, take_half(late), 1);
    whole.halved = true;
    count_iterations_of(discarded_, whole);
    return whole;
  }

  StepReport finish(State& state) {
    count_iterations_of(discarded_, report_);
    if (snapping_body_ == nobody) snapping_body_ = fallen_body(stepper_.model, start_, state);
    if (snapping_body_ != nobody)
      report_.snap = {snapping_body_,
                      body_move(mesh_.bodies[snapping_body_], state.displacement - start_.displacement)};
    const double usual = span_for_ratio(stiffness_, usual_stiffness_ratio);
    state.relaxation_span = span_ < usual && failures_ == 0 ? std::min(usual, span_change * span_) : span_;
    return std::move(report_);
  }

  void shorten_span(bool has_overshot, const LargestMove& move) {
    if (has_overshot) {
      span_ = rounded_span(span_ * std::sqrt(reach_ / move.share));
      return;
    }
    failed_span_ = span_;
    patience_ *= 2;
    waiting_moves_ = patience_;
    span_ /= failures_ == 1 ? 2 : span_change;
    reach_ = std::max(first_reach, reach_ / span_change);
  }

  /// Throws if the bodies will not come to rest. `drive` is the net force on the one that has moved most, N.
  void judge_move(const LargestMove& move, const Vector3& drive, const State& state) {
    const double pace = move.share / (span_ * span_);
    const bool is_steady = pace > steady_share * std::exchange(pace_, pace);
    const bool runs_away = is_steady && move.share > least_snap;
    if (runs_away) snapping_body_ = move.body;
    const bool is_longest = span_ >= longest_span();
    steady_moves_ = is_steady && is_longest ? steady_moves_ + 1 : 0;
    runaway_moves_ = runs_away ? runaway_moves_ + 1 : 0;
    // Round-off may spoil the later moves of a stiff body, so the first clear sign is kept.
    if (runaway_moves_ == most_steady_moves && !runaway_) runaway_ = {move.body, drive};

    const LargestMove travel(mesh_, state.displacement - start_.displacement);
    if (travel.share > farthest_travel || steady_moves_ == most_steady_moves) fail_to_rest(move.body, drive);
    if (moves_ < most_moves) return;
    if (runaway_ && mesh_.bodies[runaway_->first].traits.can_topple)
      fail_to_rest(runaway_->first, runaway_->second);
    fail(
        fmt::format("no static equilibrium was found: '{}' is still moving after {} attempts",
                    mesh_.bodies[move.body].name, moves_),
        "It may slide or roll away, or wrinkle or buckle. A dynamic run with some damping.mass shows which.");
  }

  /// After a move that has not ended at rest.
  void lengthen_span(const LargestMove& move) {
    if (std::exchange(failures_, 0) > 0) return;
    reach_ = std::min(reach_growth * reach_, overshoot * std::max(first_reach, move.share));
    const double ceiling = waiting_moves_-- > 0 ? failed_span_ / 2 : std::max(failed_span_, 2 * span_);
    span_ = std::min({longest_span(), ceiling,
                      rounded_span(span_ * std::clamp(std::sqrt(reach_ / move.share), 1.0, span_change))});
  }

  [[noreturn]] void fail_to_rest(int body, const Vector3& drive) const {
    // The moves that give the force are long, and leave it few digits.
    const Vector3 shown = (drive.array().abs() > 1e-6 * drive.norm()).select(drive, 0);
    fail(fmt::format("there is no static equilibrium: '{}' does not come to rest, and a net force of "
                     "({:.4g}, {:.4g}, {:.4g}) N is left on it",
                     mesh_.bodies[body].name, shown.x(), shown.y(), shown.z()),
         "The loads exceed what friction or the material can bear, or nothing holds the body. Prescribe "
         "its motion with a pin, or choose a dynamic time.integrator.");
  }

  [[noreturn]] void fail(const std::string& cause, const std::string& remedy) const {
    throw SimulationError(stepper_.model.source, fmt::format("at t = {:g} s {}", interval_.end_time, cause),
                          remedy);
  }

  const Stepper& stepper_;
  Interval interval_;
  int halvings_left_;
  bool may_land_;
  const State& start_;
  const Discretisation& mesh_;
  double stiffness_;
  double span_;
  double reach_ = first_reach;
  double pace_ = INFINITY;  ///< The last move over its span squared, which measures the force that drove it.
  int moves_ = 0;
  int failures_ = 0;  ///< In a row.

  // The span stays below one that has failed for some moves, and for twice as many after each failure.
  double failed_span_ = INFINITY;
  int patience_ = 1;
  int waiting_moves_ = 0;

  int steady_moves_ = 0;
  int runaway_moves_ = 0;
  std::optional<std::pair<int, Vector3>> runaway_;  ///< A body that kept its pace, and the force on it.
  int snapping_body_ = nobody;
  StepReport report_;
  StepReport discarded_;
};

}  // namespace

Scheme static_scheme(const Model& model, const State& state, const Interval& interval) {
  const double span =
      state.relaxation_span > 0 ? state.relaxation_span : first_span(model, state, interval.end_time);
  return make_static_scheme(state, span, interval.length, interval.end_time);
}

StepReport take_static_part(const Stepper& stepper, const Interval& interval, State& state) {
  State ahead = state;
  StepReport report = Relaxation(stepper, interval, stepper.model.time.max_halvings, true, state).run(ahead);
  state = std::move(ahead);
  return report;
}

}  // namespace slipstick
