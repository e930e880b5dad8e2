#pragma once

#include "contact/detection/swept_motion.h"

namespace slipstick {

/// Sets `grazes` for the candidates on the shapes of `swept`. Call it before they get their levers.
void mark_grazes(const SweptMotion& swept, std::span<Candidate> candidates);

}  // namespace slipstick
