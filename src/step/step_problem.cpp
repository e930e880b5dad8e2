#include "src/step/step_problem.h"

#include <utility>

#include "contact/problem/checked_solve.h"
#include "geometry/calculus/rotation.h"
#include "src/step/carried_bodies.h"
#include "src/step/strain_limit_iteration.h"

namespace slipstick {
namespace {

/// A pass that ends early leaves its error in the place where the next is linearised. A tighter tolerance
/// asks for results that are smooth enough to difference, and so every pass is solved to it.
constexpr double tightest_with_early_passes = 1e-8;

/// While Newmark's lagged force still changes, a solve needs only this part of that change as its tolerance.
constexpr double rough_share = 0.01;

/// Each tightening of a step aims at this part of the tolerance before.
constexpr double tightened_share = 0.01;

/// Each round leaves the part of the error by which friction weakens faster than the bodies resist. A step
/// that needs more is near an instability, and is better halved.
constexpr int most_law_rounds = 60;

// Within the tolerance, load still drifts between nearly redundant contacts, and each round then finds other
// pressures. So after a round that leaves over the first part of the error, the solves aim at the second part
// of the tolerance. At the third tolerance or a looser one, first-order solvers could not afford that.
constexpr double slow_law_round = 0.5;
constexpr double driftless_share = 1e-4;
constexpr double first_order_tolerance = 1e-6;

}  // namespace

StepProblem::StepProblem(const Model& model, const State& state, Workspace& workspace, Scheme scheme,
                         bool may_halve)
    : model_(model),
      state_(state),
      workspace_(workspace),
      may_halve_(may_halve),
      balance_(model, state, workspace, std::move(scheme)),
      contacts_(model, state, workspace, balance_),
      attempt_{.scheme = static_cast<const StepTimes&>(balance_.scheme()),
               .internal = balance_.scheme().internal,
               .linearisations = state.linearisations},
      inverse_(state, balance_, workspace, attempt_.linearisations),
      solution_{first_guess()} {
  attempt_.first_guess = balance_.displacement(solution_.velocity);
  if (LaggedForce::is_needed(balance_.scheme(), workspace.solver())) lagged_.emplace(state, balance_);
}

Vector StepProblem::first_guess() const {
  const double trend = guess_trend(state_, scheme());
  if (!scheme().is_static())
    return balance_.unknowns_of(state_.velocity + trend * (state_.velocity - state_.previous_velocity));
  if (!scheme().base_velocity.isZero(0)) return balance_.unknowns_of(scheme().base_velocity);
  if (trend != 0)
    return balance_.unknowns_of(trend / scheme().span * (state_.displacement - state_.previous_displacement));
  // A guess that left a body behind its support would find the wrong contacts.
  return carried_velocity(model_, state_, balance_);
}

Residual StepProblem::judge(const Vector& velocity, const Vector& impulses, const Projection& law) {
  const BalanceSample& sample = balance_.sample(velocity);
  const std::span bodies(workspace_.unknowns().body);
  return compliance().empty()
             ? residual(sample, assembled_, bodies, velocity, impulses, law)
             : contacts_.compression().judge(sample, assembled_, bodies, velocity, impulses, law);
}

ContactProblem StepProblem::pose(WarpedInverse& inverse, const Vector& velocity, const Vector& impulses,
                                 const Vector& memory, int pass) {
  const SolverSpec& solver = workspace_.solver();
  return {.balance = balance_,
          .inverse = inverse,
          .contacts = assembled_,
          .residual_under = [this](const Vector& v, const Vector& r,
                                   const Projection& law) { return judge(v, r, law).worst; },
          .tolerance = solver.tolerance,
          .max_iterations = solver.iteration_limit(),
          .velocity = velocity,
          .impulses = impulses,
          .memory = memory,
          .pass = pass,
          .residual_with =
              [this](const Contacts& contacts, const Vector& v, const Vector& r, const Projection& law) {
                return residual(balance_.sample(v), contacts, workspace_.unknowns().body, v, r, law).worst;
              },
          .geometry = [this] { return contacts_.geometry(); }};
}

void StepProblem::call_method_once(int pass, const ChangeTest& would_change, double tolerance) {
  const SolverSpec& solver = workspace_.solver();
  const Vector start = contacts_.impulses();
  ContactProblem problem = pose(inverse_, solution_.velocity, start, state_.method_memory, pass);
  problem.tolerance = tolerance;
  problem.may_halve = may_halve_;
  problem.is_outdated = [&](const Vector& velocity, const Vector& impulses, bool is_settled) {
    Attempt unused;
    const Residual judged = judge(velocity, impulses, project_on_cone);
    contacts_.record(assembled_, {velocity, impulses}, judged.scale, unused);
    return would_change(balance_.displacement(velocity), judged, is_settled);
  };
  if (solver.tolerance < tightest_with_early_passes || !would_change) problem.is_outdated = nullptr;
  const Index unknowns = solution_.velocity.size();
  pose_compliant(problem, compliance(), [&](const ContactProblem& posed) {
    solution_ = solve_checked(workspace_.method(), solver.method.name, posed);
  });
  if (!compliance().empty()) {
    solution_.velocity.conservativeResize(unknowns);
    solution_.memory.resize(0);
  }
  const Residual judged = judge(solution_.velocity, solution_.impulses, project_on_cone);
  attempt_.residual = judged.worst;
  attempt_.iterations += solution_.iterations;
  attempt_.inner_iterations += solution_.inner_iterations;
  attempt_.converged = solver.accepts(solution_, judged.worst * (solver.tolerance / tolerance));
  attempt_.solver = solution_.solver;
  attempt_.used_fallback = attempt_.used_fallback || solution_.used_fallback;
  attempt_.method_memory = std::move(solution_.memory);
  attempt_.displacement = balance_.displacement(solution_.velocity);
  contacts_.record(assembled_, solution_, judged.scale, attempt_);
  if (workspace_.is_taping) attempt_.passes.push_back(contacts_.tape(assembled_, solution_));
}

/// Solves again until the parts of the friction laws that lag are those of the solution.
void StepProblem::call_method(int pass, const ChangeTest& would_change, double tolerance) {
  call_method_once(pass, would_change, tolerance);
  double aim = tolerance;
  double last_residual = INFINITY;
  for (int round = 1; contacts_.laws().is_needed(); ++round) {
    if (aim < tolerance) attempt_.converged = attempt_.residual <= tolerance;
    contacts_.laws().catch_up(assembled_);
    attempt_.residual = judge(solution_.velocity, solution_.impulses, project_on_cone).worst;
    if (!attempt_.converged || !workspace_.solver().method.solves_exact_cone ||
        attempt_.residual <= tolerance)
      return;
    attempt_.converged = false;
    if (round == most_law_rounds) return;
    if (workspace_.is_taping) attempt_.passes.pop_back();
    const bool is_slow = attempt_.residual > slow_law_round * std::exchange(last_residual, attempt_.residual);
    if (is_slow && tolerance < first_order_tolerance) aim = driftless_share * tolerance;
    call_method_once(++pass, {}, aim);
  }
}

/// The same, but it aims lower in a tightened step.
void StepProblem::call_method_tightly(int pass, const ChangeTest& would_change, double tolerance) {
  call_method(pass, would_change, std::pow(tightened_share, tightenings_) * tolerance);
  if (tightenings_ > 0) attempt_.converged = attempt_.residual <= tolerance;
}

void StepProblem::settle_lagged_force(int pass) {
  const SolverSpec& solver = workspace_.solver();
  const Unknowns& unknowns = workspace_.unknowns();
  const Vector memory = attempt_.method_memory;
  // Under cloth a looser tolerance would change the choice of solver.
  const bool may_be_rough =
      !scheme().is_static() && solver.method.solves_exact_cone && !state_.mesh->bends_freely();
  attempt_.is_balanced = false;
  Vector earlier;  // The velocity of the round before.
  for (lagged_->restart(); attempt_.converged;) {
    const Vector solved = balance_.imbalance(solution_.velocity);
    const Points used = balance_.lagged_force();
    balance_.set_lagged_force(lagged_->at(solution_.velocity));
    const Residual judged = judge(solution_.velocity, solution_.impulses, project_on_cone);
    const double error = relative_momentum(balance_.sample(solution_.velocity), judged.scale, unknowns.body,
                                           balance_.imbalance(solution_.velocity) - solved);
    attempt_.is_balanced = (solver.method.solves_exact_cone ? judged.worst : error) <= solver.tolerance;
    if (attempt_.is_balanced) {
      attempt_.residual = judged.worst;
      break;
    }
    const std::optional<Points> next = lagged_->next(used, balance_.lagged_force(), error);
    balance_.set_lagged_force(next.value_or(used));
    if (!next) {
      // Redundant contacts of a stiff body share their load anew in each solve. That changes its stresses,
      // and so the lagged force, but not its motion.
      attempt_.is_balanced =
          !scheme().is_static() && earlier.size() > 0 && attempt_.residual <= solver.tolerance &&
          relative_momentum(balance_.sample(solution_.velocity), judged.scale, unknowns.body,
                            unknowns.mass.cwiseProduct(solution_.velocity - earlier)) <= solver.tolerance;
      break;
    }
    earlier = solution_.velocity;
    if (workspace_.is_taping) attempt_.passes.pop_back();
    call_method_tightly(++pass, {},
                        may_be_rough ? std::max(solver.tolerance, rough_share * error) : solver.tolerance);
  }
  attempt_.converged = attempt_.converged && solver.accepts(solution_, attempt_.residual);
  attempt_.lagged_force = balance_.lagged_force();
  // The short solves here would hide from the method how hard the step was.
  attempt_.method_memory = memory;
}

void StepProblem::solve(std::span<Candidate> candidates, int pass, const ChangeTest& would_change) {
  {
    const auto timing = workspace_.stopwatch().enter(Phase::detection);
    assembled_ = contacts_.gather(candidates, solution_.velocity);
  }
  // The strain limits are a term of g. Each update of their multipliers makes it another balance, and so the
  // method's passes start again.
  StrainLimitIteration limits(*state_.mesh, workspace_.solver().max_strain_limit_solves);
  for (;; pass = 0) {
    call_method_tightly(pass, would_change, workspace_.solver().tolerance);
    if (lagged_) settle_lagged_force(pass);
    if (!limits.is_needed() || (!attempt_.converged && !(attempt_.residual < near_solution))) return;
    attempt_.internal = scheme().internal;
    const bool goes_on = limits.update(attempt_.displacement, attempt_.internal);
    attempt_.limit_error = limits.error();
    // Limits that cannot be met would raise their multipliers from step to step.
    for (const ClothBody* cloth : state_.mesh->cloths) {
      if (limits.has_stalled()) attempt_.internal[cloth->number] = state_.internal[cloth->number];
    }
    if (!goes_on) return;
    balance_.set_internal(attempt_.internal);
  }
}

bool StepProblem::tighten() {
  if (tightenings_ == workspace_.solver().max_tightenings) return false;
  ++tightenings_;
  if (workspace_.is_taping) attempt_.passes.pop_back();
  return true;
}

void StepProblem::impose(Points displacement) {
  solution_.velocity += balance_.unknowns_of((displacement - attempt_.displacement) / scheme().span);
  attempt_.displacement = std::move(displacement);
  attempt_.residual = judge(solution_.velocity, solution_.impulses, project_on_cone).worst;
}

void StepProblem::end_rigid_step(const RigidStep& rigid) {
  const RigidFrame& frame = rigid.unknowns().body->frame;
  RigidEnd& end = attempt_.rigids.emplace_back(RigidStep::end_of(
      frame, frame.part(state_.displacement), frame.part(state_.velocity),
      frame.part(attempt_.displacement) - frame.part(state_.displacement), frame.part(attempt_.velocity)));
  end.reaction =
      rigid.unknowns().held_part(rigid.wrench(*state_.mesh, solution_.velocity, attempt_.unbalanced));
  frame.part(attempt_.displacement) = end.displacement;
  frame.part(attempt_.velocity) = end.velocity;
}

Attempt StepProblem::finish() {
  if (attempt_.converged) contacts_.laws().require_valid();
  for (InternalVariables& own : attempt_.internal) {
    attempt_.has_taut_limits = attempt_.has_taut_limits || !own.limit_stresses.isZero(0);
    own.limit_gain = 1;
  }
  for (const Body& body : state_.mesh->bodies) {
    if (body.has_memory()) body.end_step(balance_.shape(solution_.velocity), attempt_.internal[body.number]);
  }
  attempt_.velocity = balance_.node_velocity(solution_.velocity);
  attempt_.applied_force = balance_.applied_force(solution_.velocity);
  attempt_.unbalanced = balance_.node_imbalance(solution_.velocity) - attempt_.contact_impulse;
  // The inertia of a static attempt is no part of a reaction.
  if (scheme().is_static() && !attempt_.is_balanced) {
    attempt_.unbalanced -= attempt_.velocity * state_.mesh->mass.asDiagonal();
    if (balance_.lagged_force().size() > 0) attempt_.unbalanced -= scheme().span * balance_.lagged_force();
  }
  for (const RigidStep& rigid : balance_.rigids()) end_rigid_step(rigid);
  return std::move(attempt_);
}

void StepProblem::freeze(std::span<Candidate> candidates,
                         const std::function<void(const FrozenStep&)>& visit) {
  const Vector guess = first_guess();
  assembled_ = contacts_.gather(candidates, guess);
  const Vector solved_impulses = contacts_.impulses();
  if (contacts_.laws().is_needed()) {
    Attempt unused;
    contacts_.record(assembled_, {solution_.velocity, solved_impulses},
                     judge(solution_.velocity, solved_impulses, project_on_cone).scale, unused);
    contacts_.laws().catch_up(assembled_);
  }
  warm_start(candidates);
  const Vector first_impulses = contacts_.impulses();
  const auto pose_afresh = [&](const std::function<void(const ContactProblem&)>& use) {
    Linearisations linearisations = state_.linearisations;
    WarpedInverse inverse(state_, balance_, workspace_, linearisations);
    pose_compliant(pose(inverse, guess, first_impulses, Vector(), 0), compliance(), use);
  };
  std::vector<FrozenRigid> rigids;
  for (const RigidStep& rigid : balance_.rigids()) {
    const RigidUnknowns& own = rigid.unknowns();
    Matrix twists = own.basis(rigid.start());
    twists.bottomRows<3>() = rotation_by(rigid.move(solution_.velocity).angular) * twists.bottomRows<3>();
    rigids.push_back({own.body->name, own.first, twists});
  }
  visit({scheme().end_time, scheme().span, scheme().impulse_span, std::move(rigids),
         compliance().extended(solution_.velocity, solved_impulses), solved_impulses, pose_afresh,
         [&] { return workspace_.stiffness(balance_.linearisation(solution_.velocity)); },
         [&] { return workspace_.carried_mass(balance_.linearisation(solution_.velocity)); }});
}

}  // namespace slipstick
