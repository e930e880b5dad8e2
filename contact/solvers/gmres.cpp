#include "contact/solvers/gmres.h"

#include <Eigen/Jacobi>
#include <vector>

namespace slipstick {

KrylovSolution gmres(const LinearMap& product, const LinearMap& preconditioner, const Vector& right_side,
                     double tolerance, int max_products) {
  const double size = right_side.norm();
  KrylovSolution solution{Vector::Zero(right_side.size()), 0, size == 0};
  if (size == 0 || !std::isfinite(size)) return solution;

  std::vector<Vector> basis{right_side / size};
  std::vector<Vector> directions;
  std::vector<Eigen::JacobiRotation<double>> rotations;
  Matrix triangle = Matrix::Zero(max_products + 1, max_products);
  Vector target = size * Vector::Unit(max_products + 1, 0);
  while (solution.products < max_products && !solution.converged) {
    const Index k = solution.products++;
    directions.push_back(preconditioner(basis[k]));
    Vector next = product(directions[k]);
    auto column = triangle.col(k);
    for (Index i = 0; i <= k; ++i) {
      column[i] = basis[i].dot(next);
      next -= column[i] * basis[i];
    }
    column[k + 1] = next.norm();
    basis.emplace_back(next / column[k + 1]);

    for (Index i = 0; i < k; ++i) column.applyOnTheLeft(i, i + 1, rotations[i].adjoint());
    rotations.emplace_back().makeGivens(column[k], column[k + 1]);
    column.applyOnTheLeft(k, k + 1, rotations[k].adjoint());
    target.applyOnTheLeft(k, k + 1, rotations[k].adjoint());
    solution.converged = std::abs(target[k + 1]) <= tolerance * size;
  }
  const Index count = solution.products;
  const Vector weights =
      triangle.topLeftCorner(count, count).triangularView<Eigen::Upper>().solve(target.head(count));
  for (Index i = 0; i < count; ++i) solution.values += weights[i] * directions[i];
  if (!solution.values.allFinite()) return {Vector::Zero(right_side.size()), solution.products};
  return solution;
}

}  // namespace slipstick
