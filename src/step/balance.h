#pragma once

#include "contact/problem/hooks.h"
#include "contact/problem/residual.h"
#include "src/step/forces.h"
#include "src/step/integrator.h"
#include "src/step/loads.h"
#include "src/step/rigid_step.h"
#include "src/step/workspace.h"

namespace slipstick {

/// The momentum balance of one step, over the unknowns that the pins leave.
class StepBalance final : public MomentumBalance, public BalanceHooks {
 public:
  StepBalance(const Model& model, const State& state, Workspace& workspace, Scheme scheme);

  const Vector& imbalance(const Vector& velocity) override;
  std::unique_ptr<MomentumBalance> shifted_damping(const Vector& about, const Vector& shift) const override;
  Eigen::SparseMatrix<double> tangent(const Vector& velocity) override;
  Eigen::SparseMatrix<double> positive_tangent(const Vector& velocity) override;
  Vector tangent_product(const Vector& velocity, const Vector& direction) override;
  BlockDiagonal diagonal(const Vector& velocity) override;
  QuickChange local_model(const Vector& velocity, double unit_mass) override;
  Index free_node_count() const override;
  const Aggregates* aggregates() override { return &workspace_.aggregates(); }
  Points free_node_places(const Vector& velocity) const override;
  std::vector<int> coupled_sets() const override;
  double stiffness_ratio() const override;
  double least_stiffness_ratio() const override;
  double trusted_fraction(const Vector& change) const override;
  const Vector& mass() const override { return unknowns_.mass; }
  Vector standstill() const override;

  const Scheme& scheme() const { return scheme_; }
  void set_internal(Internals internal);

  /// A further resistance by node, N, which does not depend on the velocity. Empty stands for zero.
  const Points& lagged_force() const { return lagged_; }
  void set_lagged_force(Points force);

  /// By node, with the pins' velocities filled in.
  Points node_velocity(const Vector& velocity) const;

  /// The unknowns that come nearest to these velocities.
  Vector unknowns_of(const Points& by_node) const;

  std::span<const RigidStep> rigids() const { return rigids_; }
  ContactCoordinates coordinates() const { return {unknowns_.coordinates, frames_}; }

  /// The frames of rigid bodies stay in the tangent space of the start.
  Points displacement(const Vector& velocity) const;
  /// The same without each body's translation at the start of the step.
  Points shape(const Vector& velocity) const { return base_shape_ + scheme_.span * node_velocity(velocity); }
  Linearisation linearisation(const Vector& velocity) const;

  /// g, with the sizes that the residual needs.
  const BalanceSample& sample(const Vector& velocity);

  /// g by node. On a pinned node, what contact leaves of it is the pin's impulse.
  const Points& node_imbalance(const Vector& velocity);

  /// Gravity, loads, pressure and wind at the end of the step, N.
  const Points& applied_force(const Vector& velocity);

 private:
  SceneHistory history() const { return {&scheme_.base_strain, scheme_.span, &scheme_.internal}; }
  double stiffness_over_inertia(const Body& body) const;
  void prescribe_pin(std::size_t pin);
  void spread(const Vector& velocity, Points& by_node) const;
  void evaluate(const Vector& velocity);

  const Model& model_;
  const State& state_;
  const Discretisation& mesh_;
  Workspace& workspace_;
  const Unknowns& unknowns_;
  Scheme scheme_;
  Points base_shape_;  ///< x̃ without each body's translation.
  Loads loads_;
  Points dead_loads_;
  Points lagged_;
  Vector drive_;  ///< The impulse of the pins' own forces, by unknown.
  bool has_followers_;
  std::vector<RigidStep> rigids_;
  std::vector<FrameJacobian> frames_;

  // At the latest velocity.
  bool is_evaluated_ = false;
  bool is_sampled_ = false;
  Vector latest_;
  Points velocity_;
  Points shape_;
  Points applied_;
  Points node_imbalance_;
  BalanceSample sample_;
};

}  // namespace slipstick
