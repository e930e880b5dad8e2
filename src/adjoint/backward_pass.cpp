// With Z the adjoint by node, the result's derivative by anything is that of
//
//   result − Z · (M (v − ṽ) + γh F − contact impulses) − y · (what the contacts hold at zero).
//
// A step's passes form a chain, since each finds its contacts on the way to the solution of the one before.

#include "src/adjoint/backward_pass.h"

#include <slipstick/errors.h>

#include <ranges>

#include "src/adjoint/reverse_contacts.h"
#include "src/step/discrete_gradient.h"
#include "src/step/friction_state.h"

namespace slipstick {
namespace {

/// The transpose of Newmark's lagged force gains a digit every round or two, unless a step turns by radians.
constexpr int most_lagged_rounds = 100;

/// A solve cannot get below this part of its right side.
constexpr double least_solve_error = 1e-13;

Scheme scheme_of(const TapedStep& step) {
  Scheme scheme = make_scheme(step.before, step.times.integrator, step.times.step, step.times.end_time);
  static_cast<StepTimes&>(scheme) = step.times;
  return scheme;
}

class ReverseStep {
 public:
  ReverseStep(const Model& model, const TapedStep& step, Workspace& workspace, AdjointSolver& solver,
              Sensitivities& sensitivities, Controls& by_controls, FrictionStates& by_states)
      : model_(model),
        step_(step),
        state_(step.before),
        times_(step.times),
        mesh_(*state_.mesh),
        unknowns_(workspace.unknowns()),
        solver_(solver),
        sensitivities_(sensitivities),
        by_controls_(by_controls),
        scheme_(scheme_of(step)),
        balance_(model, state_, workspace, scheme_),
        inertia_(times_.is_static() && step.has_lagged_force ? 0 : 1),
        start_(retracted(model, mesh_, state_.displacement, times_.start_time)),
        ends_(ends_of_searches()),
        contacts_(model, step, unknowns_, start_, ends_, sensitivities, by_states),
        by_ends_(ends_.size(), MotionCotangent(mesh_.node_count())),
        before_(mesh_.node_count()),
        by_base_(mesh_.node_count()),
        rigids_(model, step, balance_, scheme_.base_displacement, sensitivities, before_, by_base_.position) {
    if (times_.is_static() || !step.has_lagged_force) return;
    start_shape_ = without_translation(mesh_, state_.displacement);
    corrections_ = discrete_gradients(mesh_, start_shape_, times_.span, state_.internal);
  }

  StateCotangent run(StateCotangent after, const ReactionCotangent& reactions) {
    if (times_.is_static()) after.now.velocity.setZero();
    before_.now = std::move(after.previous);
    by_ends_.back() = std::move(after.now);
    rigids_.pull_end(by_ends_.back());
    const auto last = static_cast<int>(step_.passes.size()) - 1;
    pull_pass(last, reactions, contacts_.take_new_states());
    for (int pass = last - 1; pass >= 0; --pass)
      pull_pass(pass, {}, Vector::Zero(std::ssize(step_.passes[pass].contacts)));
    contacts_.finish();
    pull_first_guess();
    rigids_.pull_first_guess(guess_trend(state_, times_), by_ends_.front());

    MotionCotangent by_end = std::move(by_ends_.front());
    for (const MotionCotangent& part : std::span(by_ends_).subspan(1)) {
      by_end.position += part.position;
      by_end.velocity += part.velocity;
    }
    for (std::size_t pin = 0; pin < model_.pins.size(); ++pin) {
      if (state_.pin_holds[pin] && model_.pins[pin].carrier == nobody) pull_pin(pin, by_end);
    }
    by_base_.position += by_end.position;
    pull_scheme();
    return std::move(before_);
  }

 private:
  std::vector<Points> ends_of_searches() const {
    std::vector<Points> ends{step_.first_guess};
    for (const TapedPass& pass : step_.passes)
      ends.emplace_back(balance_.scheme().base_displacement + times_.span * pass.velocity);
    for (Points& end : ends) end = retracted(model_, mesh_, std::move(end), times_.end_time);
    return ends;
  }

  Curvature curvature() const {
    return solver_.settings().is_stabilised ? Curvature::positive : Curvature::exact;
  }
  double per_impulse() const { return step_.share / times_.impulse_span; }

  /// A pin's force is what its nodes' equations leave over, so the result's weight on it is a known part of
  /// Z.
  Points known_adjoint(const ReactionCotangent& reactions) const {
    Points adjoint = Points::Zero(3, mesh_.node_count());
    // Where pins share an axis of a node, the first has its reaction.
    for (Index pin = reactions.pins.cols() - 1; pin >= 0; --pin) {
      for (int axis = 0; axis < 3 && state_.pin_holds[pin]; ++axis) {
        if (model_.pins[pin].axes[axis] != Hold::loose)
          adjoint(axis, mesh_.pins[pin].vertices.nodes)
              .setConstant(-per_impulse() * reactions.pins(axis, pin));
      }
    }
    return adjoint;
  }

  Vector3 by_impulse(const Candidate& candidate, const Points& adjoint,
                     const ReactionCotangent& reactions) const {
    const bool is_measured = candidate.site.obstacle() != nobody && reactions.obstacles.size() > 0;
    return candidate.site.sum(adjoint) +
           (is_measured ? Vector3(per_impulse() * reactions.obstacles.col(candidate.site.obstacle()))
                        : Vector3::Zero());
  }

  /// Adds the derivatives of −Z · g.
  void pull_balance(const ForceJacobian& forces, const Points& adjoint, MotionCotangent& result) const {
    forces.pull(-times_.span * adjoint, result);
    result.velocity -= inertia_ * adjoint * mesh_.mass.asDiagonal();
  }

  /// Adds the derivatives of −Z · γh c by the start, and returns those by the end. c is Newmark's correction.
  Points pull_correction(const Points& end, const Points& adjoint) {
    Points by_end = Points::Zero(3, mesh_.node_count());
    const Points weights = -times_.span * adjoint;
    for (const DiscreteGradient& correction : corrections_)
      correction.pull(end, weights, before_.now.position, by_end);
    return by_end;
  }

  Points by_node(const RigidJacobians& rigids, const Vector& solution) const {
    Points values = Points::Zero(3, mesh_.node_count());
    const Vector adjoint = solution.head(unknowns_.coordinates.size());
    unknowns_.coordinates.spread(adjoint, values);
    values.reshaped() += rigids.pushes * adjoint;
    return values;
  }

  /// From derivatives by the nodes' velocities.
  Vector by_unknown(const RigidJacobians& rigids, const Points& by_velocity) const {
    return unknowns_.coordinates.reduce(by_velocity) + rigids.moves.transpose() * by_velocity.reshaped();
  }

  /// g less the contacts' impulses, by node, as a pass solved it. Only rigid bodies need it.
  Points unbalanced(const TapedPass& pass, const Vector& velocity) {
    if (unknowns_.rigids.empty()) return {};
    Points impulses = Points::Zero(3, mesh_.node_count());
    for (const DiscreteGradient& correction : corrections_)
      correction.add_correction(balance_.shape(velocity), impulses);
    impulses = times_.span * impulses + balance_.node_imbalance(velocity) -
               (1 - inertia_) * pass.velocity * mesh_.mass.asDiagonal();
    for (const TapedContact& contact : pass.contacts)
      contact.candidate.site.for_each_node(
          [&](int node, double weight) { impulses.col(node) -= weight * contact.impulse; });
    return impulses;
  }

  /// The forward step lags the correction, and so does this. Each round solves for what the last one's
  /// adjoint adds through it.
  void add_lagged_rounds(const AdjointSystem& system, Points adjoint, Vector& solution, Points& by_end) {
    Vector right_side = Vector::Zero(solution.size());
    for (int round = 0; round < most_lagged_rounds && !adjoint.isZero(0); ++round) {
      const Points pulled = pull_correction(system.forces.at().displacement, adjoint);
      by_end += pulled;
      right_side.head(system.velocity.size()) = by_unknown(system.rigids, times_.span * pulled);
      const double round_off = least_solve_error * AdjointSolver::size_of(right_side, system.rows);
      const Vector more = solver_.solve(system, right_side, std::max(allowed_error_, round_off));
      solution += more;
      adjoint = by_node(system.rigids, more);
    }
  }

  void pull_pass(int number, const ReactionCotangent& reactions, const Vector& by_new_states) {
    const TapedPass& pass = step_.passes[number];
    MotionCotangent& by_end = by_ends_[number + 1];
    const bool has_reactions = !reactions.obstacles.isZero(0) || !reactions.pins.isZero(0);
    if (!has_reactions && by_new_states.isZero(0) && by_end.position.isZero(0) && by_end.velocity.isZero(0))
      return;

    const Vector velocity = balance_.unknowns_of(pass.velocity);
    Linearisation at = balance_.linearisation(velocity);
    at.velocity = times_.is_static() ? state_.velocity : pass.velocity;
    ForceJacobian forces(model_, mesh_, std::move(at), curvature());
    const ContactRows rows(model_, mesh_, balance_.coordinates(), pass, times_.span,
                           solver_.settings().is_stabilised);

    const Points left_over = unbalanced(pass, velocity);
    const RigidJacobians rigids = rigids_.jacobians(velocity, left_over);

    Points adjoint = known_adjoint(reactions);
    MotionCotangent load = by_end;
    if (!adjoint.isZero(0)) pull_balance(forces, adjoint, load);
    Vector known(rows.jacobian.rows());
    for (Index i = 0; i < std::ssize(pass.contacts); ++i)
      known.segment<3>(3 * i) =
          rows.frames[i].transpose() * by_impulse(pass.contacts[i].candidate, adjoint, reactions);
    Vector by_relative = Vector::Zero(known.size());
    for (Index i = 0; i < by_new_states.size(); ++i) {
      if (by_new_states[i] == 0) continue;
      const FrictionSlopes slopes(model_.contact, mesh_, pass.contacts[i]);
      known[3 * i] += by_new_states[i] * slopes.by_pressure[1] / pass.contacts[i].normal_impulse();
      by_relative[3 * i + 1] = by_new_states[i] * slopes.by_speed[1];
    }
    Vector right_side(velocity.size() + rows.size());
    right_side << by_unknown(rigids, load.velocity + times_.span * load.position) +
                      rows.jacobian.transpose() * by_relative,
        -(rows.pushing * known);

    allowed_error_ =
        std::max(allowed_error_, solver_.settings().tolerance * AdjointSolver::size_of(right_side, rows));
    const AdjointSystem system{state_, balance_, velocity, forces, rows, rigids, inertia_};
    Vector solution = solver_.solve(system, right_side, allowed_error_);
    if (!corrections_.empty())
      add_lagged_rounds(system, adjoint + by_node(rigids, solution), solution, by_end.position);
    const Points solved = by_node(rigids, solution);
    adjoint += solved;

    const Vector multipliers = rows.holding.transpose() * solution.tail(rows.size());
    for (Index i = 0; i < std::ssize(pass.contacts); ++i) {
      const TapedContact& contact = pass.contacts[i];
      contacts_.pull(number, contact,
                     {by_impulse(contact.candidate, adjoint, reactions),
                      rows.frames[i] * multipliers.segment<3>(3 * i), by_new_states[i]},
                     adjoint, by_ends_, before_.now.position);
    }
    pull_balance(forces, adjoint, by_end);
    rigids_.pull_pass(velocity, left_over, solution, by_end);
    if (!times_.is_static()) by_base_.velocity += adjoint * mesh_.mass.asDiagonal();
    if (!corrections_.empty())
      sensitivities_.add_correction(start_shape_, forces.at().displacement, times_.span,
                                    -times_.span * adjoint);
    sensitivities_.by_mass() -=
        inertia_ * adjoint.cwiseProduct(pass.velocity - balance_.scheme().base_velocity).colwise().sum();
    pull_model(forces, -times_.span * adjoint);
    if (mesh_.has_stiffness_damping()) add_strain_weights(forces.strain_weights(-times_.span * adjoint));
    for (std::size_t pin = 0; pin < model_.pins.size(); ++pin) {
      if (state_.pin_holds[pin])
        sensitivities_.add_pin_impulse(pin, times_, solved.col(mesh_.pins[pin].vertices.nodes.front()));
    }
  }

  /// The part of `weights` · F that does not come from the motion.
  void pull_model(const ForceJacobian& forces, const Points& weights) {
    sensitivities_.add_forces(forces, weights);
    by_controls_.force -= weights;
  }

  void add_strain_weights(const Vector& more) {
    by_strain_ = by_strain_.size() > 0 ? by_strain_ + more : more;
  }

  void pull_displacement(const Points& displacement, const Vector& strain_weights, Points& result) const {
    if (strain_weights.size() > 0) pull_strain(mesh_, displacement, strain_weights, result);
  }

  /// The first search went to x̃ + γh times a guess of the free velocities.
  void pull_first_guess() {
    const double trend = guess_trend(state_, times_);
    for (int node = 0; node < mesh_.node_count(); ++node) {
      for (int axis = 0; axis < 3; ++axis) {
        if (unknowns_.coordinates.of(node, axis) == FreeCoordinates::held) continue;
        const double by_guess = times_.span * by_ends_.front().position(axis, node);
        if (times_.is_static()) {
          before_.now.position(axis, node) += trend / times_.span * by_guess;
          before_.previous.position(axis, node) -= trend / times_.span * by_guess;
          continue;
        }
        before_.now.velocity(axis, node) += (1 + trend) * by_guess;
        before_.previous.velocity(axis, node) -= trend * by_guess;
      }
    }
  }

  /// Takes the held axes out of `by_end`, and leaves there what goes on to x̃.
  void pull_pin(std::size_t pin, MotionCotangent& by_end) {
    const std::vector<int>& nodes = mesh_.pins[pin].vertices.nodes;
    Vector3 is_held;
    for (int axis = 0; axis < 3; ++axis)
      is_held[axis] = model_.pins[pin].axes[axis] == Hold::prescribed ? 1 : 0;
    const Points position = is_held.asDiagonal() * by_end.position(Eigen::indexing::all, nodes);
    const Points velocity = is_held.asDiagonal() * by_end.velocity(Eigen::indexing::all, nodes);
    by_end.position(Eigen::indexing::all, nodes) -= position;
    by_end.velocity(Eigen::indexing::all, nodes) -= velocity;
    if (!state_.controls.pin_targets.contains(pin))
      return sensitivities_.add_pin_motion(pin, times_, position, velocity);

    const double share = share_of_rest(model_, state_, times_);
    const Points by_place = position + velocity / times_.span;
    by_end.position(Eigen::indexing::all, nodes) -= velocity / times_.span;
    before_.now.position(Eigen::indexing::all, nodes) += (1 - share) * by_place;
    by_controls_.pin_targets.try_emplace(pin, Points::Zero(3, std::ssize(nodes))).first->second +=
        share * by_place;
  }

  /// The transpose of `make_scheme`.
  void pull_scheme() {
    const double lead = coefficients_.extrapolation.value();
    before_.now.position += (1 + lead) * by_base_.position;
    before_.now.velocity += (1 + lead) * by_base_.velocity;
    if (coefficients_.uses_rates()) pull_rates();
    pull_displacement(state_.displacement, (1 + lead) * by_strain_, before_.now.position);
    if (!coefficients_.uses_previous_step()) return;
    before_.previous.position -= lead * by_base_.position;
    before_.previous.velocity -= lead * by_base_.velocity;
    pull_displacement(state_.previous_displacement, -lead * by_strain_, before_.previous.position);
  }

  /// The transpose of `update_acceleration`, and of the rates' part in the scheme.
  void pull_rates() {
    const double lead = coefficients_.explicit_rate.of(times_.step);
    before_.now.velocity += lead * by_base_.position;
    const Points weights = -lead * by_base_.velocity * mesh_.mass.cwiseInverse().asDiagonal();
    ForceJacobian forces(
        model_, mesh_,
        {times_.step, state_.time, without_translation(mesh_, state_.displacement), {}, state_.velocity},
        curvature());
    forces.assemble_if_stiff(balance_);
    forces.pull(weights, before_.now);
    sensitivities_.by_mass() += weights.cwiseProduct(state_.acceleration).colwise().sum();
    pull_model(forces, weights);
  }

  const Model& model_;
  const TapedStep& step_;
  const State& state_;
  const StepTimes& times_;
  const Coefficients& coefficients_ = coefficients_of(times_.integrator);
  const Discretisation& mesh_;
  const Unknowns& unknowns_;
  AdjointSolver& solver_;
  Sensitivities& sensitivities_;
  Controls& by_controls_;
  Scheme scheme_;  ///< Before the pins and the rigid bodies move x̃ onto their paths.
  StepBalance balance_;
  double inertia_;
  Points start_;  ///< This and the ends are displacements as contact saw them.
  std::vector<Points> ends_;
  ReverseContacts contacts_;
  Points start_shape_;
  std::vector<DiscreteGradient> corrections_;

  std::vector<MotionCotangent> by_ends_;
  StateCotangent before_;
  MotionCotangent by_base_;  ///< By x̃ and ṽ.
  ReverseRigids rigids_;
  Vector by_strain_;  ///< As `strain_weights` gives them, for Ẽ. Empty stands for zero.
  double allowed_error_ = 0;
};

}  // namespace

BackwardPass::BackwardPass(const SceneSpec& scene, const Model& model, const State& any_state,
                           const std::vector<std::string>& names, AdjointSettings settings)
    : model_(model),
      mesh_(any_state.mesh),
      workspace_(model, stopwatch_),
      solver_(workspace_, std::move(settings)),
      sensitivities_(scene, model, *mesh_, names),
      growth_(*mesh_) {}

Controls BackwardPass::pull(const Tape& tape, StateCotangent& cotangent, const ReactionCotangent& reactions) {
  Controls by_controls{Points::Zero(3, mesh_->node_count())};
  if (std::ranges::any_of(tape, &TapedStep::compresses_cloth)) {
    throw InputError(model_.source, "cloth that obstacles compress through its thickness has no gradient",
                     "Use `sweep`, or `fit --optimiser bobyqa`.");
  }
  if (tape.back().before.step + 1 != states_step_) {
    by_states_ = initial_friction_states(model_.contact, mesh_->node_count());
    for (Vector& states : by_states_) states.setZero();
  }
  states_step_ = tape.front().before.step;
  kinks_.add(model_, tape);
  growth_.add_loss(cotangent, reactions, model_.time.step);
  for (const TapedStep& step : tape | std::views::reverse) {
    workspace_.follow(step.before);
    cotangent = ReverseStep(model_, step, workspace_, solver_, sensitivities_, by_controls, by_states_)
                    .run(std::move(cotangent), reactions);
  }
  growth_.follow(tape.front().times.start_time, cotangent);
  return by_controls;
}

void BackwardPass::pull_start(const StateCotangent& cotangent) {
  MotionCotangent start = cotangent.now;
  start.position += cotangent.previous.position;
  start.velocity += cotangent.previous.velocity;
  sensitivities_.add_start(start);
  sensitivities_.add_friction([&](const ContactSpec& spec) {
    const FrictionStates initial = initial_friction_states(spec, mesh_->node_count());
    double sum = 0;
    for (std::size_t law = 0; law < by_states_.size(); ++law) sum += by_states_[law].dot(initial[law]);
    return sum;
  });
}

}  // namespace slipstick
