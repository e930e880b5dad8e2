#include "contact/problem/local_problem.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "contact/problem/hooks.h"
#include "contact/problem/islands.h"
#include "fem/linear/cholesky.h"
#include "fem/linear/sparse_lu.h"

namespace slipstick {
namespace {

/// The nearest point of the cone ‖zₜ‖ ≤ μ zₙ.
Vector3 nearest_in_cone(const Vector3& z, double friction) {
  const double tangential = z.tail<2>().norm();
  if (z[0] >= 0 && tangential <= friction * z[0]) return z;
  const double normal = (z[0] + friction * tangential) / (1 + friction * friction);
  if (normal <= 0) return Vector3::Zero();
  return {normal, friction * normal * z[1] / tangential, friction * normal * z[2] / tangential};
}

LocalProblem part_of(const LocalProblem& whole, const std::vector<Index>& contacts) {
  const Index count = std::ssize(contacts);
  LocalProblem part{SparseRows(3 * count, 3 * count), Vector(3 * count), whole.friction(contacts),
                    whole.allowed_error *
                        std::sqrt(static_cast<double>(count) / static_cast<double>(whole.friction.size())),
                    whole.max_iterations};
  for (Index row = 0; row < 3 * count; ++row) {
    const Index source = 3 * contacts[row / 3] + row % 3;
    part.free_velocity[row] = whole.free_velocity[source];
    part.compliance.startVec(row);
    for (SparseRows::InnerIterator entry(whole.compliance, source); entry; ++entry) {
      if (entry.value() == 0) continue;
      const Index place = std::ranges::lower_bound(contacts, entry.col() / 3) - contacts.begin();
      part.compliance.insertBack(row, 3 * place + entry.col() % 3) = entry.value();
    }
  }
  part.compliance.finalize();
  return part;
}

}  // namespace

double natural_map_of(const Vector& impulses, const Vector& velocities, const Vector& friction) {
  double sum = 0;
  for (Index i = 0; i < friction.size(); ++i) {
    const Vector3 impulse = impulses.segment<3>(3 * i);
    Vector3 shifted = velocities.segment<3>(3 * i);
    shifted[0] += friction[i] * shifted.tail<2>().norm();
    sum += (impulse - nearest_in_cone(impulse - shifted, friction[i])).squaredNorm();
  }
  return velocities.allFinite() ? std::sqrt(sum) : INFINITY;
}

double scaled_error_of(const Vector& impulses, const Vector& velocities, const Vector& friction,
                       const Vector& normal_compliances) {
  Vector scaled = impulses;
  for (Index i = 0; i < friction.size(); ++i)
    scaled.segment<3>(3 * i) *= std::max(1.0, normal_compliances[i]);
  return std::max(natural_map_of(impulses, velocities, friction),
                  natural_map_of(scaled, velocities, friction));
}

double LocalProblem::natural_map(const Vector& impulses) const {
  return natural_map_of(impulses, compliance * impulses + free_velocity, friction);
}

double LocalProblem::error(const Vector& impulses) const {
  Vector normal_compliances(friction.size());
  for (Index i = 0; i < friction.size(); ++i) normal_compliances[i] = compliance.coeff(3 * i, 3 * i);
  return scaled_error_of(impulses, compliance * impulses + free_velocity, friction, normal_compliances);
}

LocalSolution solve_by_islands(const ContactMethodEntry& method, const Settings& settings,
                               const LocalProblem& problem) {
  LocalSolution whole{Vector::Zero(problem.free_velocity.size())};
  std::set<std::string> solvers;
  for (const std::vector<Index>& island : islands_of(problem.compliance)) {
    if (std::ranges::all_of(island, [&](Index i) { return problem.free_velocity[3 * i] >= 0; })) continue;
    const LocalSolution part = method.solve_local(part_of(problem, island), settings);
    if (part.impulses.size() != 3 * std::ssize(island)) {
      throw std::logic_error("the contact method " + method.name + " returned a vector of the wrong size");
    }
    whole.impulses.reshaped(3, problem.friction.size())(Eigen::indexing::all, island) =
        part.impulses.reshaped(3, std::ssize(island));
    whole.iterations = std::max(whole.iterations, part.iterations);
    whole.used_fallback = whole.used_fallback || part.used_fallback;
    solvers.insert(part.solver.empty() ? method.name : part.solver);
  }
  whole.solver = fmt::format("{}", fmt::join(solvers, " "));
  return whole;
}

GlobalProblem linearise(const ContactProblem& problem, const Vector& velocity) {
  Eigen::SparseMatrix<double> lower = problem.balance.tangent(velocity);
  Cholesky factor;
  const bool is_indefinite = !factor.factor(lower);
  if (is_indefinite) {
    lower = positive_tangent(problem.balance, velocity);
    factor_with_least_shift(lower, [&](const auto& shifted) { return factor.factor(shifted); });
  }
  GlobalProblem linear{lower.selfadjointView<Eigen::Lower>(),
                       problem.contacts.jacobian.transpose(),
                       {},
                       problem.contacts.offset,
                       problem.contacts.friction,
                       is_indefinite};
  linear.momentum = linear.mass * velocity - problem.balance.imbalance(velocity);
  return linear;
}

std::optional<LocalProblem> condense(const GlobalProblem& problem) {
  SparseLu lu;
  if (!lu.factor(problem.mass)) return std::nullopt;
  const Eigen::SparseMatrix<double>& h = problem.transposed_jacobian;
  Eigen::SparseMatrix<double> compliance(h.cols(), h.cols());
  for (Index column = 0; column < h.cols(); ++column) {
    const Vector response = h.transpose() * lu.solve(h.col(column));
    compliance.startVec(column);
    for (Index row = 0; row < response.size(); ++row) {
      if (response[row] != 0) compliance.insertBack(row, column) = response[row];
    }
  }
  compliance.finalize();
  return LocalProblem{compliance, h.transpose() * lu.solve(problem.momentum) + problem.offset,
                      problem.friction};
}

}  // namespace slipstick
