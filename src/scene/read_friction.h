#pragma once

#include "src/scene/declare.h"
#include "src/scene/expression.h"
#include "src/scene/scene_spec.h"

namespace slipstick {

/// The declaration of `friction`.
keys::Declare friction_key(const char* help);

/// Throws InputError, also for a law that the method cannot solve.
Friction read_friction(const Value& table, const Parameters& parameters, const ContactMethodEntry& method);

}  // namespace slipstick
