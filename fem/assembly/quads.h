#pragma once

#include <slipstick/types.h>

#include <functional>

namespace slipstick {

/// Three numbers and a zero for each node, in single precision.
using Quads = Eigen::Matrix4Xf;

inline Eigen::Vector4f quad_of(const Vector3& v) {
  return {static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2]), 0};
}

/// The free axes of pins and rigid bodies follow the nodes, each in the first place of a quad of its own.
inline int quad_of_axis(int unknown, int nodes) { return unknown - 2 * nodes; }

/// The nodes that a thread takes at a time.
inline constexpr Index quads_per_range = 1024;

/// A cheap local model of a function. Given a change of the input, it adds the change of the output to its
/// second argument.
using QuickChange = std::function<void(const Quads&, Quads&)>;

}  // namespace slipstick
