#include "contact/solvers/grid_plan.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "contact/problem/hooks.h"

namespace slipstick {
namespace {

/// A product with its cycle costs as much as a factorisation does for this many `separator_cubes`, both for
/// each unknown. That is for linear tetrahedra, whose nodes have about the second number of neighbours.
constexpr double cubes_of_product = 25;
constexpr double usual_degree = 14;

/// No mesh costs more to factor than a cube of as many nodes, which takes a product for this many of them.
/// Flat elements, as in a boundary layer, put the estimated separators far above that.
constexpr double nodes_per_product_of_cube = 40;

/// A solve on two grids, with a new set-up, costs up to about this many products.
constexpr double usual_products = 50;

/// The coarse level keeps the nodes that contacts touch, and couples them more densely than the mesh does.
/// Beyond this share of all unknowns, its factorisation saves too little.
constexpr double greatest_kept_share = 0.15;

Index kept_unknowns(const SparseRows& jacobian, Index free_nodes) {
  std::vector<bool> is_kept(3 * free_nodes, false);
  is_kept.resize(jacobian.cols(), true);
  for (const int unknown : std::span(jacobian.innerIndexPtr(), jacobian.nonZeros())) is_kept[unknown] = true;
  return std::ranges::count(is_kept, true);
}

}  // namespace

std::optional<GridPlan> plan_grids(const ContactProblem& problem) {
  const Aggregates* aggregates = aggregates_of(problem.balance);
  if (aggregates == nullptr || aggregates->count() == 0) return std::nullopt;
  const std::vector<int>& degrees = aggregates->degrees;
  const auto unknowns = static_cast<double>(problem.velocity.size());
  const double degree =
      std::accumulate(degrees.begin(), degrees.end(), 0.0) / static_cast<double>(degrees.size());
  // Quadratic elements make a product dearer, and the estimated separators thicker than the true ones.
  const double product_cubes =
      cubes_of_product * unknowns * std::pow(std::max(1.0, degree / usual_degree), 3);
  const double affordable =
      std::min(aggregates->separator_cubes / product_cubes, unknowns / 3 / nodes_per_product_of_cube);
  if (affordable < usual_products) return std::nullopt;
  const auto kept = static_cast<double>(kept_unknowns(problem.contacts.jacobian, std::ssize(degrees)));
  if (kept > greatest_kept_share * unknowns) return std::nullopt;
  return GridPlan{aggregates,
                  [&problem](const Vector& velocity) { return free_node_places(problem.balance, velocity); },
                  affordable};
}

}  // namespace slipstick
