#include "src/dynamics/step_contacts.h"

#include <algorithm>
#include <cmath>

#include "contact/problem/contact.h"
#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

Vector3 at_anchor(const Touch& touch, const Points& by_vertex) {
  return by_vertex(Eigen::all, touch.anchor) * touch.anchor_weights;
}

}  // namespace

StepContacts::StepContacts(const Model& model, const State& state, const Unknowns& unknowns,
                           StepBalance& balance)
    : model_(model),
      state_(state),
      mesh_(*state.mesh),
      unknowns_(unknowns),
      balance_(balance),
      scheme_(balance.scheme()) {
  for (const Obstacle& obstacle : model.obstacles) courses_.push_back(course_of(obstacle));
}

StepContacts::Course StepContacts::course_of(const Obstacle& obstacle) const {
  const Stencil starting = starting_velocity(scheme_.start_time, scheme_.step);
  Course course{obstacle.pose(scheme_.start_time), rate_of(obstacle.motion, scheme_.prescribed),
                rate_of(obstacle.motion, starting)};
  if (!obstacle.mesh || !obstacle.moves()) return course;
  const auto velocity = [&](const Stencil& stencil) -> Points {
    const Points first = obstacle.arms(stencil.times[0]);
    return stencil.weights[1] * (obstacle.arms(stencil.times[1]) - first) +
           stencil.weights[2] * (obstacle.arms(stencil.times[2]) - first);
  };
  course.step_velocity = velocity(scheme_.prescribed);
  course.start_velocity = velocity(starting);
  course.move = obstacle.arms(scheme_.end_time) - obstacle.arms(scheme_.start_time);
  return course;
}

std::pair<Vector3, Vector3> StepContacts::obstacle_velocities(const Touch& touch) const {
  const int number = touch.site.obstacle();
  if (number == nobody || !model_.obstacles[number].moves()) return {Vector3::Zero(), Vector3::Zero()};
  const Obstacle& obstacle = model_.obstacles[number];
  const Course& course = courses_[number];
  if (obstacle.mesh) return {at_anchor(touch, course.step_velocity), at_anchor(touch, course.start_velocity)};

  // The shape's own point at the contact's starting place. A contact that sticks goes where that point goes.
  const Vector3 local =
      course.start.to_local(touch.site.sum(mesh_.rest), touch.site.sum(state_.displacement));
  const Vector3 arm = (obstacle.centre - obstacle.motion.pivot) + obstacle.orientation * local;
  return {course.step_rate.translation + course.step_rate.rotation * arm,
          course.start_rate.translation + course.start_rate.rotation * arm};
}

double StepContacts::friction_at(const Touch& touch, const Vector3& start_velocity) const {
  Friction friction = model_.contact.friction;
  for (const PairSpec& pair : model_.contact.pairs) {
    if (pair.covers(touch.site)) friction = pair.friction;
  }
  if (friction.at_rest == friction.slipping) return friction.at_rest;
  const ActiveContact* before = find_contact(state_.contacts, touch.site.key, touch.normal);
  const double slip_speed = before != nullptr
                                ? before->slip_speed
                                : (start_velocity - touch.normal * touch.normal.dot(start_velocity)).norm();
  return slip_speed < model_.contact.stick_speed ? friction.at_rest : friction.slipping;
}

Contacts StepContacts::gather(std::span<Touch> touches, const Vector& velocity) {
  const Points lead = scheme_.base_displacement - state_.displacement;
  gathered_.clear();
  std::vector<Contact> contacts;
  contacts.reserve(touches.size());
  for (Touch& touch : touches) {
    const auto [obstacle_velocity, obstacle_start] = obstacle_velocities(touch);
    const Vector3 start_velocity = touch.site.sum(state_.velocity) - obstacle_start;
    // With this gap, the normal velocity times γh is exactly the distance to the plane at the end.
    const Contact contact{touch.site.nodes,
                          touch.site.weights,
                          frame_from_normal(touch.normal),
                          touch.gap(lead) + scheme_.span * touch.normal.dot(obstacle_velocity),
                          friction_at(touch, start_velocity),
                          obstacle_velocity};
    if (!can_respond(contact, unknowns_.coordinates)) continue;
    contacts.push_back(contact);
    gathered_.push_back({&touch, contact.frame, start_velocity});
  }
  Contacts assembled =
      assemble(contacts, unknowns_.coordinates, mesh_.mass, balance_.node_velocity(velocity), scheme_.span);
  // In a static step a penetration has no momentum, and the residual would not see it. So once a node's
  // stiffness outweighs its mass a millionfold, ρ rises towards a hundredth of that stiffness.
  for (Index i = 0; i < assembled.size(); ++i) {
    double ratio = INFINITY;
    gathered_[i].touch->site.for_each_node([&](int node, double /*weight*/) {
      ratio = std::min(ratio, scheme_.span * scheme_.span * mesh_.stiffness[node] / mesh_.mass[node]);
    });
    assembled.weight[i] *= std::max(1.0, std::min(1e-12 * ratio * ratio, 1e-2 * ratio));
  }
  return assembled;
}

void StepContacts::warm_up(std::span<Touch> touches) const {
  for (Touch& touch : touches) {
    const ActiveContact* before = find_contact(state_.contacts, touch.site.key, touch.normal);
    touch.force = before != nullptr ? before->force : Vector3::Zero();
  }
}

Vector StepContacts::impulses() const {
  Vector impulses(3 * std::ssize(gathered_));
  for (Index i = 0; i < std::ssize(gathered_); ++i)
    impulses.segment<3>(3 * i) =
        scheme_.impulse_span * gathered_[i].frame.transpose() * gathered_[i].touch->force;
  return impulses;
}

/// `noise` is the impulse that the tolerance cannot tell from zero.
bool StepContacts::is_sliding(const Contacts& contacts, Index i, const Vector3& impulse, double slip_speed,
                              double noise) const {
  const double friction = impulse.tail<2>().norm();
  const double limit = contacts.friction[i] * impulse[0];
  // A loose solve leaves some slip even inside the cone.
  const bool is_loose = model_.contact.method.solves_exact_cone && model_.contact.tolerance > 1e-6;
  if (is_loose && friction + contacts.weight[i] * slip_speed < limit) return false;
  // Over a long step a slip has next to no momentum, but it has its length and its friction.
  const bool creeps = slip_speed * scheme_.span > gathered_[i].touch->tolerance && friction >= 0.49 * limit;
  return creeps || contacts.mass[i] * slip_speed > 2 * noise;
}

void StepContacts::record(const Contacts& contacts, const ContactSolution& solution, const Vector& scale,
                          Attempt& attempt) {
  attempt.contact_impulse = Points::Zero(3, mesh_.node_count());
  attempt.contacts.clear();
  attempt.has_impact = false;
  const Vector relative = contacts.relative_velocity(solution.velocity);
  const Vector& round_off = balance_.sample(solution.velocity).round_off;
  for (Index i = 0; i < contacts.size(); ++i) {
    Touch& touch = *gathered_[i].touch;
    const ContactSite& site = touch.site;
    const Vector3 local = solution.impulses.segment<3>(3 * i);
    const Vector3 impulse = gathered_[i].frame * local;
    site.for_each_node(
        [&](int node, double weight) { attempt.contact_impulse.col(node) += weight * impulse; });

    // Impulses and slips that the tolerance cannot tell from zero do not count.
    const int other = site.other_body != nobody ? site.other_body : site.body;
    const double resolution =
        std::min(model_.contact.tolerance, 1e-6) * std::min(scale[site.body], scale[other]);
    touch.pressed = local[0] > 1e-3 * resolution && local[0] > contacts.mass[i] * relative[3 * i];
    touch.force = touch.pressed ? Vector3(impulse / scheme_.impulse_span) : Vector3::Zero();
    if (!touch.pressed) continue;

    const double slip_speed = relative.segment<2>(3 * i + 1).norm();
    const bool sliding = is_sliding(contacts, i, local, slip_speed,
                                    resolution + std::max(round_off[site.body], round_off[other]));
    const bool landing = find_contact(state_.contacts, site.key, touch.normal) == nullptr;
    const double approach = touch.normal.dot(gathered_[i].start_velocity);
    const bool is_carried = site.obstacle() != nobody && courses_[site.obstacle()].move.size() > 0;
    attempt.contacts.push_back(
        {{site, touch.force, touch.normal, slip_speed, sliding, landing},
         touch.start_gap,
         approach,
         relative[3 * i] - contacts.gap_rate[i],
         contacts.mass[i],
         is_carried ? at_anchor(touch, courses_[site.obstacle()].move) : Vector3::Zero()});
    if (landing && std::max(std::abs(touch.start_gap), -approach * scheme_.step) > touch.slack)
      attempt.has_impact = true;
  }
}

}  // namespace slipstick
