#include "src/scene/migration.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "src/scene/resolve.h"
#include "src/scene/stored_scene.h"
#include "src/scene/toml.h"

namespace slipstick {
namespace {

using Leaves = std::map<std::string, std::string>;

constexpr const char* method_key = "contact.method";
constexpr const char* fallback_key = "contact.newton.fallback";

const Value* find_fallback(const Value& root) { return root.find_path({"contact", "newton", "fallback"}); }

/// Format 1's default method was `newton` with `fallback = true`, which is now called `auto`.
void spell_method_as_in_format_1(Leaves& leaves) {
  const bool has_fallback = leaves.erase(fallback_key) > 0;
  const auto method = leaves.find(method_key);
  if (method == leaves.end()) return;
  if (!has_fallback) leaves[fallback_key] = "false";
  if (method->second == "\"newton\"") leaves.erase(method);
}

/// Calls `visit(path, value)` with the `keep_surface` of each solid from a file. The value is null in format
/// 1's scenes, which always kept the surface.
void for_each_keep_surface(const Value& root,
                           const std::function<void(const std::string&, const Value*)>& visit) {
  const Value* solids = root.find("solids");
  for (std::size_t s = 0; solids != nullptr && s < solids->items.size(); ++s) {
    const Value& solid = solids->items[s];
    if (solid.find("mesh") != nullptr)
      visit(fmt::format("solids.{}.keep_surface", solid.key), solid.find("keep_surface"));
  }
}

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
  // An optional table counts even if it holds only defaults. That of a method without settings says nothing.
  const bool is_idle = key != nullptr && key->children.empty() && path.starts_with("contact.");
  if (inner.fallback.empty() && !path.empty() && !is_idle) leaves[path] = "";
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
           std::ranges::any_of(std::array{"format.", "time.duration.", "measures.", "curves.", "labels.",
                                          "loss.", "outcome.", "output.checkpoint_steps."},
                               [&](const char* ignored) { return path.starts_with(ignored); });
  });
  return leaves;
}

}  // namespace

Leaves chosen_settings(const std::string& resolved) {
  Leaves leaves;
  const Key schema = scene_schema();
  const Value root = parse_toml(resolved, "the stored scene", {});
  flatten(root, &schema, "", leaves);
  for_each_keep_surface(root, [&](const std::string& path, const Value* keeps) {
    leaves.erase(path);
    if (keeps != nullptr && !keeps->flag) leaves[path] = "false";
  });
  spell_method_as_in_format_1(leaves);
  return leaves;
}

std::optional<std::string> first_difference(const std::string& before, const std::string& after) {
  const auto old_leaves = steering_settings(before);
  const auto new_leaves = steering_settings(after);
  const auto [old_leaf, new_leaf] = std::ranges::mismatch(old_leaves, new_leaves);
  const bool has_old = old_leaf != old_leaves.end();
  const bool has_new = new_leaf != new_leaves.end();
  if (!has_old && !has_new) return std::nullopt;
  const std::string& key =
      has_old && (!has_new || old_leaf->first < new_leaf->first) ? old_leaf->first : new_leaf->first;
  return key == fallback_key ? fmt::format("{} or {}", method_key, key) : key;
}

Leaves settings_with_files_of(const std::string& resolved, const std::string& stored) {
  Leaves leaves = chosen_settings(resolved);
  Value old = parse_toml(stored, "the stored scene", {});
  for_each_file(old, [&](const Value& file) {
    if (leaves.contains(file.path)) leaves[file.path] = inline_toml(file);
  });
  return leaves;
}

SceneRecipe with_stored_defaults(SceneRecipe scene, const std::string& stored) {
  const Value old = parse_toml(stored, "the stored scene", {});
  Value given = parse_toml(scene.text.text, scene.text.source, scene.text.folder);
  const Key schema = scene_schema();
  for (const std::string& assignment : scene.overrides) apply_override(assignment, schema, given);
  if (const Value* fallback = find_fallback(old);
      fallback != nullptr && fallback->flag && find_fallback(given) == nullptr)
    scene.overrides.push_back(fmt::format("{}=true", fallback_key));
  std::set<std::string> kept;
  for_each_keep_surface(old, [&](const std::string& path, const Value* keeps) {
    if (keeps == nullptr || keeps->flag) kept.insert(path);
  });
  for_each_keep_surface(given, [&](const std::string& path, const Value* keeps) {
    if (keeps == nullptr && kept.contains(path)) scene.overrides.push_back(path + "=true");
  });
  return scene;
}

}  // namespace slipstick
