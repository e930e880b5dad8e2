#pragma once

#include <slipstick/material.h>

namespace slipstick::testing {

/// A material of any built-in model that has these constants at small strain.
inline std::unique_ptr<Material> sample_material(const std::string& name, double young, double poisson) {
  const MaterialModel& model = material_model(name);
  const Lame lame = lame_from(young, poisson);
  if (model.create) return model.create(lame);
  const std::map<std::string, ModelConstants> samples{
      {"mooney-rivlin", {{"c10", {0.4 * lame.mu}}, {"c01", {0.1 * lame.mu}}}},
      {"yeoh", {{"c10", {lame.mu / 2}}, {"c20", {-0.01 * lame.mu}}, {"c30", {0.002 * lame.mu}}}},
      {"ogden", {{"mu", {0.9 * lame.mu, 0.1 * lame.mu}}, {"alpha", {1.3, -3}}}}};
  ModelConstants constants = samples.at(name);
  constants["poisson"] = {poisson};
  return model.create_from(constants);
}

}  // namespace slipstick::testing
