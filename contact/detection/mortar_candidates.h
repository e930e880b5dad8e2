#pragma once

#include "contact/detection/swept_motion.h"

namespace slipstick {

/// Adds the mortar contacts between solids, linearised at the end of the motion.
void find_mortar_contacts(const SweptMotion& swept, Detection& found);

}  // namespace slipstick
