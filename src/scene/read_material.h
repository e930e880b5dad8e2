#pragma once

#include "src/scene/scene_spec.h"
#include "src/scene/value.h"

namespace slipstick {

SolidSpec::Material read_solid_material(const Value& material);

}  // namespace slipstick
