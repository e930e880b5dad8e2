#pragma once

#include "src/scene/scene_spec.h"
#include "src/scene/signals.h"

// The table `contact`, with its solver and its pairs.
namespace slipstick {

ContactSpec read_contact(const Value& root, const Parameters& parameters);

}  // namespace slipstick
