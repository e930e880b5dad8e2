#include "src/step/workspace.h"

#include <algorithm>

#include "src/model/scene_facts.h"
#include "src/step/failure.h"
#include "src/step/forces.h"

namespace slipstick {

void Workspace::follow(const State& state) {
  if (mesh_ == state.mesh && unknowns_->pin_holds == state.pin_holds &&
      unknowns_->dragged_nodes == state.controls.dragged_nodes)
    return;
  const auto timing = stopwatch_.enter(mesh_ && mesh_ != state.mesh ? Phase::remeshing : Phase::setup);
  if (mesh_ != state.mesh) {
    method_ = solver_.method.create(solver_.settings);
    matrix_.reset();
    searches_ = {};
    mesh_ = state.mesh;
  }
  unknowns_ = std::make_unique<Unknowns>(model_, state, anchored_);
  aggregates_.reset();
  factors_.clear();
  projective_factors_.clear();
}

const Aggregates& Workspace::aggregates() {
  return aggregates_ ? *aggregates_
                     : aggregates_.emplace(aggregate_free_nodes(*mesh_, unknowns_->coordinates));
}

const SceneFacts& Workspace::facts() {
  return facts_ ? *facts_ : facts_.emplace(scene_facts(model_, mesh_->as_placed()));
}

NodeMatrix& Workspace::matrix() { return matrix_ ? *matrix_ : matrix_.emplace(stiffness_pattern(*mesh_)); }

SparseMatrix Workspace::reduced(const Linearisation& at) {
  SparseMatrix lower = unknowns_->coordinates.reduce(matrix());
  if (!unknowns_->rigids.empty())
    lower += carried_rows(unknowns_->rigids, unknowns_->coordinates, *mesh_, at, matrix());
  return lower;
}

SparseMatrix Workspace::step_matrix(const Linearisation& at) {
  SparseMatrix lower = reduced(at);
  if (!unknowns_->rigids.empty()) lower += rigid_inertia(unknowns_->rigids, lower.rows(), at.span);
  lower.coeffs() *= at.span * at.span;
  return lower;
}

SparseMatrix Workspace::tangent(const Linearisation& at, Curvature curvature) {
  assemble_tangent(model_, *mesh_, at, curvature, matrix());
  return step_matrix(at);
}

SparseMatrix Workspace::stiffness(const Linearisation& at) {
  matrix().set_zero();
  const SceneHistory undamped{nullptr, at.span, &at.internal};
  for (const Body& body : mesh_->bodies)
    body.elements->add_hessian(at.displacement, undamped.of(body), Curvature::exact, matrix());
  return reduced(at);
}

SparseMatrix Workspace::carried_mass(const Linearisation& at) {
  matrix().set_zero();
  for (int node = 0; node < mesh_->node_count(); ++node)
    matrix().diagonal_block(node).diagonal().setConstant(mesh_->mass[node]);
  return carried_rows(unknowns_->rigids, unknowns_->coordinates, *mesh_, at, matrix());
}

ReusedFactorisation& Workspace::factor_at(const std::shared_ptr<const Linearisation>& at) {
  auto slot = std::ranges::find_if(
      factors_, [&](const auto& reused) { return reused->at && reused->at->span == at->span; });
  if (slot == factors_.end()) {
    // The least recently used one makes room, and keeps its ordering.
    if (factors_.size() < max_factorisations)
      factors_.insert(factors_.begin(), std::make_unique<ReusedFactorisation>());
    slot = factors_.begin();
  }
  std::rotate(slot, slot + 1, factors_.end());
  ReusedFactorisation& reused = *factors_.back();
  if (reused.at == at) return reused;

  const auto timing = stopwatch_.enter(Phase::factorisation);
  reused.at = nullptr;
  if (!reused.factor(tangent(*at, Curvature::exact), unknowns_->mass)) {
    SparseMatrix positive = tangent(*at, Curvature::positive);
    if (!factor_with_least_shift(
            positive, [&](const SparseMatrix& lower) { return reused.factor(lower, unknowns_->mass); }))
      fail_diverged(model_, at->time, "the stiffness is not finite");
  }
  reused.at = at;
  reused.orientations.clear();
  for (const Body& body : mesh_->bodies)
    reused.orientations.push_back(best_fit_rotation(*mesh_, body, at->displacement));
  return reused;
}

const Cholesky& Workspace::projective_factor(double span) {
  const auto [entry, is_new] = projective_factors_.try_emplace(span, 1);
  if (!is_new) return entry->second;
  const auto timing = stopwatch_.enter(Phase::factorisation);
  assemble_projective(*mesh_, span, matrix());
  // Without its zeros, it falls into one system for each axis.
  SparseMatrix lower = step_matrix({span, 0, Points::Zero(3, mesh_->node_count())}).pruned();
  Cholesky& factor = entry->second;
  if (!factor_with_least_shift(lower, [&](const SparseMatrix& shifted) { return factor.factor(shifted); }))
    fail_diverged(model_, 0, "the stiffness is not finite");
  return entry->second;
}

}  // namespace slipstick
