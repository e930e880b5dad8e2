// Finding a scene's text.

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>

#include "geometry/io/encoding.h"
#include "geometry/io/scanner.h"
#include "src/scene/examples.h"
#include "src/scene/scene_spec.h"

namespace slipstick {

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

}  // namespace slipstick
