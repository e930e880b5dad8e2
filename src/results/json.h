#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace slipstick {

/// Keys keep the order in which they were added.
using Json = nlohmann::ordered_json;

/// Indented, with a final newline. NaN becomes null, and bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& json);

}  // namespace slipstick
