#include "src/step/step_contacts.h"

#include <algorithm>
#include <cmath>

#include "contact/detection/similar_contacts.h"
#include "contact/guard/squeeze.h"
#include "contact/problem/contact.h"
#include "geometry/calculus/rotation.h"
#include "src/step/contact_sites.h"
#include "src/step/contact_weights.h"

namespace slipstick {
namespace {

/// An impact that is slower than a fall of this many steps is inelastic, so that a bouncing body comes to
/// rest.
constexpr double least_impact_steps = 2;

/// At a contact that pressed.
FrictionSlope law_slope(const ContactLaw& law, double weight, Vector3 impulse, const Vector3& velocity) {
  impulse.tail<2>() -= weight * velocity.tail<2>();
  return law.slope(impulse, weight);
}

}  // namespace

StepContacts::StepContacts(const Model& model, const State& state, const Workspace& workspace,
                           StepBalance& balance)
    : model_(model),
      state_(state),
      mesh_(*state.mesh),
      unknowns_(workspace.unknowns()),
      solver_(workspace.solver()),
      frictions_(model, state, workspace.is_taping),
      balance_(balance),
      scheme_(balance.scheme()),
      compression_(model, state, solver_, scheme_),
      laws_(model, state, scheme_),
      obstacle_motions_(motions_of(model.obstacles, scheme_)) {}

// Newton's impact law at the level of velocities (Moreau 1988).
double StepContacts::rebound_of(const Candidate& candidate, int pair, double approach, double room) const {
  if (pair == nobody || model_.contact.pairs[pair].restitution == 0 || approach + room >= 0) return 0;
  const ActiveContact* before = find_contact(state_.contacts, candidate.site.key, candidate.normal);
  const double fall = std::abs(candidate.normal.dot(model_.gravity(scheme_.end_time))) * scheme_.step;
  const double slowest = least_impact_steps * fall + candidate.slack / scheme_.step;
  const bool is_impact =
      !scheme_.is_static() && -approach > slowest && (before == nullptr || before->landing);
  if (!is_impact) return 0;
  const double rebound = -model_.contact.pairs[pair].restitution * approach;
  if (!coefficients_of(model_.time.integrator).uses_previous_step()) return rebound;
  // BDF2 bounces by a step of backward Euler, which moves at the end's speed. That rise must cost its energy.
  const double slowing =
      -candidate.normal.dot(candidate.site.sum(state_.velocity - state_.previous_velocity));
  return std::max(0.0, rebound - std::clamp(slowing, 0.0, fall));
}

Vector3 lagged_slip(const Candidate& candidate, const StepTimes& times) {
  const Lever& lever = *candidate.site.lever;
  const Vector3& move = coefficients_of(times.integrator).order == 1 ? lever.middle_move : lever.end_move;
  return (move - candidate.normal.dot(move) * candidate.normal) / times.move_span();
}

Contacts StepContacts::gather(std::span<Candidate> candidates, const Vector& velocity) {
  Points lead = scheme_.base_displacement - state_.displacement;
  if (const Points swelling = retraction_change(model_, mesh_, scheme_.start_time, scheme_.end_time);
      swelling.size() > 0)
    lead += swelling;
  const Points node_velocity = balance_.node_velocity(velocity);
  if (compression_.is_possible()) compression_.enlist(candidates, lead + scheme_.span * node_velocity);
  gathered_.clear();
  laws_.clear();
  std::vector<Contact> contacts;
  contacts.reserve(candidates.size());
  for (Candidate& candidate : candidates) {
    const auto [obstacle_velocity, obstacle_start] =
        candidate.site.obstacle() == nobody
            ? std::pair<Vector3, Vector3>(Vector3::Zero(), Vector3::Zero())
            : obstacle_motions_[candidate.site.obstacle()].velocities(candidate, state_);
    const Vector3 start_velocity = candidate.site.sum(state_.velocity) - obstacle_start;
    const FrictionChoice friction = frictions_.choose(candidate, start_velocity);
    // With this gap, the normal velocity times γh is exactly the distance to the plane at the end.
    const double gap =
        (compression_.is_behind(candidate.site) ? whole_thickness_gap(mesh_.surfaces, candidate, lead)
                                                : candidate.gap(lead)) +
        scheme_.span * candidate.normal.dot(obstacle_velocity);
    const double closing_share = candidate.grazes ? 1 : scheme_.closing_share(gap);
    Contact contact{&candidate.site, frame_from_normal(candidate.normal), closing_share * gap,
                    friction.in(model_.contact), obstacle_velocity};
    if (candidate.site.lever) {
      contact.obstacle_velocity -= lagged_slip(candidate, scheme_);
      const double rebound = rebound_of(candidate, friction.pair, candidate.normal.dot(start_velocity),
                                        contact.gap / scheme_.span);
      candidate.bounces = rebound > 0;
      if (candidate.bounces) contact.gap = std::min(contact.gap, -rebound * scheme_.span);
    }
    if (!can_respond(contact, balance_.coordinates())) continue;
    contacts.push_back(contact);
    gathered_.push_back({&candidate, contact.frame, start_velocity, friction, closing_share});
    if (laws_.is_needed()) laws_.add(candidate, contact.frame, friction, start_velocity);
  }
  Contacts assembled = assemble(contacts, balance_.coordinates(), mesh_.mass, node_velocity, scheme_.span);
  const bool is_burdened = scheme_.is_static() && !mesh_.cloths.empty();
  raise_weights(
      mesh_, responding(), scheme_.span,
      is_burdened ? burden_on_sheets(model_, mesh_, balance_.applied_force(velocity), scheme_.end_time) : 0,
      assembled.weight);
  if (laws_.is_needed()) laws_.attach(assembled);
  if (compression_.is_possible()) compression_.couple(responding(), assembled);
  return assembled;
}

std::vector<const Candidate*> StepContacts::responding() const {
  std::vector<const Candidate*> candidates(gathered_.size());
  std::ranges::transform(gathered_, candidates.begin(), &Gathered::candidate);
  return candidates;
}

ContactGeometry StepContacts::geometry() const {
  return {describe_sites(state_, responding()), scheme_.span, scheme_.impulse_span};
}

void StepContacts::warm_start(std::span<Candidate> candidates) const {
  for (Candidate& candidate : candidates) {
    const ActiveContact* before = find_contact(state_.contacts, candidate.site.key, candidate.normal);
    candidate.force = before != nullptr ? before->force : Vector3::Zero();
  }
  std::optional<SimilarCandidates> similar;
  for (const ActiveContact& before : state_.contacts) {
    if (find_contact(candidates, before.site.key, before.normal) != nullptr) continue;
    if (!similar) similar.emplace(candidates);
    if (const std::vector<std::size_t> heirs = similar->to(before.site, before.normal); !heirs.empty()) {
      Candidate& heir = candidates[heirs.front()];
      heir.force += std::copysign(1.0, heir.normal.dot(before.normal)) * before.force;
    }
  }
}

Vector StepContacts::impulses() const {
  Vector impulses(3 * std::ssize(gathered_));
  for (Index i = 0; i < std::ssize(gathered_); ++i)
    impulses.segment<3>(3 * i) =
        scheme_.impulse_span * gathered_[i].frame.transpose() * gathered_[i].candidate->force;
  return impulses;
}

/// `noise` is the impulse that the tolerance cannot tell from zero.
bool StepContacts::is_sliding(const Contacts& contacts, Index i, double weight, const Vector3& impulse,
                              const Vector3& velocity, double noise) const {
  const double friction = impulse.tail<2>().norm();
  const double slip_speed = velocity.tail<2>().norm();
  double limit = contacts.friction[i] * impulse[0];
  if (contacts.law(i) != nullptr)
    limit = law_slope(*contacts.law(i), weight, impulse, velocity).slides ? friction : INFINITY;
  // An iterative solve leaves some slip even inside the cone. A tight one must be clearly inside, or an error
  // in the friction would hide a creep.
  constexpr double loose_tolerance = 1e-6;
  constexpr double clear_share = 0.999;
  const double inside = (solver_.tolerance > loose_tolerance ? 1 : clear_share) * limit;
  if (solver_.method.solves_exact_cone && friction + weight * slip_speed < inside) return false;
  // Over a long step a slip has next to no momentum, but it has its length and its friction.
  const bool creeps =
      slip_speed * scheme_.span > gathered_[i].candidate->tolerance && friction >= 0.49 * limit;
  return creeps || contacts.mass[i] * slip_speed > 2 * noise;
}

void StepContacts::record(const Contacts& rigid, const ContactSolution& solution, const Vector& scale,
                          Attempt& attempt) {
  attempt.contact_impulse = Points::Zero(3, mesh_.node_count());
  attempt.contacts.clear();
  attempt.sinking = 0;
  attempt.compressed = compression_.strains(solution.impulses);
  attempt.squeeze = compression_.assess(attempt.compressed, unknowns_.coordinates);
  const Compliance& compliance = compression_.compliance();
  const Contacts yielded = compliance.empty() ? Contacts() : compliance.yielded(rigid, solution.impulses);
  const Contacts& contacts = compliance.empty() ? rigid : yielded;
  const Vector relative = contacts.relative_velocity(solution.velocity);
  const Vector weights = regime_weights(mesh_, responding(), solution.impulses, contacts.weight);
  const Vector& round_off = balance_.sample(solution.velocity).round_off;
  for (Index i = 0; i < contacts.size(); ++i) {
    Candidate& candidate = *gathered_[i].candidate;
    const ContactSite& site = candidate.site;
    const Vector3 local = solution.impulses.segment<3>(3 * i);
    const Vector3 impulse = gathered_[i].frame * local;
    site.for_each_node(
        [&](int node, double weight) { attempt.contact_impulse.col(node) += weight * impulse; });

    attempt.sinking = std::max(attempt.sinking, -relative[3 * i] * scheme_.span / sinking_room(mesh_, site));

    // Impulses and slips that the tolerance cannot tell from zero do not count. Only the exact law says
    // that an open contact carries nothing, not even friction.
    const int other = site.other_body != nobody ? site.other_body : site.body;
    const double resolution = std::min(solver_.tolerance, 1e-6) * std::min(scale[site.body], scale[other]);
    const bool pushes_anyway = !solver_.method.solves_exact_cone && local.norm() > resolution;
    candidate.pressed =
        pushes_anyway || (local[0] > 1e-3 * resolution && local[0] > contacts.mass[i] * relative[3 * i]);
    candidate.force = candidate.pressed ? Vector3(impulse / scheme_.impulse_span) : Vector3::Zero();
    if (!candidate.pressed) continue;

    const double slip_speed = relative.segment<2>(3 * i + 1).norm();
    const bool sliding = is_sliding(contacts, i, weights[i], local, relative.segment<3>(3 * i),
                                    resolution + std::max(round_off[site.body], round_off[other]));
    const ActiveContact* before = find_contact(state_.contacts, site.key, candidate.normal);
    const bool landing = before == nullptr;
    const double slip = slip_speed * scheme_.move_span();
    const double slid = sliding ? slip + (landing ? 0 : before->slid) : 0;
    const double approach = candidate.normal.dot(gathered_[i].start_velocity);
    const double speed = scheme_.is_static() ? slip / scheme_.step : slip_speed;
    ActiveContact contact{site, candidate.force, candidate.normal, speed, sliding, landing, slid};
    laws_.record(i, slip_speed, contact);
    attempt.contacts.push_back(
        {std::move(contact), candidate.start_gap, approach, relative[3 * i] - contacts.gap_rate[i],
         contacts.mass[i],
         site.obstacle() != nobody ? obstacle_motions_[site.obstacle()].anchor_move(candidate)
                                   : Vector3::Zero(),
         landing && std::max(std::abs(candidate.start_gap), -approach * scheme_.step) > candidate.slack,
         candidate.bounces});
  }
}

TapedPass StepContacts::tape(const Contacts& contacts, const ContactSolution& solution) const {
  TapedPass pass{balance_.node_velocity(solution.velocity)};
  const Vector relative = contacts.relative_velocity(solution.velocity);
  const Vector weights = regime_weights(mesh_, responding(), solution.impulses, contacts.weight);
  for (Index i = 0; i < contacts.size(); ++i) {
    const auto& [candidate, frame, start_velocity, friction, closing_share] = gathered_[i];
    if (!candidate->pressed) continue;
    const Vector3 impulse = solution.impulses.segment<3>(3 * i);
    const Vector3 velocity = relative.segment<3>(3 * i) - contacts.gap_rate[i] * Vector3::UnitX();
    // As in Π, the trial impulse tells the regime and the direction, however slow the slip.
    const Vector2 drag = weights[i] * velocity.tail<2>() - impulse.tail<2>();
    const double limit = contacts.friction[i] * impulse[0];
    const bool slides = limit == 0 || (drag.norm() > limit && drag.dot(velocity.tail<2>()) > 0);
    pass.contacts.push_back(
        {*candidate, friction, frame * impulse, frame * velocity, slides,
         frame.rightCols<2>() * (drag.isZero(0) ? Vector2::UnitX() : drag.stableNormalized()), closing_share,
         velocity.tail<2>().norm()});
    if (contacts.law(i) == nullptr) continue;
    const FrictionSlope slope = law_slope(*contacts.law(i), weights[i], impulse, velocity);
    TapedContact& taped = pass.contacts.back();
    taped.slides = slope.slides;
    taped.slip_direction = frame.rightCols<2>() * -slope.along;
    taped.speed = slope.speed;
    taped.law = laws_.setting(i);
  }
  return pass;
}

}  // namespace slipstick
