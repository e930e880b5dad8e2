// Finding a scene's text, and comparing two scenes.

#include <fmt/core.h>
#include <slipstick/errors.h>

#include <algorithm>

#include "geometry/io/encoding.h"
#include "geometry/io/scanner.h"
#include "src/scene/examples.h"
#include "src/scene/resolve.h"
#include "src/scene/scene_spec.h"
#include "src/scene/toml.h"

namespace slipstick {
namespace {

using Leaves = std::map<std::string, std::string>;

/// `key` is null for what the schema does not declare.
void flatten(const Value& value, const Key* key, const std::string& path, Leaves& leaves) {
  const bool has_tables = value.kind == Value::Kind::list && key != nullptr && key->type == Key::Type::table;
  if (value.kind != Value::Kind::table && !has_tables) {
    const bool has_default = key != nullptr && !key->fallback.empty();
    if (!has_default || inline_toml(value) != inline_toml(default_value(*key, "")))
      leaves[path] = inline_toml(value);
    return;
  }
  Key inner = key != nullptr ? *key : Key();
  const bool has_entries = has_tables || inner.type == Key::Type::named_tables;
  inner.type = Key::Type::table;
  // An optional table counts even if it holds only defaults.
  if (inner.fallback.empty() && !path.empty()) leaves[path] = "";
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    const Value& item = value.items[i];
    const std::string name = has_tables ? std::to_string(i) : item.key;
    flatten(item, has_entries ? &inner : inner.child(name),
            path.empty() ? name : fmt::format("{}.{}", path, name), leaves);
  }
}

Leaves steering_settings(const std::string& resolved) {
  Leaves leaves = chosen_settings(resolved);
  std::erase_if(leaves, [](const auto& leaf) {
    const std::string path = leaf.first + ".";
    // A mesh file may move, since a checkpoint holds a digest of the meshes themselves.
    return (path.ends_with(".mesh.") && leaf.second.starts_with('"') && !path.starts_with("parameters.")) ||
           std::ranges::any_of(std::array{"format.", "time.duration.", "measures.", "curves.", "loss.",
                                          "outcome.", "output.checkpoint_steps."},
                               [&](const char* ignored) { return path.starts_with(ignored); });
  });
  return leaves;
}

}  // namespace

SceneSpec SceneText::parse(const std::vector<std::string>& overrides) const {
  return parse_scene(text, source, folder, overrides);
}

SceneSpec load_scene(const std::string& file_or_example, const std::vector<std::string>& overrides) {
  return find_scene(file_or_example).parse(overrides);
}

SceneRecipe SceneRecipe::with(const std::string& name, double value) const {
  SceneRecipe changed = *this;
  changed.overrides.push_back(fmt::format("{}={}", name, value));
  return changed;
}

SceneText find_scene(const std::string& file_or_example) {
  const std::filesystem::path path(file_or_example);
  std::error_code error;
  if (!is_regular_file(path, error)) {
    const auto example = std::ranges::find(examples(), file_or_example, &Example::name);
    if (example != examples().end()) return {std::string(example->text), file_or_example, {}};
  }
  if (!exists(path, error)) {
    throw InputError(
        file_or_example, "there is no such file or built-in scene",
        "Check the path, or name a built-in scene. " + suggest(file_or_example, example_names()));
  }
  return {to_utf8(read_file(path, max_text_file), file_or_example), file_or_example, path.parent_path()};
}

Leaves chosen_settings(const std::string& resolved) {
  Leaves leaves;
  const Key schema = scene_schema();
  flatten(parse_toml(resolved, "the stored scene", {}), &schema, "", leaves);
  return leaves;
}

std::optional<std::string> first_difference(const std::string& before, const std::string& after) {
  const auto old_leaves = steering_settings(before);
  const auto new_leaves = steering_settings(after);
  const auto [old_leaf, new_leaf] = std::ranges::mismatch(old_leaves, new_leaves);
  if (old_leaf == old_leaves.end())
    return new_leaf == new_leaves.end() ? std::nullopt : std::optional(new_leaf->first);
  return new_leaf == new_leaves.end() ? old_leaf->first : std::min(old_leaf->first, new_leaf->first);
}

}  // namespace slipstick
