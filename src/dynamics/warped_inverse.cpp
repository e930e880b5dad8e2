#include "src/dynamics/warped_inverse.h"

#include <algorithm>
#include <cmath>

namespace slipstick {

WarpedInverse::WarpedInverse(const State& state, StepBalance& balance, Workspace& workspace,
                             Linearisations& kept)
    : state_(state),
      balance_(balance),
      workspace_(workspace),
      kept_(kept),
      warps_(state.mesh->bodies.size(), Matrix3::Identity()) {}

void WarpedInverse::keep(std::shared_ptr<const Linearisation> at) {
  factor_ = &workspace_.factor_at(at);
  std::erase_if(kept_, [&](const auto& other) { return other->span == at->span; });
  if (kept_.size() == Workspace::kept_factors) kept_.erase(kept_.begin());
  kept_.push_back(std::move(at));
}

KeptFactor& WarpedInverse::factor() {
  if (factor_ != nullptr) return *factor_;
  const double span = balance_.scheme().span;
  const auto found = std::ranges::find_if(kept_, [&](const auto& at) { return at->span == span; });
  // The first one is made at the start of the step: a guess of its end may be stretched far out of shape.
  keep(found != kept_.end()
           ? *found
           : std::make_shared<const Linearisation>(Linearisation{
                 span, state_.time, without_translation(*state_.mesh, state_.displacement), state_.strain}));
  return *factor_;
}

void WarpedInverse::refresh(const Vector& velocity) {
  keep(std::make_shared<const Linearisation>(balance_.linearisation(velocity)));
  std::ranges::fill(warps_, Matrix3::Identity());
  is_aligned_ = true;
}

bool WarpedInverse::align(const Vector& velocity) {
  const Discretisation& mesh = *state_.mesh;
  const double span = balance_.scheme().span;
  const Points displacement = balance_.displacement(velocity);
  std::vector<Matrix3> wanted = warps_;
  bool differs = !is_aligned_;
  for (std::size_t b = 0; b < wanted.size(); ++b) {
    if (!workspace_.unknowns().runs[b].can_turn) continue;
    const Body& body = mesh.bodies[b];
    wanted[b] = best_fit_rotation(mesh, body, displacement) * factor().orientations[b].transpose();
    // A warp that is off by an angle takes a rigid turn for a strain. A round then leaves about that angle,
    // times the root of stiffness over inertia, of its error.
    const double gyration = std::sqrt(body.spread.trace() / body.mass);
    const double stiffness = std::sqrt(span * (span + body.stiffness_damping)) * body.wave_speed / gyration;
    if ((wanted[b] - warps_[b]).norm() * (1 + stiffness) > 0.05) differs = true;
  }
  if (differs) warps_ = wanted;
  is_aligned_ = true;
  return differs;
}

void WarpedInverse::turn(Vector& values, bool back) const {
  for (std::size_t b = 0; b < warps_.size(); ++b) {
    const Unknowns::Run& run = workspace_.unknowns().runs[b];
    const Matrix3 rotation = back ? warps_[b] : warps_[b].transpose();
    for (Index node = 0; node < run.nodes; ++node) {
      auto triple = values.segment<3>(run.first + 3 * node);
      triple = rotation * Vector3(triple);
    }
  }
}

Vector WarpedInverse::solve(const Vector& impulse) {
  Vector values = impulse;
  turn(values, false);
  values = factor().cholesky().solve(values);
  turn(values, true);
  return values;
}

Matrix WarpedInverse::compliance(const SparseRows& jacobian) {
  const Unknowns& unknowns = workspace_.unknowns();
  contact_rows_ = jacobian.rows();
  std::vector<Eigen::Triplet<double>> entries;
  for (int row = 0; row < jacobian.rows(); ++row) {
    for (SparseRows::InnerIterator entry(jacobian, row); entry; ++entry) {
      const int unknown = entry.index();
      const Unknowns::Run& run = unknowns.runs[unknowns.body[unknown]];
      if (!run.can_turn) {
        entries.emplace_back(row, unknown, entry.value());
        continue;
      }
      const auto axis = static_cast<int>((unknown - run.first) % 3);
      for (int k = 0; k < 3; ++k) {
        entries.emplace_back(row, unknown - axis + k,
                             entry.value() * warps_[unknowns.body[unknown]](axis, k));
      }
    }
  }
  SparseRows turned(jacobian.rows(), jacobian.cols());
  turned.setFromTriplets(entries.begin(), entries.end());
  return factor().compliance(turned);
}

Eigen::SparseMatrix<double> WarpedInverse::matrix() {
  const Unknowns& unknowns = workspace_.unknowns();
  SparseMatrix rotation(unknowns.coordinates.size(), unknowns.coordinates.size());
  rotation.reserve(Eigen::VectorXi::Constant(rotation.cols(), 3));
  for (Index column = 0; column < rotation.cols(); ++column) {
    const Unknowns::Run& run = unknowns.runs[unknowns.body[column]];
    if (!run.can_turn) {
      rotation.insert(column, column) = 1;
      continue;
    }
    const Index axis = (column - run.first) % 3;
    for (Index k = 0; k < 3; ++k)
      rotation.insert(column - axis + k, column) = warps_[unknowns.body[column]](k, axis);
  }
  const SparseMatrix whole = factor().matrix().selfadjointView<Eigen::Lower>();
  const SparseMatrix half = rotation * whole;
  const SparseMatrix turned = half * SparseMatrix(rotation.transpose());
  return turned.triangularView<Eigen::Lower>();
}

Vector WarpedInverse::solve_projective(const Vector& impulse) {
  return workspace_.projective_factor(balance_.scheme().span).solve(impulse);
}

double WarpedInverse::refresh_cost() {
  // Assembly takes about a dozen rounds, and a column of the compliance a twentieth of one.
  return 12 + factor().cholesky().cost_in_solves() / 2 + static_cast<double>(contact_rows_) / 20;
}

}  // namespace slipstick
