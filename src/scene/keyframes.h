#pragma once

#include "contact/detection/obstacle.h"
#include "src/scene/value.h"

namespace slipstick {

/// The path through a `motion` table's keyframes, without its pivot. Throws InputError.
RigidMotion read_keyframes(const Value& motion);

/// The list of keyframes in the CSV file that `file` names. Its columns are `time`, and any of the offsets
/// `x`, `y`, `z` and the rotation vector `rx`, `ry`, `rz`.
Value keyframes_from_csv(const Value& file);

}  // namespace slipstick
