#pragma once

#include "src/scene/scene_spec.h"
#include "src/scene/value.h"

namespace slipstick {

/// Each kind of material has its own keys, and any other would be ignored. Throws InputError.
void require_material_keys(const Value& material, const std::string& kind,
                           const std::vector<std::string>& needed, std::vector<std::string> allowed);

SolidSpec::Material read_solid_material(const Value& material);

}  // namespace slipstick
