#pragma once

#include "src/realtime/layout.h"

namespace slipstick::particles {

/// `pull_springs` in SIMD, for whole blocks. It also advances the particles that nothing constrains, unless
/// there are pairs. True if it left some whose slack is used up.
bool relax_blocks(const Memory& memory, const Parameters& parameters, int begin, int end);

}  // namespace slipstick::particles
