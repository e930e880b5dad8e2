#pragma once

#include "src/scene/scene_spec.h"

namespace slipstick {

/// What an axis calls a parameter, a dotted key, a measure or a column, with its unit.
class Labels {
 public:
  explicit Labels(const SceneSpec& scene);

  /// A name that it does not know stays as it is.
  std::string of(const std::string& name) const;
  std::string of_curve(const std::string& name) const;

 private:
  std::map<std::string, LabelSpec> given_;
};

}  // namespace slipstick
