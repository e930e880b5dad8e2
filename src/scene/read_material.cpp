#include "src/scene/read_material.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "src/scene/key.h"

namespace slipstick {
namespace {

void require_keys_of(const MaterialModel& model, const Value& material) {
  std::vector<std::string> needed;
  std::vector<std::string> allowed;
  if (model.parameters.empty()) needed = {"young", "poisson"};
  for (const MaterialParameter& parameter : model.parameters)
    (parameter.is_optional || parameter.default_value ? allowed : needed).push_back(parameter.name);
  allowed.insert(allowed.end(), {"density", "volume", "prony"});
  require_material_keys(material, fmt::format("the {} model", model.name), needed, allowed);
}

std::vector<double> read_constant(const MaterialParameter& parameter, const Value& given) {
  const bool is_list = given.kind == Value::Kind::list;
  if (is_list && (!parameter.is_list || given.items.empty()))
    given.reject(fmt::format("is a list of {}", given.items.size()), "Give it a number.");
  std::vector<double> values;
  const Range range{parameter.above, parameter.below, true};
  for (const Value& item : is_list ? std::span(given.items) : std::span(&given, 1)) {
    if (!range.contains(item.number))
      item.reject(fmt::format("is {}", item.number),
                  fmt::format("This model needs it {}.", range.describe()));
    values.push_back(item.number);
  }
  return values;
}

std::unique_ptr<Material> make_from_constants(const MaterialModel& model, const Value& material) try {
  MaterialConstants constants;
  for (const MaterialParameter& parameter : model.parameters) {
    if (const Value* given = material.find(parameter.name)) {
      constants[parameter.name] = read_constant(parameter, *given);
    } else if (parameter.default_value) {
      constants[parameter.name] = {*parameter.default_value};
    }
  }
  return model.create_from(constants);
} catch (const std::invalid_argument& error) {
  material.reject(fmt::format("is no {} material: {}", model.name, error.what()), "Check its constants.");
}

std::vector<PronyTerm> read_prony(const Value* series) {
  if (series == nullptr) return {};
  std::vector<PronyTerm> terms;
  double relaxed = 0;
  for (const Value& term : series->items)
    relaxed += terms.emplace_back(PronyTerm{term["g"].number, term["tau"].number}).share;
  if (relaxed >= 1) {
    series->reject(fmt::format("relaxes {:g}% of the shear stress, and a solid keeps some", 100 * relaxed),
                   "Each g is a part of the instantaneous modulus, and their sum must be below 1.");
  }
  return terms;
}

}  // namespace

void require_material_keys(const Value& material, const std::string& kind,
                           const std::vector<std::string>& needed, std::vector<std::string> allowed) {
  allowed.insert(allowed.begin(), needed.begin(), needed.end());
  for (const Value& item : material.items) {
    if (item.key == "model" || std::ranges::count(allowed, item.key) > 0) continue;
    item.reject("does not apply to " + kind,
                fmt::format("Remove it. That takes: {}.", fmt::join(allowed, ", ")));
  }
  for (const std::string& key : needed) {
    if (material.find(key) == nullptr)
      material.reject(fmt::format("lacks '{}'", key),
                      fmt::format("Add it: {} needs {}.", kind, fmt::join(needed, ", ")));
  }
}

SolidSpec::Material read_solid_material(const Value& material) {
  const MaterialModel& model = material_model(material["model"].text);
  require_keys_of(model, material);
  SolidSpec::Material spec{.model = model.name,
                           .density = material["density"].number,
                           .nodal_volume = material["volume"].text == "nodal",
                           .prony = read_prony(material.find("prony"))};
  if (!model.parameters.empty()) {
    spec.law = make_from_constants(model, material);
    const auto [mu, lambda] = spec.law->linearised();
    spec.poisson = lambda / (2 * (lambda + mu));
    spec.young = 2 * mu * (1 + spec.poisson);
    return spec;
  }
  spec.young = read_constant({.above = 0}, material["young"]).front();
  spec.poisson = read_constant({.above = -1, .below = 0.5}, material["poisson"]).front();
  if (spec.poisson < model.least_poisson) {
    material["poisson"].reject(
        fmt::format("is {}, where the {} energy has no lower bound", spec.poisson, model.name),
        fmt::format("Use at least {}, or another model.", model.least_poisson));
  }
  spec.law = model.create(lame_from(spec.young, spec.poisson));
  return spec;
}

}  // namespace slipstick
