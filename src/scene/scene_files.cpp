// Finding a scene's text, and comparing two scenes.

#include <slipstick/errors.h>

#include <algorithm>

#include "geometry/io/scanner.h"
#include "src/scene/examples.h"
#include "src/scene/scene.h"
#include "src/scene/toml.h"

namespace slipstick {
namespace {

void flatten(const Value& value, const std::string& path, std::map<std::string, std::string>& leaves) {
  for (const char* ignored :
       {"format", "time.duration", "measures", "curves", "outcome", "output.checkpoint_steps"}) {
    if (path == ignored) return;
  }
  // A mesh file may move, since a checkpoint holds a digest of the meshes themselves.
  if (value.key == "mesh" && !path.starts_with("parameters.") && value.kind == Value::Kind::text) return;
  if (value.kind != Value::Kind::table) {
    leaves[path] = inline_toml(value);
    return;
  }
  for (const Value& item : value.items)
    flatten(item, path.empty() ? item.key : path + "." + item.key, leaves);
}

std::map<std::string, std::string> leaves_of(const std::string& text) {
  std::map<std::string, std::string> leaves;
  flatten(parse_toml(text, "the stored scene", {}), "", leaves);
  return leaves;
}

}  // namespace

Scene SceneText::parse(const std::vector<std::string>& overrides) const {
  return parse_scene(text, source, folder, overrides);
}

Scene load_scene(const std::string& file_or_example, const std::vector<std::string>& overrides) {
  return find_scene(file_or_example).parse(overrides);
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
  return {read_file(path), file_or_example, path.parent_path()};
}

std::optional<std::string> first_difference(const std::string& before, const std::string& after) {
  const auto old_leaves = leaves_of(before);
  const auto new_leaves = leaves_of(after);
  const auto [old_leaf, new_leaf] = std::ranges::mismatch(old_leaves, new_leaves);
  if (old_leaf == old_leaves.end())
    return new_leaf == new_leaves.end() ? std::nullopt : std::optional(new_leaf->first);
  return new_leaf == new_leaves.end() ? old_leaf->first : std::min(old_leaf->first, new_leaf->first);
}

}  // namespace slipstick
