#include "src/step/obstacle_motion.h"

namespace slipstick {
namespace {

Vector3 at_anchor(const Candidate& candidate, const Points& by_vertex) {
  return by_vertex(Eigen::indexing::all, candidate.anchor) * candidate.anchor_weights;
}

}  // namespace

StepTwist::StepTwist(const RigidMotion& motion, const StepTimes& times) {
  const Vector3 start = motion.at(times.start_time).translation;
  translation = motion.at(times.end_time).translation - start;
  middle = start + translation / 2;
  turn = motion.turn_between(times.start_time, times.end_time);
  chord = (turn.norm() < 3 ? 2 * std::tan(turn.norm() / 2) : turn.norm()) * turn.normalized();
}

ObstacleMotion::ObstacleMotion(const Obstacle& obstacle, const StepTimes& times)
    : obstacle_(obstacle),
      times_(times),
      twist_(obstacle.motion, times),
      end_(obstacle.pose(times.end_time)),
      start_(obstacle.pose(times.start_time)),
      step_rate_(rate_of(obstacle.motion, times.prescribed)) {
  const Stencil starting = starting_velocity(times.start_time, times.step);
  start_rate_ = rate_of(obstacle.motion, starting);
  if (!obstacle.mesh || !obstacle.moves()) return;
  const auto velocity = [&](const Stencil& stencil) -> Points {
    const Points first = obstacle.arms(stencil.times[0]);
    return stencil.weights[1] * (obstacle.arms(stencil.times[1]) - first) +
           stencil.weights[2] * (obstacle.arms(stencil.times[2]) - first);
  };
  step_velocity_ = velocity(times.prescribed);
  start_velocity_ = velocity(starting);
  move_ = obstacle.arms(times.end_time) - obstacle.arms(times.start_time);
}

std::pair<Vector3, Vector3> ObstacleMotion::velocities(const Candidate& candidate, const State& state) const {
  if (!obstacle_.moves()) return {Vector3::Zero(), Vector3::Zero()};
  if (obstacle_.mesh) return {at_anchor(candidate, step_velocity_), at_anchor(candidate, start_velocity_)};

  const auto velocity_at = [&](const Offset& rate, const Vector3& local) -> Vector3 {
    return rate.translation +
           rate.rotation * ((obstacle_.centre - obstacle_.motion.pivot) + obstacle_.orientation * local);
  };
  // A rigid body's velocity belongs to the middle of a first-order step, and else to its end.
  if (const Lever* lever = candidate.site.lever.get()) {
    return {coefficients_of(times_.integrator).order == 1
                ? Vector3(twist_.move_at(lever->middle - obstacle_.motion.pivot) / times_.move_span())
                : velocity_at(step_rate_, end_.to_local(lever->end, Vector3::Zero())),
            velocity_at(start_rate_, start_.to_local(lever->middle, Vector3::Zero()))};
  }

  // The shape's own point at the contact's starting place. A contact that sticks goes where that point goes.
  const Vector3 local =
      start_.to_local(candidate.site.sum(state.mesh->rest), candidate.site.sum(state.displacement));
  return {velocity_at(step_rate_, local), velocity_at(start_rate_, local)};
}

Vector3 ObstacleMotion::anchor_move(const Candidate& candidate) const {
  return move_.size() > 0 ? at_anchor(candidate, move_) : Vector3::Zero();
}

std::vector<ObstacleMotion> motions_of(std::span<const Obstacle> obstacles, const StepTimes& times) {
  std::vector<ObstacleMotion> motions;
  motions.reserve(obstacles.size());
  for (const Obstacle& obstacle : obstacles) motions.emplace_back(obstacle, times);
  return motions;
}

}  // namespace slipstick
