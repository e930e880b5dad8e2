#pragma once

#include <cstdint>

#include "src/realtime/layout.h"

namespace slipstick::particles {

/// `pull_springs` in SIMD, for up to 64 blocks. It also advances the particles that nothing constrains,
/// unless there are pairs. Returns a bit for each block in which it left some whose slack is used up.
std::uint64_t relax_blocks(const Memory& memory, const Parameters& parameters, int begin, int end);

}  // namespace slipstick::particles
