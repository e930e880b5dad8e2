#pragma once

#include "contact/detection/candidate.h"
#include "src/step/integrator.h"

namespace slipstick {

/// An obstacle's motion over one step.
struct StepTwist {
  StepTwist(const RigidMotion& motion, const StepTimes& times);

  /// How far its surface passes under a place that lies at `arm` from where its pivot was placed, m.
  Vector3 move_at(const Vector3& arm) const { return translation + cross_matrix(turn) * (arm - middle); }

  Vector3 translation;
  Vector3 middle;  ///< The pivot's mean offset.
  Vector3 turn;
  Vector3 chord;  ///< The turn in Cayley's form, which gives a point's move from the middle of that move.
};

/// How an obstacle moves in one step.
class ObstacleMotion {
 public:
  ObstacleMotion(const Obstacle& obstacle, const StepTimes& times);

  /// Of its point under a candidate: over the step, and at its start.
  std::pair<Vector3, Vector3> velocities(const Candidate& candidate, const State& state) const;

  /// Of a mesh's point under a candidate, m. Zero on a shape.
  Vector3 anchor_move(const Candidate& candidate) const;

  /// Of a mesh's vertex, over the step.
  Vector3 vertex_velocity(int vertex) const {
    return step_velocity_.size() > 0 ? Vector3(step_velocity_.col(vertex)) : Vector3::Zero();
  }

  /// The derivative of a shape's velocity over the step by the place at which a contact starts, 1/s.
  Matrix3 spin() const { return step_rate_.rotation * obstacle_.orientation * start_.rotation.transpose(); }

 private:
  const Obstacle& obstacle_;
  const StepTimes& times_;
  StepTwist twist_;
  Pose end_;
  Pose start_;
  Offset step_rate_;
  Offset start_rate_;

  // By vertex of a mesh that moves.
  Points step_velocity_;
  Points start_velocity_;
  Points move_;
};

std::vector<ObstacleMotion> motions_of(std::span<const Obstacle> obstacles, const StepTimes& times);

}  // namespace slipstick
