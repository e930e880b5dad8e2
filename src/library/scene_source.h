#pragma once

#include <slipstick/scene.h>

#include "src/scene/scene_spec.h"

namespace slipstick {

struct Scene::Source {
  SceneText text;
  std::vector<std::string> overrides;

  SceneSpec parse() const { return text.parse(overrides); }
};

}  // namespace slipstick
