#pragma once

#include "src/scene/expression.h"
#include "src/scene/schema.h"
#include "src/scene/value.h"

namespace slipstick {

/// Applies one `--set KEY=VALUE`. KEY is a parameter or a dotted path; VALUE is TOML, or else text.
void apply_override(const std::string& assignment, const Key& schema, Value& root);

/// Checks a scene against the schema and completes it: fills in defaults, evaluates constant expressions and
/// makes file names absolute. Returns the parameters. Throws InputError at the first fault.
Parameters resolve(const Key& schema, Value& root);

/// Turns the single value that stands for a shorthand table into that table.
void expand_shorthand(const Key& key, Value& value, const Parameters& parameters = {});

/// A key's default, as if it had been written at `origin`.
Value default_value(const Key& key, const std::string& origin);

}  // namespace slipstick
