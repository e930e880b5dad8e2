#pragma once

#include <slipstick/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace slipstick {

const std::vector<std::string>& optimiser_names();
inline bool needs_gradients(const std::string& optimiser) { return optimiser == "lbfgs"; }

struct Sample {
  double value;  ///< Not finite where the function is undefined.
  Vector gradient;
};

/// Returning nothing ends the search.
using Objective = std::function<std::optional<Sample>(const Vector& point)>;

/// Searches from the origin through NLopt, between the two rows of `ends`. The function is not negative, and
/// a step of 1 is large. True if it ended at a minimum as far as it can tell.
bool minimise(const std::string& optimiser, const Objective& objective, const Eigen::Matrix2Xd& ends);

}  // namespace slipstick
