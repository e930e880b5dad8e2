#pragma once

#include <slipstick/batch.h>
#include <slipstick/model_parameter.h>
#include <slipstick/types.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace slipstick {

/// Second derivatives by F, with entries in the order of MatrixBatch.
using Matrix9 = Eigen::Matrix<double, 9, 9>;

/// A hyperelastic law ψ(F) = shape(F) + k θ(F)² / 2. The dilation θ stands apart so that the solid can
/// average it at nodes. Calls take H = F − I, which keeps the digits of a small strain, and may come from
/// several threads at once.
class Material {
 public:
  virtual ~Material() = default;

  /// Fills `response`; `shape_energy` only if `with_energy`. Where the law is undefined, the stress is NaN.
  virtual void evaluate(const MatrixBatch& h, bool with_energy, MaterialResponse& response) const = 0;

  /// ∂²shape/∂F² + tension ∂²θ/∂F² for the first `tangents.size()` elements. `tension` is k θ, Pa.
  virtual void tangent(const MatrixBatch& h, const ScalarBatch& tension,
                       std::span<Matrix9> tangents) const = 0;

  /// k, Pa.
  virtual double dilation_stiffness() const = 0;

  /// The linear law that this one approaches at small strain. Stiffness damping is proportional to it.
  virtual Lame linearised() const = 0;

  /// False for a small-strain law, whose energy changes under rotation.
  virtual bool is_objective() const { return true; }

  /// True if its constants may make it unstable at some strain. A run then asks `is_stable_at` for each
  /// element.
  virtual bool may_be_unstable() const { return false; }

  /// Whether its stress rises with its strain in every direction, at this F.
  virtual bool is_stable_at(const Matrix3& /*f*/) const { return true; }
};

Lame lame_from(double young, double poisson);

/// A row of the table that `material.model` chooses from.
struct MaterialModel {
  std::string name;
  std::string description;
  std::function<std::unique_ptr<Material>(const Lame&)> create;
  double least_poisson = -1;  ///< Below this the energy has no lower bound.

  /// A model with parameters of its own takes these in place of `young` and `poisson`, and is made by
  /// `create_from` in place of `create`. That throws std::invalid_argument, with the reason, for constants
  /// that do not go together.
  std::vector<ModelParameter> parameters;
  std::function<std::unique_ptr<Material>(const ModelConstants&)> create_from;
};

/// The default model comes first.
const std::vector<MaterialModel>& material_models();

/// Adds a model before any scene is read. Throws std::invalid_argument if the name is taken.
void register_material_model(MaterialModel model);

/// Throws std::invalid_argument for an unknown name.
const MaterialModel& material_model(const std::string& name);

}  // namespace slipstick
