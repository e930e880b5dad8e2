#pragma once

#include "src/scene/signals.h"

// From resolved values to bodies and obstacles.
namespace slipstick {

/// The `scale` of a body or an obstacle, by axis.
Vector3 scales_of(const Value& owner);

/// Of an obstacle or a rigid body, scaled.
Shape read_shape(const Value& owner);

BodySpec read_body(const Value& body);
SolidSpec read_solid(const Value& solid, const SignalReader& signals);
ClothSpec read_cloth(const Value& cloth, const SignalReader& signals);
Obstacle read_obstacle(const Value& obstacle, const SignalReader& signals, ReadingLog& log);

}  // namespace slipstick
