#pragma once

namespace slipstick::particles {

#define GLOBAL
#include "src/realtime/layout.cl"

}  // namespace slipstick::particles
