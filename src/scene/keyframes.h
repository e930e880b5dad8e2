#pragma once

#include "contact/detection/obstacle.h"
#include "src/scene/value.h"

namespace slipstick {

/// The path through a `motion` table's keyframes, without its pivot. Throws InputError.
RigidMotion read_keyframes(const Value& motion);

}  // namespace slipstick
