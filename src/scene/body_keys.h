#pragma once

#include "src/scene/key.h"

// The keys of bodies and obstacles, and of their motions.
namespace slipstick::keys {

Key solids();
Key rigids();
Key cloths();
Key obstacles();
Key motion();
Key settle();

}  // namespace slipstick::keys
