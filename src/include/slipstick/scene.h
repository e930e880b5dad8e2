#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

namespace slipstick {

/// What to simulate: the keys of a scene file, from a file, from text, or set one by one. It is checked as a
/// whole when a Simulation starts. Copies are independent.
class Scene {
 public:
  /// With defaults only, and no bodies yet.
  Scene();

  /// A TOML file, or a built-in scene by its name. Throws InputError.
  static Scene load(const std::filesystem::path& file_or_example);

  /// Relative file names in the text start from `folder`.
  static Scene from_toml(std::string text, const std::filesystem::path& folder = {});

  /// `key` is a parameter or a dotted path, as for `--set`. Text is a name, a file or an expression.
  Scene& set(const std::string& key, double value);
  Scene& set(const std::string& key, const std::vector<double>& values);
  Scene& set(const std::string& key, std::initializer_list<double> values);
  Scene& set(const std::string& key, const std::string& text);

  /// Any value, such as `false`, `["t", 0, 0]` or `{ static = 0.5, kinetic = 0.3 }`.
  Scene& set_toml(const std::string& key, const std::string& value);

  /// A scene file with every default filled in. Throws InputError.
  std::string to_toml() const;

 private:
  friend class BackgroundSimulation;
  friend class Simulation;
  struct Source;

  std::shared_ptr<const Source> source_;
};

}  // namespace slipstick
