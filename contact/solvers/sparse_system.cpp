#include "contact/solvers/sparse_system.h"

#include <algorithm>
#include <utility>

#include "contact/problem/jacobian_rows.h"
#include "contact/solvers/curvature_probe.h"

namespace slipstick {
namespace {

/// The share of the positive tangent changes by this factor, and drops to zero below the second value. The
/// smaller the share, the faster Newton's method converges (Longva et al. 2023).
constexpr double share_factor = 4;
constexpr double least_positive_share = 0.05;

/// A fresh factorisation leaves GMRES about five products. Many more show a matrix that is nearly singular.
constexpr int most_products = 30;

/// Assembly and the copies of a factorisation cost this many products, however small the matrix is.
constexpr int least_factor_products = 8;

/// A factorisation still preconditions well for a block that has changed by less than this factor.
constexpr double block_change = 2;

/// Round-off leaves a solve on two grids about this part of its right side.
constexpr double least_grid_error = 1e-12;

/// Contacts in series share a body's mass, though each of them must stop all of it. This suits three layers.
constexpr double borne_factor = 3;

}  // namespace

SparseSystem::SparseSystem(VelocityProblem& problem, const Vector& velocity, Cholesky& factor,
                           const std::optional<GridPlan>& grids)
    : problem_(problem), jacobian_(problem.contacts().jacobian), factor_(factor), plan_(grids) {
  linearise(velocity);
  if (plan_) grid_.emplace(*plan_->aggregates, jacobian_);
  compliances_ = Vector(lower_.diagonal()).cwiseAbs().cwiseInverse();
  const Vector compliance = jacobian_.cwiseAbs2() * compliances_;
  held_masses_ = compliance.reshaped(3, compliance.size() / 3).row(0).cwiseInverse();
}

Vector SparseSystem::masses_under(const Vector& impulses) const {
  // The weights exceed the held masses where a contact loads a spring, as in squeezed cloth.
  return held_masses_.cwiseMax(weights()).cwiseMax(borne_factor * problem_.borne_masses(impulses));
}

Vector SparseSystem::relative_velocity(const Vector& velocity) const {
  return problem_.contacts().relative_velocity(velocity);
}

Vector SparseSystem::relative_change(const Vector& change) const {
  Vector relative(3 * size());
  for (Index i = 0; i < size(); ++i) relative.segment<3>(3 * i) = JacobianRows(jacobian_, i).times(change);
  return relative;
}

Vector SparseSystem::spread(const Vector& impulses) const {
  Vector sum = Vector::Zero(jacobian_.cols());
  for (Index i = 0; i < size(); ++i) {
    if (const Vector3 impulse = impulses.segment<3>(3 * i); !impulse.isZero(0))
      JacobianRows(jacobian_, i).spread(impulse, sum);
  }
  return sum;
}

Vector SparseSystem::momentum(const Vector& change) const {
  if (is_grid_current_) return grid_->product(change);
  return lower_.selfadjointView<Eigen::Lower>() * change;
}

double SparseSystem::energy_of(const Vector& imbalance) const {
  return imbalance.cwiseAbs2().dot(compliances_);
}

double SparseSystem::residual(const PrimalDual& iterate) {
  return problem_.residual(iterate.velocity, iterate.impulses);
}

void SparseSystem::linearise(const Vector& velocity) {
  if (linearised_at_.size() > 0 && (is_linear() || velocity == linearised_at_)) return;
  linearised_at_ = velocity;
  Eigen::SparseMatrix<double> tangent = problem_.tangent(velocity);
  lower_.swap(tangent);
  exact_values_ = lower_.coeffs();
  positive_values_.resize(0);
  if (!std::exchange(keeps_share_, false))
    positive_share_ =
        positive_share_ > share_factor * least_positive_share ? positive_share_ / share_factor : 0;
  blend();
}

void SparseSystem::blend() {
  is_grid_current_ = false;
  if (positive_share_ == 0) return;
  if (positive_values_.size() == 0) positive_values_ = problem_.positive_tangent(linearised_at_).coeffs();
  lower_.coeffs() = (1 - positive_share_) * exact_values_ + positive_share_ * positive_values_;
}

void SparseSystem::blend_further() {
  positive_share_ = positive_share_ == 0 ? 1 / share_factor : share_factor * positive_share_;
  keeps_share_ = true;
  blend();
}

bool SparseSystem::factor(std::span<const Matrix3> blocks) {
  factored_.assign(blocks.begin(), blocks.end());
  const auto succeeds = [&](const Eigen::SparseMatrix<double>& lower) {
    ++factorisations_;
    return factor_.factor(lower);
  };
  while (positive_share_ < 1) {
    if (update_grid() && succeeds(assemble(blocks))) return true;
    blend_further();
  }
  if (!update_grid()) leave_grids();
  return factor_with_least_shift(assemble(blocks), succeeds);
}

bool SparseSystem::update_grid() {
  if (!grid_ || is_grid_current_) return true;
  return is_grid_current_ = grid_->set_bodies(lower_, plan_->places(linearised_at_));
}

void SparseSystem::leave_grids() {
  sum_.reset();
  grid_.reset();
  is_grid_current_ = false;
}

Eigen::SparseMatrix<double>& SparseSystem::assemble(std::span<const Matrix3> blocks) {
  const Eigen::SparseMatrix<double>& lower = grid_ ? grid_->coarse_matrix() : lower_;
  if (!sum_) sum_.emplace(lower, grid_ ? grid_->coarse_jacobian() : jacobian_);
  return sum_->assemble(lower, blocks);
}

Vector SparseSystem::precondition(const Vector& right_side) const {
  return grid_ ? grid_->solve(right_side, factor_) : factor_.solve(right_side);
}

LinearMap SparseSystem::product(std::span<const Matrix3> blocks) const {
  return [this, blocks](const Vector& change) -> Vector {
    Vector sum = momentum(change);
    for (Index i = 0; i < size(); ++i) {
      if (blocks[i].isZero(0)) continue;
      const JacobianRows rows(jacobian_, i);
      rows.spread(blocks[i] * rows.times(change), sum);
    }
    return sum;
  };
}

KrylovSolution SparseSystem::iterate(const LinearMap& matrix, const Vector& right_side, double tolerance,
                                     int max_products) const {
  return gmres(
      matrix, [&](const Vector& impulse) { return precondition(impulse); }, right_side, tolerance,
      max_products);
}

Vector SparseSystem::solve(std::span<const Matrix3> blocks, const Vector& right_side, double tolerance) {
  while (grid_) {
    GridSolution found = solve_on_grids(blocks, right_side, tolerance, plan_->affordable_products);
    if (found.change) return *std::move(found.change);
    if (found.is_indefinite && positive_share_ < 1) {
      blend_further();
    } else {
      leave_grids();
    }
    if (!factor(blocks)) return Vector::Constant(right_side.size(), NAN);
  }
  return iterate(product(blocks), right_side, tolerance, most_products).values;
}

/// GMRES with restarts. It gives up once its rate shows that it would need more than `most` products.
///
/// The coarse level is stiffer than the body, and still has a factor some way beyond a buckling load. A step
/// towards the unstable equilibrium there needs the buckling mode among its directions, so they are probed.
SparseSystem::GridSolution SparseSystem::solve_on_grids(std::span<const Matrix3> blocks,
                                                        const Vector& right_side, double tolerance,
                                                        double most) const {
  Vector change = precondition(right_side);
  // Stiff contacts take up nearly all of a right side at their nodes, and the first cycle solves that part.
  // The error must be small beside the rest, which moves the bodies.
  const Vector moving = momentum(change);
  const double allowed =
      std::max(tolerance * std::min(right_side.norm(), moving.norm()), least_grid_error * right_side.norm());
  Vector left = right_side - moving - spread(multiply_blocks(blocks, relative_change(change)));
  const double first = left.norm();
  std::vector<Matrix3> symmetric(blocks.size());
  std::ranges::transform(blocks, symmetric.begin(), uncoupled);
  for (double products = most_products; !(left.norm() <= allowed); products += most_products) {
    CurvatureProbe probe;
    const auto probed_product = [&](const Vector& direction) -> Vector {
      const Vector own = momentum(direction);
      const Vector relative = relative_change(direction);
      probe.add(direction, own + spread(multiply_blocks(symmetric, relative)));
      return own + spread(multiply_blocks(blocks, relative));
    };
    const KrylovSolution found = iterate(probed_product, left, allowed / left.norm(), most_products);
    if (!probe.is_positive()) return {.is_indefinite = true};
    change += found.values;
    if (found.converged) break;
    left = right_side - product(blocks)(change);
    const double rate = std::log(first / left.norm()) / products;
    if (!(rate * most > std::log(first / allowed))) return {};
  }
  return {std::move(change)};
}

std::optional<Vector> SparseSystem::solve_unfactored(std::span<const Matrix3> blocks,
                                                     const Vector& right_side, double tolerance) const {
  if (factorisations_ == 0) return std::nullopt;
  const int affordable =
      std::min(most_products,
               least_factor_products + static_cast<int>(factor_.factor_cost() / (2 * factor_.solve_cost())));
  // Each direction in which a block has changed much costs GMRES about one more product.
  int changed = 0;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const auto differ = [](double a, double b) { return a > block_change * b || b > block_change * a; };
    changed += differ(blocks[i](0, 0), factored_[i](0, 0)) ? 1 : 0;
    changed += differ(blocks[i].diagonal().tail<2>().sum(), factored_[i].diagonal().tail<2>().sum()) ? 2 : 0;
  }
  if (2 * changed > affordable) return std::nullopt;
  if (grid_) return solve_on_grids(blocks, right_side, tolerance, most_products).change;
  KrylovSolution found = iterate(product(blocks), right_side, tolerance, affordable);
  return found.converged ? std::optional(std::move(found.values)) : std::nullopt;
}

}  // namespace slipstick
