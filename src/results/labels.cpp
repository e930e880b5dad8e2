#include "src/results/labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "src/scene/schema.h"

namespace slipstick {
namespace {

/// By what follows a column's last dot, or by its whole name.
const std::map<std::string, LabelSpec>& column_labels() {
  static const auto labels = [] {
    std::map<std::string, LabelSpec> all{{"time", {"time", "s"}},
                                         {"penetration", {"penetration", "m"}},
                                         {"outcome", {"outcome"}},
                                         {"mass", {"mass", "kg"}},
                                         {"volume", {"volume", "m³"}}};
    const auto add = [&](const char* unit, std::initializer_list<std::string> names) {
      for (const std::string& name : names) std::ranges::replace((all[name] = {name, unit}).text, '_', ' ');
    };
    add("J", {"kinetic_energy", "elastic_energy", "external_work", "friction_loss", "impact_loss",
              "damping_loss", "numerical_loss", "plastic_loss", "tearing_loss", "remeshing_loss"});
    add("m", {"slip", "support_slip", "late_slip"});
    add("degrees", {"tilt", "support_tilt", "late_tilt", "roll"});
    add("N", {"normal_force", "tangential_force"});
    add("m²", {"area", "stuck_area"});
    for (const std::string axis : {"x", "y", "z"}) {
      all[axis] = {axis + " position", "m"};
      all["v" + axis] = {axis + " velocity", "m/s"};
      all["w" + axis] = {axis + " spin", "rad/s"};
      all["f" + axis] = {axis + " force", "N"};
      all["t" + axis] = {axis + " torque", "N·m"};
    }
    return all;
  }();
  return labels;
}

LabelSpec label_of_column(const std::string& name) {
  const std::size_t dot = name.rfind('.');
  const auto found = column_labels().find(name.substr(dot + 1));
  if (found == column_labels().end()) return {name};
  const auto& [text, unit] = found->second;
  return {dot == std::string::npos ? text : text + " of " + name.substr(0, dot), unit};
}

/// Nothing if the path leads to no key.
std::optional<std::string> unit_of_key(const std::string& path) {
  const Key schema = scene_schema();
  const Key* key = &schema;
  std::istringstream words(path);
  for (std::string part; key != nullptr && std::getline(words, part, '.');) {
    if (part.find_first_not_of("0123456789") == std::string::npos) continue;
    key = key->child(part);
    if (key != nullptr && key->type == Key::Type::named_tables) std::getline(words, part, '.');
  }
  return key != nullptr && key->children.empty() ? std::optional(key->unit) : std::nullopt;
}

}  // namespace

Labels::Labels(const SceneSpec& scene) {
  for (const MeasureSpec& measure : scene.measures) {
    std::string unit = label_of_column(measure.column).unit;
    if (measure.reduce == "slope") unit += unit.ends_with("/s") ? "²" : unit.empty() ? "1/s" : "/s";
    given_[measure.name] = given_["measures." + measure.name] = {measure.name, unit};
  }
  for (const auto& [name, value] : scene.parameters) given_[name] = {name};
  for (const auto& [name, label] : scene.labels) {
    given_[name] = label;
    if (!scene.parameters.contains(name)) given_["measures." + name] = label;
  }
}

std::string Labels::of(const std::string& name) const {
  LabelSpec label = label_of_column(name);
  if (const auto given = given_.find(name); given != given_.end()) {
    label = given->second;
  } else if (const auto unit = unit_of_key(name)) {
    label = {name, *unit};
  }
  return label.unit.empty() ? label.text : fmt::format("{} ({})", label.text, label.unit);
}

std::string Labels::of_curve(const std::string& name) const {
  return given_.contains(name) ? of(name) : name;
}

}  // namespace slipstick
