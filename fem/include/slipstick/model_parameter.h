#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace slipstick {

/// Declares a scene key of a material model or of a friction law.
struct ModelParameter {
  std::string name;
  std::string unit;
  std::string help;
  std::optional<double> default_value;  ///< Without one the scene must give it, unless it `is_optional`.
  bool is_optional = false;
  bool is_list = false;
  double above = -std::numeric_limits<double>::infinity();  ///< Its values lie strictly between these.
  double below = std::numeric_limits<double>::infinity();
};

/// By parameter. One that is no list has a single value, and an optional one may be missing.
using ModelConstants = std::map<std::string, std::vector<double>>;

}  // namespace slipstick
