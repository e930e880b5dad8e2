#pragma once

#include <slipstick/model_parameter.h>

#include "src/scene/key.h"

// The scene keys that material models and friction laws declare for themselves.
namespace slipstick {

/// Models may share a key. Each checks its own range when it is read.
void declare_parameter(const std::string& model, const ModelParameter& parameter, std::vector<Key>& keys);

/// Each kind of material or friction has its own keys, and any other would be ignored. Throws InputError.
void require_keys(const Value& table, const std::string& kind, const std::vector<std::string>& needed,
                  std::vector<std::string> allowed);

/// The table may hold the `others` beside the parameters. Throws InputError.
ModelConstants read_constants(const Value& table, const std::string& kind,
                              const std::vector<ModelParameter>& parameters, std::vector<std::string> others);

}  // namespace slipstick
