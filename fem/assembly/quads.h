#pragma once

#include <slipstick/types.h>

#include <functional>

namespace slipstick {

/// Three numbers and a zero for each node, in single precision.
using Quads = Eigen::Matrix4Xf;

/// The nodes that a thread takes at a time.
inline constexpr Index quads_per_range = 1024;

/// Adds to its second argument the change of something that the first one causes.
using QuickChange = std::function<void(const Quads&, Quads&)>;

}  // namespace slipstick
