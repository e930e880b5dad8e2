#pragma once

#include <slipstick/scene.h>

#include "src/adjoint/variables.h"

namespace slipstick {

struct Scene::Source : SceneRecipe {};

}  // namespace slipstick
