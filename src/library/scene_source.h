#pragma once

#include <slipstick/scene.h>

#include "src/scene/scene_spec.h"

namespace slipstick {

struct Scene::Source : SceneRecipe {};

}  // namespace slipstick
