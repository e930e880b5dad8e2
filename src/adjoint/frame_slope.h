#pragma once

#include <cmath>

#include "fem/rigid/frame.h"

// What is particular to a rigid body depends on few numbers, so the backward pass takes its derivatives by
// central differences.
namespace slipstick {

/// A difference turns a frame by this (rad), or shifts it by this part of its size, which balances its two
/// errors.
inline constexpr double frame_nudge = 2e-6;

inline double size_of_frame(const RigidPose& pose) { return std::sqrt(pose.inertia.trace()); }

/// The slope at zero of a function that may be NaN on one side. It is zero if that is so on both.
template <class Function>
double central_slope(const Function& at, double nudge) {
  const double above = at(nudge);
  const double below = at(-nudge);
  if (!std::isnan(above - below)) return (above - below) / (2 * nudge);
  const double slope = (std::isnan(above) ? at(0) - below : above - at(0)) / nudge;
  return std::isnan(slope) ? 0 : slope;
}

/// The derivative of `at(change)` by the nodes of a frame, among their rigid changes. `unit` is 1 for
/// displacements, and one over a time for velocities.
template <class Function>
TetVertices frame_slope(const RigidPose& pose, const Function& at, double unit = 1) {
  Twist slope;
  for (int axis = 0; axis < 3; ++axis) {
    const auto along = [&](const Twist& twist) {
      return [&, field = pose.field_of(twist)](double amount) { return at(TetVertices(amount * field)); };
    };
    slope.linear[axis] =
        central_slope(along({.linear = Vector3::Unit(axis)}), unit * frame_nudge * size_of_frame(pose));
    slope.angular[axis] = central_slope(along({.angular = Vector3::Unit(axis)}), unit * frame_nudge);
  }
  return pose.field_of({slope.linear, pose.mobility * slope.angular}) / frame_size;
}

}  // namespace slipstick
