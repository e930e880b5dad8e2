#include "src/library/scene_source.h"
#include "src/scene/toml.h"

namespace slipstick {

Scene::Scene() : source_(std::make_shared<Source>(Source{{{"", "scene", {}}}})) {}

Scene Scene::load(const std::filesystem::path& file_or_example) {
  Scene scene;
  scene.source_ = std::make_shared<Source>(Source{{find_scene(file_or_example.string())}});
  return scene;
}

Scene Scene::from_toml(std::string text, const std::filesystem::path& folder) {
  Scene scene;
  scene.source_ = std::make_shared<Source>(Source{{{std::move(text), "scene", folder}}});
  return scene;
}

Scene& Scene::set(const std::string& key, double value) {
  return set_toml(key, inline_toml({.kind = Value::Kind::number, .number = value}));
}

Scene& Scene::set(const std::string& key, const std::vector<double>& values) {
  Value list{.kind = Value::Kind::list};
  for (const double value : values) list.items.push_back({.kind = Value::Kind::number, .number = value});
  return set_toml(key, inline_toml(list));
}

Scene& Scene::set(const std::string& key, std::initializer_list<double> values) {
  return set(key, std::vector(values));
}

Scene& Scene::set(const std::string& key, const std::string& text) {
  return set_toml(key, inline_toml({.kind = Value::Kind::text, .text = text}));
}

Scene& Scene::set_toml(const std::string& key, const std::string& value) {
  auto changed = std::make_shared<Source>(*source_);
  changed->overrides.push_back(key + "=" + value);
  source_ = std::move(changed);
  return *this;
}

std::string Scene::to_toml() const { return source_->parse().resolved; }

}  // namespace slipstick
