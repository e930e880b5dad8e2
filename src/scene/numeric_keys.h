#pragma once

#include <set>

#include "src/scene/scene_spec.h"
#include "src/scene/schema.h"

namespace slipstick {

/// A key that holds a number or a formula.
struct NumericKey {
  double value;                      ///< NaN if it depends on time or place.
  std::set<std::string> parameters;  ///< Those that feed it, through others too.
  std::string formula;               ///< Empty for a plain number.
  Range range;
  bool is_condition = false;
  Vector3 samples = Vector3::Zero();  ///< At three times in the run; zero for a condition.
};

/// By dotted path, with list positions counted from 0. The parameters are among them, as `parameters.NAME`.
std::map<std::string, NumericKey> numeric_keys(const SceneSpec& scene);

}  // namespace slipstick
