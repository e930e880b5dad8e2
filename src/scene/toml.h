#pragma once

#include <optional>

#include "src/scene/value.h"

namespace slipstick {

/// Throws InputError for bad syntax. `name` is what messages call the text.
Value parse_toml(std::string_view text, const std::string& name, const std::filesystem::path& folder);

/// One value as it would stand after `=`, or nothing if the text is not one. Its parts all get `origin`.
std::optional<Value> parse_toml_value(const std::string& text, const std::string& origin);

/// A value on one line. Numbers keep all their digits.
std::string inline_toml(const Value& value);

/// A table of tables as a file.
std::string write_toml(const Value& root);

}  // namespace slipstick
