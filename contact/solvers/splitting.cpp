#include "contact/solvers/splitting.h"

#include <slipstick/errors.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "contact/solvers/anderson.h"
#include "fem/linear/sparse_lu.h"

namespace slipstick {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

/// An outer iteration asks for the error to fall by this factor, or to this part of the tolerance.
constexpr double splitting_reduction = 1e-3;

// The penalties are adapted after the first number of iterations, at most the second number of times in an
// outer iteration. Each time their spread grows by the third factor, up to the fourth.
constexpr int iterations_per_penalty = 25;
constexpr int most_penalties = 24;
constexpr double spread_growth = 3;
constexpr double greatest_spread = 1e4;

/// The best ρ is near the geometric mean of the least and the greatest effective mass of a contact. The least
/// applies when all contacts push together, and the greatest when one pushes while its neighbours are held.
Vector balanced_penalty(const Vector& response_to_all, const Vector& greatest_mass) {
  Vector penalty(response_to_all.size());
  for (Index i = 0; i < greatest_mass.size(); ++i) {
    const double compliance = std::max(response_to_all.segment<3>(3 * i).norm(), 1 / greatest_mass[i]);
    penalty.segment<3>(3 * i).setConstant(std::sqrt(greatest_mass[i] / compliance));
  }
  return penalty;
}

Vector unit_normal_impulses(Index count) { return Vector3::UnitX().replicate(count, 1); }

Vector balanced_penalty(const ContactProblem& problem, const Sparse& lower) {
  const SparseRows& jacobian = problem.contacts.jacobian;
  const Vector held_compliance = jacobian.cwiseAbs2() * Vector(lower.diagonal()).cwiseInverse();
  return balanced_penalty(
      jacobian * problem.inverse.solve(jacobian.transpose() * unit_normal_impulses(problem.contacts.size())),
      held_compliance.reshaped(3, problem.contacts.size()).row(0).cwiseInverse());
}

/// Π allows the normal and the friction a ρ each.
Vector adapted_penalty(const Vector& balanced, double spread, const Splitting::Iterate& iterate) {
  Vector penalty(balanced.size());
  for (Index row = 0; row < balanced.size(); row += 3) {
    const auto fit = [&](Index first, Index count) {
      const double impulse = iterate.impulses.segment(first, count).norm();
      const double wanted =
          impulse > 0 ? impulse / iterate.relative_velocity.segment(first, count).norm() : 0;
      penalty.segment(first, count)
          .setConstant(std::clamp(wanted, balanced[row] / spread, balanced[row] * spread));
    };
    fit(row, 1);
    fit(row + 1, 2);
  }
  return penalty;
}

class SparseSplitting final : public Splitting {
 public:
  /// A large penalty needs an exact factor.
  SparseSplitting(const ContactProblem& problem, const Sparse& lower, Vector penalties, bool is_exact,
                  Cholesky& factor)
      : Splitting(Frictions(problem.contacts), std::move(penalties)),
        jacobian_(problem.contacts.jacobian),
        factor_(factor) {
    const Sparse weighted = penalty().asDiagonal() * jacobian_;
    const Sparse coupling = Sparse(jacobian_.transpose()) * weighted;
    Sparse sum = lower + Sparse(coupling.triangularView<Eigen::Lower>());
    if (!factor_with_least_shift(sum, [&](const Sparse& shifted) {
          return is_exact ? factor_.factor(shifted) : factor_.factor_roughly(shifted, problem.balance.mass());
        }))
      throw SimulationError("contact", "the penalised system is not finite", "Reduce time.step.");
  }

 private:
  /// By Woodbury's identity.
  Vector resolve(const Vector& impulse) const override {
    return impulse - penalty().cwiseProduct(jacobian_ * factor_.solve(jacobian_.transpose() * impulse));
  }

  const SparseRows& jacobian_;
  Cholesky& factor_;
};

class LocalSplitting final : public Splitting {
 public:
  LocalSplitting(const LocalProblem& problem, double scale)
      : Splitting(problem.friction, scale * own_masses(problem)) {
    Sparse identity(penalty().size(), penalty().size());
    identity.setIdentity();
    lu_.factor(identity + Sparse(penalty().asDiagonal() * problem.compliance));
  }

 private:
  static Vector own_masses(const LocalProblem& problem) {
    const Vector diagonal = problem.compliance.diagonal();
    return diagonal.reshaped(3, problem.friction.size())
        .colwise()
        .mean()
        .cwiseInverse()
        .replicate(3, 1)
        .reshaped();
  }

  Vector resolve(const Vector& impulse) const override { return lu_.solve(impulse); }

  SparseLu lu_;
};

/// A mixed step that raises the squared residual by more than this has overshot a change of regime.
constexpr double tolerated_rise = 4;

}  // namespace

Splitting::Progress Splitting::solve(const Vector& response, double reduction, double tolerance,
                                     int max_iterations, Iterate& iterate) const {
  const Vector start = iterate.impulses;
  const Vector start_sum = start + penalty_.cwiseProduct(response);
  Vector split = start - penalty_.cwiseProduct(iterate.relative_velocity);
  Vector on_cone(start.size());
  GuardedAnderson anderson(10, tolerated_rise);
  double first_error = 0;
  double least_error = INFINITY;

  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    for (Index i = 0; i < friction_.size(); ++i) {
      on_cone.segment<3>(3 * i) = friction_.project(i, split.segment<3>(3 * i), penalty_[3 * i + 1]);
    }
    // The Douglas–Rachford residual: the impulses that satisfy u = W r + q and have the same r + ρu as those
    // on the cone, minus those on the cone.
    const Vector change = start + resolve(2 * on_cone - split - start_sum) - on_cone;
    const Vector weighted = change.cwiseQuotient(penalty_);
    const double error = std::sqrt(change.dot(weighted));
    if (iteration == 0) first_error = error;
    if (iteration == 0 || error < least_error) {
      least_error = error;
      iterate = {on_cone, (on_cone - split).cwiseQuotient(penalty_), on_cone + change};
    }
    const double size = std::sqrt(on_cone.dot(on_cone.cwiseQuotient(penalty_)));
    if (error <= std::max(reduction * first_error, tolerance * size)) return {iteration + 1, true};

    split = anderson.mix(split + change, change, weighted);
  }
  return {max_iterations, false};
}

void SparseSplittingSolver::linearise(const ContactProblem& problem) {
  const Sparse lower = problem.inverse.matrix();
  balanced_ = balanced_penalty(problem, lower);
  spread_ = 1;
  splitting_ = std::make_unique<SparseSplitting>(problem, lower, balanced_, false, factor_);
}

int SparseSplittingSolver::correct(const ContactProblem& problem, const Vector& relative_velocity,
                                   Vector& impulses) {
  const SparseRows& jacobian = problem.contacts.jacobian;
  Splitting::Iterate iterate{impulses, relative_velocity};
  Vector response = relative_velocity;
  int iterations = 0;
  for (int round = 1;; ++round) {
    const auto [taken, is_done] =
        splitting_->solve(response, splitting_reduction, splitting_reduction * problem.tolerance,
                          iterations_per_penalty, iterate);
    iterations += taken;
    if (is_done || round == most_penalties) break;
    response = relative_velocity +
               jacobian * problem.inverse.solve(jacobian.transpose() * (iterate.impulses - impulses));
    spread_ = std::min(spread_growth * spread_, greatest_spread);
    splitting_ = std::make_unique<SparseSplitting>(
        problem, problem.inverse.matrix(), adapted_penalty(balanced_, spread_, iterate), true, factor_);
  }
  impulses = std::move(iterate.balanced);
  return iterations;
}

LocalSolution solve_by_splitting(const LocalProblem& problem) {
  constexpr std::array scales{1.0, 10.0, 100.0, 0.1, 1e3, 1e4, 0.01, 1e5};
  const int max_iterations = problem.max_iterations.value_or(20'000);
  LocalSolution best{Vector::Zero(problem.free_velocity.size())};
  Vector impulses = best.impulses;
  double least = problem.error(impulses);
  const auto is_done = [&] { return least <= problem.allowed_error || best.iterations >= max_iterations; };
  for (std::size_t k = 0; !is_done(); ++k) {
    const LocalSplitting splitting(problem, scales.at(k % scales.size()));
    for (bool gains = true; gains && !is_done();) {
      const Vector response = problem.compliance * impulses + problem.free_velocity;
      Splitting::Iterate iterate{impulses, response};
      best.iterations +=
          splitting.solve(response, 1e-2, 0, std::min<int>(200, max_iterations - best.iterations), iterate)
              .iterations;
      impulses = std::move(iterate.impulses);
      const double error = problem.error(impulses);
      gains = error < least / 2;
      if (error < least) best.impulses = impulses;
      least = std::min(least, error);
    }
  }
  return best;
}

}  // namespace slipstick
