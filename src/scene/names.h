#pragma once

#include <span>

#include "src/scene/value.h"

// The named tables of a resolved scene, and the references between them. `root` is the whole scene.
namespace slipstick {

/// Empty if the section is missing.
std::span<const Value> entries(const Value& root, std::string_view section);

std::vector<std::string> names_of(const Value& root, std::string_view section);

/// −1 if it is not among them.
int position_of(const std::string& name, const std::vector<std::string>& names);

/// In the order of the bodies' numbers.
std::vector<std::string> body_names(const Value& root);

bool is_rigid(const std::string& name, const Value& root);

/// The number of the body that a table names with `body`. Throws InputError if there is none.
int body_of(const Value& owner, const Value& root);

/// For a table that selects vertices.
int deformable_body_of(const Value& owner, const Value& root, const std::string& remedy);

void require_unique_names(const Value& root);

}  // namespace slipstick
