#pragma once

#include "src/results/folder.h"
#include "src/scene/scene_spec.h"

namespace slipstick {

/// A method with settings of its own in a comparison.
struct Contender {
  std::string name;  ///< The method's, or METHOD.TAG where it takes part more than once.
  std::vector<std::string> overrides;

  std::string method() const { return name.substr(0, name.find('.')); }
};

/// One scene, and the methods that meet on it.
struct Contest {
  SceneText scene;
  std::vector<std::string> overrides;
  std::vector<Contender> contenders;

  /// The scene as given, with the contender's method and settings. Every method may halve its steps, unless
  /// the scene says otherwise.
  SceneSpec scene_for(const Contender& contender) const;

  /// Leaves out the contenders that cannot take the scene, and says why.
  void drop_refusals(const ResultFolder::Warn& warn);

  /// The scene with `more` overrides, solved by `auto` as tightly as it can.
  SceneSpec reference_scene(const std::vector<std::string>& more) const;
};

/// The entries of a list with commas, without the spaces around them.
std::vector<std::string> split_names(const std::string& list);

/// From a list such as "newton,lcp,lcp.fine", or all methods if it is empty. Each of `settings` is
/// "NAME:KEY=VALUE", for the contender of that name or all of that method. Throws InputError.
std::vector<Contender> parse_contenders(const std::string& list, const std::vector<std::string>& settings);

/// The names that a comparison writes in its folder.
bool is_comparison_file(const std::string& name);

/// Deletes what an earlier comparison wrote, its runs included.
void clear_comparison(ResultFolder& folder);

}  // namespace slipstick
