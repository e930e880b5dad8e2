#include "src/adjoint/adjoint_solver.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <chrono>

#include "fem/linear/dense_lu.h"
#include "fem/linear/sparse_lu.h"
#include "fem/linear/two_grid.h"

namespace slipstick {
namespace {

constexpr int most_iterations = 100;

// Beyond these numbers of contacts, a dense Schur complement costs more than a new sparse factorisation.
constexpr Index most_dense_cloth_contacts = 30;
constexpr Index most_dense_solid_contacts = 600;

/// With few contacts a factorisation serves about this many steps.
constexpr double steps_of_kept_factor = 10;

Vector stacked(const Vector& top, const Vector& bottom) {
  Vector both(top.size() + bottom.size());
  both << top, bottom;
  return both;
}

/// Turns the contact rows' velocities into impulses, or back, so that one norm suits both parts.
Vector weighted(Vector values, const Vector& weights) {
  values.tail(weights.size()).array() *= weights.array();
  return values;
}

/// In statics a rigid body keeps this part of its inertia, since nothing else may hold one of its axes.
constexpr double least_rigid_inertia = 1e-8;

/// The diagonal of M as A has it, kg.
Vector inertia_by_node(const AdjointSystem& system) {
  const Discretisation& mesh = *system.state.mesh;
  Vector masses = system.inertia * mesh.mass;
  for (const RigidBody* rigid : mesh.rigids)
    rigid->part(masses) = std::max(system.inertia, least_rigid_inertia) * rigid->node_mass;
  return masses;
}

/// The exact inverse of the system with Â in place of Aᵀ.
LinearMap schur_inverse(WarpedInverse& inverse, const ContactRows& rows) {
  if (rows.size() == 0) return [&inverse](const Vector& impulse) { return inverse.solve(impulse); };
  const Matrix response = inverse.compliance(rows.jacobian) * rows.holding.transpose();
  Matrix complement = rows.pushing * response;
  complement.diagonal() += rows.give;
  auto lu = std::make_shared<DenseLu>();
  lu->factor(std::move(complement));
  return [&inverse, &rows, lu](const Vector& right_side) {
    const Vector free = inverse.solve(right_side.head(rows.held.cols()));
    const Vector multipliers = lu->solve(rows.pushed * free - right_side.tail(rows.size()));
    return stacked(free - inverse.solve(rows.held.transpose() * multipliers), multipliers);
  };
}

}  // namespace

SparseMatrix PenalisedRows::coupling() const {
  const SparseMatrix scaled = penalties.asDiagonal() * rows;
  return SparseMatrix(SparseMatrix(rows.transpose()) * scaled).triangularView<Eigen::Lower>();
}

Vector PenalisedRows::solve(const LinearMap& inverse, const Vector& right_side) const {
  const Vector pull = penalties.cwiseProduct(right_side.tail(penalties.size()));
  const Vector adjoint = inverse(right_side.head(rows.cols()) + rows.transpose() * pull);
  return stacked(adjoint, penalties.cwiseProduct(rows * adjoint) - pull);
}

int AdjointSolver::Ageing::budget(double refresh_cost) {
  if (paused++ < pause || wasted_iterations > refresh_cost) return 0;
  return static_cast<int>(std::min<double>(most_iterations, fresh_iterations + refresh_cost));
}

void AdjointSolver::Ageing::add_try(int iterations, bool converged) {
  if (!was_reused) {
    pause = converged ? 0 : std::min(2 * pause + 1, 32);
    paused = 0;
  }
  was_reused = true;
  wasted_iterations += std::max(0.0, iterations - fresh_iterations - 1);
}

void AdjointSolver::Ageing::renew(int iterations) {
  fresh_iterations = iterations;
  wasted_iterations = 0;
  was_reused = false;
}

double AdjointSolver::size_of(const Vector& right_side, const ContactRows& rows) {
  return weighted(right_side, rows.mass).stableNorm();
}

Vector AdjointSolver::solve(const AdjointSystem& system, const Vector& right_side, double allowed_error) {
  const auto start = std::chrono::steady_clock::now();
  Vector solution = Vector::Zero(right_side.size());
  system.forces.assemble_if_stiff(system.balance);
  if (const double size = size_of(right_side, system.rows); size > allowed_error) {
    ++counts_.solves;
    // At unit size, no square overflows or vanishes.
    if (settings_.direct || !iterate(system, right_side / size, allowed_error / size, solution))
      solution = solve_directly(system, right_side / size);
    solution *= size;
  }
  counts_.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return solution;
}

Vector AdjointSolver::product(const AdjointSystem& system, const Vector& values) const {
  const Unknowns& unknowns = workspace_.unknowns();
  const ContactRows& rows = system.rows;
  const double span = system.forces.at().span;
  const Vector adjoint = values.head(unknowns.coordinates.size());
  const Vector multipliers = values.tail(rows.size());
  MotionCotangent pulled(system.state.mesh->node_count());
  Points weights = pulled.position;
  unknowns.coordinates.spread(adjoint, weights);
  if (!unknowns.rigids.empty()) weights.reshaped() += system.rigids.pushes * adjoint;
  system.forces.pull(weights, pulled);
  const Points impulses =
      weights * inertia_by_node(system).asDiagonal() + span * (pulled.velocity + span * pulled.position);
  Vector sums = unknowns.coordinates.reduce(impulses) + rows.held.transpose() * multipliers;
  if (!unknowns.rigids.empty())
    sums += system.rigids.moves.transpose() * impulses.reshaped() + system.rigids.own.transpose() * adjoint;
  return stacked(sums, rows.pushed * adjoint - rows.give.cwiseProduct(multipliers));
}

bool AdjointSolver::iterate(const AdjointSystem& system, const Vector& right_side, double allowed_error,
                            Vector& solution) {
  const ContactRows& rows = system.rows;
  const Vector per_mass = rows.mass.cwiseInverse();
  const auto improve = [&](const Preconditioner& precondition, int budget) {
    const Vector left =
        weighted(solution.isZero(0) ? right_side : right_side - product(system, solution), rows.mass);
    KrylovSolution found =
        gmres([&](const Vector& values) { return weighted(product(system, values), rows.mass); },
              [&](const Vector& values) { return precondition(weighted(values, per_mass)); }, left,
              allowed_error / left.norm(), budget);
    solution += found.values;
    counts_.iterations += found.products;
    return found;
  };
  const auto reuse = [&](Ageing& ageing, double refresh_cost,
                         const std::function<Preconditioner()>& prepare) {
    const int budget = ageing.budget(refresh_cost);
    if (budget == 0) return false;
    const KrylovSolution found = improve(prepare(), budget);
    ageing.add_try(found.products, found.converged);
    return found.converged;
  };
  const auto renew = [&](Ageing& ageing, const Preconditioner& fresh) {
    ++counts_.factorisations;
    const KrylovSolution found = improve(fresh, most_iterations);
    ageing.renew(found.products);
    return found.converged;
  };

  const bool has_many_contacts =
      std::ssize(rows.regimes) >
      (system.state.mesh->bends_freely() ? most_dense_cloth_contacts : most_dense_solid_contacts);
  if (suits_two_grids(system, has_many_contacts)) {
    const Preconditioner grids = two_grids(system);
    if (grids && improve(grids, most_iterations).converged) {
      ++counts_.two_grid_solves;
      return true;
    }
    have_two_grids_failed_ = true;
  }
  if (has_many_contacts) {
    const auto penalised = [this](const Vector& values) {
      return penalised_rows_.solve([this](const Vector& impulse) { return penalised_.solve(impulse); },
                                   values);
    };
    const bool fits = rows.regimes == penalised_regimes_ && rows.held.cols() == penalised_rows_.rows.cols() &&
                      rows.size() == penalised_rows_.rows.rows();
    if (fits && reuse(penalised_ageing_, 12 + penalised_.factor_cost() / penalised_.solve_cost(),
                      [&] { return Preconditioner(penalised); }))
      return true;
    return factor_penalised(system) && renew(penalised_ageing_, penalised);
  }
  const auto is_for_span = [&](const auto& at) { return at->span == system.forces.at().span; };
  WarpedInverse inverse(system.state, system.balance, workspace_, kept_);
  if (std::ranges::any_of(kept_, is_for_span) && reuse(kept_ageing_, inverse.refresh_cost(), [&] {
        inverse.align(system.velocity);
        return schur_inverse(inverse, rows);
      }))
    return true;
  inverse.refresh(system.velocity);
  return renew(kept_ageing_, schur_inverse(inverse, rows));
}

bool AdjointSolver::factor_penalised(const AdjointSystem& system) {
  penalised_regimes_.clear();
  penalised_rows_ = {system.rows.held, system.rows.give.cwiseInverse()};
  const SparseMatrix coupling = penalised_rows_.coupling();
  for (const Curvature curvature : {Curvature::exact, Curvature::positive}) {
    if (!penalised_.factor(workspace_.tangent(system.forces.at(), curvature) + coupling)) continue;
    penalised_regimes_ = system.rows.regimes;
    return true;
  }
  return false;
}

bool AdjointSolver::suits_two_grids(const AdjointSystem& system, bool has_many_contacts) {
  const double least = settings_.two_grid_cubes * (has_many_contacts ? 1 : steps_of_kept_factor);
  return !have_two_grids_failed_ &&
         workspace_.aggregates().separator_cubes > least * static_cast<double>(system.velocity.size());
}

AdjointSolver::Preconditioner AdjointSolver::two_grids(const AdjointSystem& system) {
  const ContactRows& rows = system.rows;
  const Points places = system.balance.free_node_places(system.velocity);
  const auto grid = std::make_shared<TwoGrid>(workspace_.aggregates(), rows.held);
  const auto coarse = std::make_shared<Cholesky>();
  const PenalisedRows penalised{rows.held, rows.give.cwiseInverse()};
  const SparseMatrix coupling = PenalisedRows{grid->coarse_jacobian(), penalised.penalties}.coupling();
  for (const Curvature curvature : {Curvature::exact, Curvature::positive}) {
    if (!grid->set_bodies(workspace_.tangent(system.forces.at(), curvature), places) ||
        !coarse->factor(grid->coarse_matrix() + coupling))
      continue;
    return [grid, coarse, penalised](const Vector& values) {
      return penalised.solve([&](const Vector& impulse) { return grid->solve(impulse, *coarse); }, values);
    };
  }
  return {};
}

Vector AdjointSolver::solve_directly(const AdjointSystem& system, const Vector& right_side) {
  ++counts_.direct_solves;
  const Unknowns& unknowns = workspace_.unknowns();
  const ContactRows& rows = system.rows;
  const auto size = static_cast<int>(unknowns.coordinates.size());
  std::vector<Eigen::Triplet<double>> entries;
  const Vector masses = inertia_by_node(system);
  SparseMatrix by_node = system.forces.at().span * system.forces.transposed_matrix();
  for (int row = 0; row < by_node.rows(); ++row) {
    by_node.coeffRef(row, row) += masses[row / 3];
    if (const int unknown = unknowns.coordinates.of(row / 3, row % 3); unknown != FreeCoordinates::held)
      entries.emplace_back(row, unknown, 1);
  }
  SparseMatrix follows(by_node.rows(), size);
  follows.setFromTriplets(entries.begin(), entries.end());
  entries.clear();
  const SparseMatrix balance = SparseMatrix(SparseMatrix(follows + system.rigids.moves).transpose()) *
                                   by_node * (follows + system.rigids.pushes) +
                               SparseMatrix(system.rigids.own.transpose());
  for (int column = 0; column < size; ++column) {
    for (SparseMatrix::InnerIterator entry(balance, column); entry; ++entry)
      entries.emplace_back(entry.index(), column, entry.value());
  }
  for (int i = 0; i < rows.size(); ++i) {
    for (SparseRows::InnerIterator entry(rows.held, i); entry; ++entry)
      entries.emplace_back(entry.index(), size + i, rows.mass[i] * entry.value());
    for (SparseRows::InnerIterator entry(rows.pushed, i); entry; ++entry)
      entries.emplace_back(size + i, entry.index(), rows.mass[i] * entry.value());
    entries.emplace_back(size + i, size + i, -rows.mass[i] * rows.give[i] * rows.mass[i]);
  }
  SparseMatrix matrix(right_side.size(), right_side.size());
  matrix.setFromTriplets(entries.begin(), entries.end());

  const Vector scaled = weighted(right_side, rows.mass);
  Vector solution = Vector::Constant(scaled.size(), NAN);
  if (settings_.direct) {
    solution = settings_.direct(matrix, scaled);
  } else if (SparseLu lu; lu.factor(matrix)) {
    solution = lu.solve(scaled);
    solution += lu.solve(scaled - matrix * solution);
  }
  if (!solution.allFinite()) {
    throw SimulationError("gradient",
                          fmt::format("the step to t = {:g} s has none, since its equations are singular",
                                      system.forces.at().time),
                          "A body may be at the point of buckling. Shorten time.step.");
  }
  return weighted(std::move(solution), rows.mass);
}

}  // namespace slipstick
