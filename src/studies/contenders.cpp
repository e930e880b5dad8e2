#include "src/studies/contenders.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <sstream>

#include "src/results/plot_format.h"
#include "src/run/run.h"
#include "src/scene/migration.h"
#include "src/scene/value.h"

namespace slipstick {
namespace {

void require_valid(const Contender& contender, const std::vector<std::string>& methods) {
  if (std::ranges::count(methods, contender.method()) == 0) {
    throw InputError("--methods", fmt::format("'{}' is no contact method", contender.method()),
                     suggest(contender.method(), methods));
  }
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
  };
  if (!std::ranges::all_of(contender.name, is_plain)) {
    throw InputError("--methods", fmt::format("'{}' is not a usable name", contender.name),
                     "After METHOD and a dot, use letters, digits, _ and -.");
  }
}

}  // namespace

std::vector<std::string> split_names(const std::string& list) {
  std::vector<std::string> names;
  std::istringstream stream(list);
  for (std::string name; std::getline(stream >> std::ws, name, ',');)
    names.push_back(name.erase(name.find_last_not_of(' ') + 1));
  return names;
}

SceneSpec Contest::scene_for(const Contender& contender) const {
  // A stored scene may say that `newton` means `auto`. Here only the command line can.
  std::vector<std::string> all{"contact.newton.fallback=false"};
  all.insert(all.end(), overrides.begin(), overrides.end());
  all.insert(all.end(), contender.overrides.begin(), contender.overrides.end());
  all.push_back("contact.method=" + contender.method());
  SceneSpec given = scene.parse(all);
  if (chosen_settings(given.resolved).contains("time.halving")) return given;
  all.emplace_back("time.halving=true");
  return scene.parse(all);
}

void Contest::drop_refusals(const ResultFolder::Warn& warn) {
  // A fault of the scene itself is no method's refusal.
  scene_for({"auto"});
  std::erase_if(contenders, [&](const Contender& contender) {
    try {
      scene_for({contender.name});
      return false;
    } catch (const InputError& error) {
      warn(fmt::format("{} is left out: {}", contender.name, error.what()));
      return true;
    }
  });
}

SceneSpec Contest::reference_scene(const std::vector<std::string>& more) const {
  Contender tight{"auto", more};
  tight.overrides.insert(tight.overrides.end(), {"contact.tolerance=1e-11", "contact.max_iterations=200",
                                                 "contact.newton={}", "output.fps=0"});
  return scene_for(tight);
}

std::vector<Contender> parse_contenders(const std::string& list, const std::vector<std::string>& settings) {
  std::vector<std::string> methods;
  std::ranges::transform(contact_methods(), std::back_inserter(methods), &ContactMethodEntry::name);
  const std::vector<std::string> names = split_names(list).empty() ? methods : split_names(list);
  std::vector<Contender> contenders;
  for (const std::string& name : names) {
    require_valid(contenders.emplace_back(Contender{name}), methods);
    if (std::ranges::count(names, name) == 1) continue;
    throw InputError("--methods", fmt::format("'{}' is listed twice", name),
                     fmt::format("Tell them apart, as in {0}.a,{0}.b.", name));
  }
  for (const std::string& setting : settings) {
    const std::size_t colon = setting.find(':');
    if (colon > setting.find('=') || colon == std::string::npos)
      throw InputError("--for " + setting, "it names no method", "Write --for NAME:KEY=VALUE.");
    const std::string name = setting.substr(0, colon);
    const auto is_meant = [&](const Contender& one) { return one.name == name || one.method() == name; };
    if (std::ranges::none_of(contenders, is_meant)) {
      throw InputError("--for " + setting, fmt::format("'{}' is not in the comparison", name),
                       suggest(name, names));
    }
    for (Contender& one : contenders) {
      if (is_meant(one)) one.overrides.push_back(setting.substr(colon + 1));
    }
  }
  return contenders;
}

bool is_comparison_file(const std::string& name) {
  const std::filesystem::path path(name);
  if (path.parent_path() == "side_by_side") return path.extension() == ".vtu";
  return name == "compare.csv" || name == "compare.pvd" || name == "convergence.csv" ||
         is_figure_file(name, "trajectories") || is_figure_file(name, "cost") ||
         is_figure_file(name, "convergence");
}

void clear_comparison(ResultFolder& folder) {
  folder.clear();
  erase_runs(folder.path("methods"), folder.warn());
}

}  // namespace slipstick
