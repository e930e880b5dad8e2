#pragma once

#include "contact/detection/swept_motion.h"

namespace slipstick {

/// Adds the mortar contacts between solids, linearised at the end of the motion.
void find_mortar_contacts(const SweptMotion& swept, Detection& found);

/// Those whose gap is negative at a displacement, at t = 0.
std::vector<Candidate> find_mortar_overlaps(const CollisionMesh& surfaces,
                                            std::span<const Obstacle> obstacles, const Points& displacement);

}  // namespace slipstick
