#pragma once

#include "src/step/balance.h"

namespace slipstick {

/// The unknowns of a static step if each free body goes along with the obstacles and the pinned or driven
/// bodies that it rests on, directly or through others. It takes the rigid motion that best fits its
/// contacts.
Vector carried_velocity(const Model& model, const State& state, const StepBalance& balance);

}  // namespace slipstick
