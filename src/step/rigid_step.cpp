#include "src/step/rigid_step.h"

#include <Eigen/Geometry>

#include "geometry/calculus/rotation.h"

namespace slipstick {

Twist driven_velocity(const RigidSpec& spec, const Stencil& stencil) {
  const RigidMotion& motion = spec.motion;
  if (!motion.moves()) return {};
  const Offset rate = rate_of(motion, stencil);
  Twist velocity{rate.translation + rate.rotation * (spec.centre() - motion.pivot)};
  for (std::size_t k = 1; k < 3; ++k)
    velocity.angular += stencil.weights[k] * motion.turn_between(stencil.times[0], stencil.times[k]);
  return velocity;
}

RigidStep::RigidStep(const RigidSpec& spec, const RigidUnknowns& unknowns, const StepTimes& times,
                     const TetVertices& start, const TetVertices& base, const TetVertices& velocity)
    : unknowns_(&unknowns),
      span_(times.span),
      is_static_(times.is_static()),
      acts_at_middle_(coefficients_of(times.integrator).impulse_lag > 0),
      start_displacement_(start),
      start_(unknowns.body->frame.pose(start)),
      basis_(unknowns.basis(start_)),
      lead_(start_.twist_of(base - start)),
      torque_impulse_(impulse_of(spec.torque, times)) {
  if (unknowns.is_anchored) prescribed_ = start_.twist_of(velocity);
  if (unknowns.is_anchored || unknowns.count == 6) return;
  prescribed_ = unknowns.held_part(driven_velocity(spec, times.prescribed));
  const RigidMotion& motion = spec.motion;
  const Twist whole{motion.at(times.end_time).of(spec.centre() - motion.pivot) - start_.shift,
                    motion.turn_between(times.start_time, times.end_time)};
  lead_ = unknowns.free_part(lead_) + unknowns.held_part(whole) + prescribed_ * -span_;
}

Twist RigidStep::twist_for(const Vector& values) const {
  const Eigen::Vector<double, 6> twist = basis_.lazyProduct(unknowns_->part(values));
  return {twist.head<3>(), twist.tail<3>()};
}

FrameJacobian RigidStep::jacobian() const {
  FrameJacobian frame{unknowns_->body->first_node, unknowns_->first, unknowns_->body->mass,
                      start_.field_of(prescribed_)};
  for (int k = 0; k < frame_size; ++k) frame.by_unknown[k] = velocity_at(basis_, start_.arms.col(k));
  return frame;
}

void RigidStep::spread(const Discretisation& mesh, const Vector& values, const Points& base,
                       Points& by_node) const {
  const RigidBody& body = *unknowns_->body;
  body.frame.part(by_node) = start_.field_of(velocity(values));
  if (unknowns_->followers.empty()) return;
  const RigidPose end = start_.moved_by(move(values));
  for (const int node : unknowns_->followers)
    by_node.col(node) = (body.displacement_of(end, mesh.rest.col(node)) - base.col(node)) / span_;
}

void RigidStep::sample(const Points& by_node, Vector& values) const {
  const Twist twist = unknowns_->free_part(start_.twist_of(unknowns_->body->frame.part(by_node)));
  unknowns_->part(values) = basis_.topRows<3>().transpose().lazyProduct(twist.linear) +
                            basis_.bottomRows<3>().transpose().lazyProduct(start_.inertia * twist.angular);
}

TetVertices RigidStep::turning(const Vector& values) const {
  const double mass = unknowns_->body->mass;
  const Vector3 momentum = mass * start_.inertia * velocity(values).angular;
  Vector3 moment = -torque_impulse_;
  if (!is_static_) moment += rotation_by(move(values).angular) * momentum - momentum;
  return start_.field_of({.angular = start_.mobility * moment / frame_size});
}

Matrix3 RigidStep::follower_turn(const Vector& values) const {
  const Vector3 turn = move(values).angular;
  return (acts_at_middle_ ? mean_rotation(turn) : rotation_by(turn)) * start_.rotation;
}

Twist RigidStep::wrench(const Discretisation& mesh, const Vector& values, const Points& by_node) const {
  const RigidBody& body = *unknowns_->body;
  Twist sum;
  const auto add = [&](const Vector3& arm, const Vector3& impulse) {
    sum = sum + Twist{impulse, arm.cross(impulse)};
  };
  for (int k = 0; k < frame_size; ++k) add(start_.arms.col(k), by_node.col(body.first_node + k));
  if (unknowns_->followers.empty()) return sum;
  const Matrix3 turn = follower_turn(values);
  for (const int node : unknowns_->followers)
    add(turn * (mesh.rest.col(node) - body.centre), by_node.col(node));
  return sum;
}

void RigidStep::reduce(const Discretisation& mesh, const Vector& values, const Points& by_node,
                       Vector& sums) const {
  const Twist sum = wrench(mesh, values, by_node);
  unknowns_->part(sums) = basis_.topRows<3>().transpose().lazyProduct(sum.linear) +
                          basis_.bottomRows<3>().transpose().lazyProduct(sum.angular);
}

void RigidStep::spread_weights(const Discretisation& mesh, const Vector& values, const Vector& weights,
                               Points& by_node) const {
  const RigidBody& body = *unknowns_->body;
  const Twist twist = twist_for(weights);
  body.frame.part(by_node) = start_.field_of(twist);
  if (unknowns_->followers.empty()) return;
  const Matrix3 turn = follower_turn(values);
  for (const int node : unknowns_->followers)
    by_node.col(node) = twist.linear + twist.angular.cross(turn * (mesh.rest.col(node) - body.centre));
}

RigidEnd RigidStep::end_of(const RigidFrame& frame, const TetVertices& start,
                           const TetVertices& start_velocity, const TetVertices& move,
                           const TetVertices& velocity) {
  const RigidPose before = frame.pose(start);
  RigidEnd end{.move = before.twist_of(move), .linear_move = move};
  const RigidPose after = before.moved_by(end.move);
  const Twist now = before.twist_of(velocity);
  const Twist earlier = before.twist_of(start_velocity);
  end.displacement = frame.displacement(after);
  end.velocity = after.field_of({now.linear, rotation_by(end.move.angular) * now.angular});
  end.earlier_displacement = end.displacement - after.field_of(end.move);
  end.earlier_velocity = after.field_of({earlier.linear, after.mobility * before.inertia * earlier.angular});
  return end;
}

void fit_rigid_motion(const Model& model, const State& state, Points& displacement, Points& velocity) {
  for (const RigidUnknowns& rigid : rigid_unknowns(model, state, {})) {
    const RigidBody& body = *rigid.body;
    const RigidPose pose = body.pose(displacement);
    const Twist twist = pose.twist_of(body.frame.part(velocity));
    body.frame.part(displacement) = body.frame.displacement(pose);
    body.frame.part(velocity) = pose.field_of(twist);
    for (const int node : rigid.followers) {
      const Vector3 placed = state.mesh->rest.col(node);
      displacement.col(node) = body.displacement_of(pose, placed);
      velocity.col(node) = twist.linear + twist.angular.cross(pose.rotation * (placed - body.centre));
    }
  }
}

}  // namespace slipstick
