#include "contact/solvers/gmres.h"

#include <Eigen/Jacobi>
#include <vector>

namespace slipstick {

std::optional<Vector> gmres(const LinearMap& product, const LinearMap& preconditioner,
                            const Vector& right_side, double tolerance, int max_products) {
  const double size = right_side.norm();
  if (size == 0) return right_side;
  if (!std::isfinite(size)) return std::nullopt;

  std::vector<Vector> basis{right_side / size};
  std::vector<Vector> directions;
  std::vector<Eigen::JacobiRotation<double>> rotations;
  Matrix triangle = Matrix::Zero(max_products + 1, max_products);
  Vector target = size * Vector::Unit(max_products + 1, 0);
  for (Index k = 0; k < max_products; ++k) {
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
    if (!(std::abs(target[k + 1]) <= tolerance * size)) continue;

    const Vector weights =
        triangle.topLeftCorner(k + 1, k + 1).triangularView<Eigen::Upper>().solve(target.head(k + 1));
    Vector solution = Vector::Zero(right_side.size());
    for (Index i = 0; i <= k; ++i) solution += weights[i] * directions[i];
    if (solution.allFinite()) return solution;
    break;
  }
  return std::nullopt;
}

}  // namespace slipstick
