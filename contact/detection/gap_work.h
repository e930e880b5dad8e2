#pragma once

#include <span>

#include "contact/detection/rigid_sweep.h"

namespace slipstick {

/// How far a solution misses complementarity on the true surfaces: the sum over its contacts of the normal
/// force times the gap that is open there, beyond the skins and beyond the gap that the solve knew of.
///
/// A contact's plane goes on where its features end. If they slide past each other within the step, the plane
/// still pushes, and several such planes can hold a body that nothing else would.
///
/// `known` are the candidates that were solved with, and `fresh` are those that a search finds along `swept`,
/// which ends at the solution. Both are sorted by key. The result is in J, by the sites' `body`.
Vector measure_gap_work(const SweptMotion& swept, std::span<const RigidSweep> rigids,
                        std::span<const Candidate> known, std::span<const Candidate> fresh);

}  // namespace slipstick
