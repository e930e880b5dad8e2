#pragma once

#include <functional>
#include <memory>
#include <string>

#include "geometry/io/sequence.h"
#include "geometry/shapes/shape.h"

namespace slipstick {

/// Where a prescribed motion has taken things at one time.
struct Offset {
  Matrix3 rotation;
  Vector3 translation;

  /// The displacement of the point that was placed at `arm` from the pivot.
  Vector3 of(const Vector3& arm) const { return translation + (rotation * arm - arm); }
};

/// A turn about the pivot, and then a translation, both zero at t = 0. An empty function stays zero.
struct RigidMotion {
  std::function<Vector3(double)> translation;  ///< m
  std::function<Vector3(double)> turn;         ///< The axis times the angle, rad.
  Vector3 pivot = Vector3::Zero();

  bool moves() const { return translation || turn; }
  Offset at(double time) const;

  /// The turn from one time to another. About a fixed axis, it may exceed a half turn.
  Vector3 turn_between(double start, double end) const;
};

/// A shape's frame in the world. The centre is kept in two parts, so that differences stay accurate far
/// from the origin.
struct Pose {
  Matrix3 rotation;
  Vector3 placed_centre;
  Vector3 shift;

  Vector3 to_local(const Vector3& rest, const Vector3& displacement) const {
    return rotation.transpose() * ((rest - placed_centre) + (displacement - shift));
  }

  /// A point of the shape, from the placed centre.
  Vector3 arm(const Vector3& local) const { return shift + rotation * local; }
};

/// Triangles in an obstacle's frame. They go linearly from each frame to the next, and stay in the last.
struct ObstacleMesh : MeshSequence {
  double frame_rate = 1;   ///< 1/s
  double delay = 0;        ///< s, in the first frame.
  bool is_closed = false;  ///< It is then wound outwards, and solid inside.

  Points vertices(double time) const;
};

/// A shape or a mesh that follows its motion whatever pushes on it.
struct Obstacle {
  std::string name;
  std::optional<Shape> shape;
  std::shared_ptr<const ObstacleMesh> mesh;  ///< If it has no shape.
  Matrix3 orientation = Matrix3::Identity();
  Vector3 centre = Vector3::Zero();
  RigidMotion motion;

  Pose pose(double time) const;
  bool moves() const { return motion.moves() || (mesh && mesh->frames.size() > 1); }

  /// The mesh's vertices, from the placed centre.
  Points arms(double time) const;
};

}  // namespace slipstick
