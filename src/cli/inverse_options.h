#pragma once

#include "src/cli/command.h"
#include "src/studies/gradient.h"

// What `gradient` and `fit` share.
namespace slipstick::cli {

/// The shared options, and then a command's own.
std::vector<Option> inverse_options(std::vector<Option> own);

/// Throws InputError.
GradientRequest gradient_request(const Arguments& arguments);

}  // namespace slipstick::cli
