#pragma once

#include <slipstick/scene.h>

#include "src/adjoint/variables.h"

namespace slipstick {

struct Scene::Source {
  SceneText text;
  std::vector<std::string> overrides;

  SceneSpec parse() const { return text.parse(overrides); }
};

}  // namespace slipstick
