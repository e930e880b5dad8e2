// The table of materials. The energies and their sources are in stress_kernels.cpp.

#include <slipstick/material.h>

#include <algorithm>
#include <stdexcept>

#include "fem/materials/rubber.h"
#include "fem/materials/stress_kernels.h"
#include "fem/materials/tangents.h"

namespace slipstick {
namespace {

struct Law {
  StressKernel* stress;
  TangentKernel* tangent;
  Lame own;         ///< μ and k as they stand in the model's formula.
  Lame linearised;  ///< What those amount to at small strain.
  bool is_objective = true;
};

class BuiltIn final : public KernelMaterial {
 public:
  explicit BuiltIn(const Law& law) : law_(law) {}

  void evaluate(const MatrixBatch& h, bool with_energy, MaterialResponse& response) const override {
    law_.stress(h, law_.own.mu, with_energy, response);
  }

  void tangent_batch(const MatrixBatch& h, const ScalarBatch& tension,
                     TangentBatch& tangents) const override {
    law_.tangent(h, law_.own.mu, tension, tangents);
  }

  double dilation_stiffness() const override { return law_.own.lambda; }
  Lame linearised() const override { return law_.linearised; }
  bool is_objective() const override { return law_.is_objective; }

 private:
  Law law_;
};

std::unique_ptr<Material> make(const Law& law) { return std::make_unique<BuiltIn>(law); }

std::vector<MaterialModel>& table() {
  static std::vector<MaterialModel> models{
      {"stable-neo-hookean", "Smith, de Goes and Kim (2018); recovers from inversion",
       [](const Lame& lame) {
         // The shifted constants make it match linear elasticity at small strain.
         const Lame own{4 * lame.mu / 3, lame.lambda + 5 * lame.mu / 6};
         return make({stable_neo_hookean_stress, stable_neo_hookean_tangent, own, lame});
       }},
      {"neo-hookean", "compressible, with logarithmic volume terms; elements cannot invert",
       [](const Lame& lame) { return make({neo_hookean_stress, neo_hookean_tangent, lame, lame}); }, 0},
      {"corotated", "linear elasticity in each element's rotated frame; recovers from inversion",
       [](const Lame& lame) { return make({corotated_stress, corotated_tangent, lame, lame}); }},
      {"stvk", "St Venant-Kirchhoff; collapses past 42% of compression and then stays inverted",
       [](const Lame& lame) { return make({stvk_stress, stvk_tangent, lame, lame}); }},
      {"arap", "as rigid as possible: corotated without its volume term; recovers from inversion",
       [](const Lame& lame) {
         return make({corotated_stress, corotated_tangent, {lame.mu, 0}, {lame.mu, 0}});
       }},
      {"linear", "small strain and small rotation only",
       [](const Lame& lame) { return make({linear_stress, linear_tangent, lame, lame, false}); }},
      mooney_rivlin_model(),
      yeoh_model(),
      ogden_model()};
  return models;
}

}  // namespace

Lame lame_from(double young, double poisson) {
  return {young / (2 * (1 + poisson)), young * poisson / ((1 + poisson) * (1 - 2 * poisson))};
}

const std::vector<MaterialModel>& material_models() { return table(); }

void register_material_model(MaterialModel model) {
  if (std::ranges::count(table(), model.name, &MaterialModel::name) > 0) {
    throw std::invalid_argument("there is already a material model called " + model.name);
  }
  if (model.parameters.empty() ? !model.create : !model.create_from)
    throw std::invalid_argument(model.name + " needs `create`, or else `parameters` and `create_from`");
  for (const char* key : {"model", "density", "volume", "prony"}) {
    if (std::ranges::count(model.parameters, key, &ModelParameter::name) > 0)
      throw std::invalid_argument(model.name + " cannot have a parameter called " + key);
  }
  table().push_back(std::move(model));
}

const MaterialModel& material_model(const std::string& name) {
  const auto found = std::ranges::find(table(), name, &MaterialModel::name);
  if (found == table().end()) throw std::invalid_argument("there is no material model called " + name);
  return *found;
}

}  // namespace slipstick
