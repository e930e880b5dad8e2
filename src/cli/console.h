#pragma once

#include <slipstick/types.h>

#include "src/cli/command.h"
#include "src/results/json.h"

// Results go to standard output, and everything else to standard error.
namespace slipstick::cli {

/// Throws WriteError if the text cannot be delivered.
void print(const std::string& text);

/// Prints `json` under --json, nothing under --quiet, and else `text`.
void print_result(const Arguments& arguments, const Json& json, const std::string& text);

Json json_of(const Vector3& point);

void print_warning(const std::string& sentence);
void print_error(const std::string& message);

}  // namespace slipstick::cli
