#include "src/scene/read_material.h"

#include <fmt/format.h>

#include <stdexcept>

#include "src/scene/model_keys.h"

namespace slipstick {
namespace {

std::unique_ptr<Material> make_from_constants(const MaterialModel& model, const Value& material,
                                              const ModelConstants& constants) try {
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

SolidSpec::Material read_solid_material(const Value& material) {
  const MaterialModel& model = material_model(material["model"].text);
  const std::vector<ModelParameter> hookean{{.name = "young", .above = 0},
                                            {.name = "poisson", .above = -1, .below = 0.5}};
  const ModelConstants constants =
      read_constants(material, fmt::format("the {} model", model.name),
                     model.parameters.empty() ? hookean : model.parameters, {"density", "volume", "prony"});
  SolidSpec::Material spec{.model = model.name,
                           .density = material["density"].number,
                           .nodal_volume = material["volume"].text == "nodal",
                           .prony = read_prony(material.find("prony"))};
  if (!model.parameters.empty()) {
    spec.law = make_from_constants(model, material, constants);
    const auto [mu, lambda] = spec.law->linearised();
    spec.poisson = lambda / (2 * (lambda + mu));
    spec.young = 2 * mu * (1 + spec.poisson);
    return spec;
  }
  spec.young = constants.at("young").front();
  spec.poisson = constants.at("poisson").front();
  if (spec.poisson < model.least_poisson) {
    material["poisson"].reject(
        fmt::format("is {}, where the {} energy has no lower bound", spec.poisson, model.name),
        fmt::format("Use at least {}, or another model.", model.least_poisson));
  }
  spec.law = model.create(lame_from(spec.young, spec.poisson));
  return spec;
}

}  // namespace slipstick
