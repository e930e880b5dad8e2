#pragma once

#include "src/scene/signals.h"

namespace slipstick {

/// Sets a shell's yield and strength, and tells its cloth of them.
void read_inelasticity(const Value& material, const SignalReader& signals, SheetMaterial& shell,
                       ClothSpec& cloth);

/// Sets the panels, the strain limits and the remeshing of a cloth that has its materials.
void read_adaptivity(const Value& cloth, const SignalReader& signals, ClothSpec& spec);

}  // namespace slipstick
