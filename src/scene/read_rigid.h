#pragma once

#include "src/scene/signals.h"

namespace slipstick {

RigidSpec read_rigid(const Value& rigid, const SignalReader& signals, ReadingLog& log);

}  // namespace slipstick
