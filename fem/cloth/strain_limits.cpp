#include "fem/cloth/strain_limits.h"

#include <Eigen/Geometry>
#include <algorithm>

namespace slipstick {
namespace {

Tensor2 green_strain(const Eigen::Matrix<double, 3, 2>& deformation) {
  return 0.5 * (Tensor2::gram(deformation) - Tensor2{1, {}});
}

}  // namespace

StrainLimits::StrainLimits(const TriangleMesh& rest, std::span<const Chart> charts,
                           std::span<const double> thicknesses, int first_node, const Vector2& stretches,
                           double penalty)
    : limits_((stretches.cwiseAbs2().array() - 1) / 2),
      penalty_(penalty),
      tolerance_(std::max(1e-4, 0.01 * std::min(1 - stretches[0], stretches[1] - 1))) {
  for (std::size_t f = 0; f < charts.size(); ++f) {
    const auto [a, b, c] = rest.triangles[f];
    faces_.push_back({{first_node + a, first_node + b, first_node + c},
                      gradient_over(charts[f], rest.vertices(Eigen::indexing::all, rest.triangles[f])),
                      slopes_of(charts[f]),
                      area_of(charts[f]),
                      thicknesses[f]});
  }
}

StrainLimits::Deformation StrainLimits::Facet::deformation(const Points& displacement) const {
  const Vector3 first = displacement.col(nodes[0]);
  return placed + (displacement.col(nodes[1]) - first) * slopes.col(1).transpose() +
         (displacement.col(nodes[2]) - first) * slopes.col(2).transpose();
}

StrainLimits::Trial StrainLimits::trial(std::size_t face, const Points& displacement,
                                        const InternalVariables* internal) const {
  const Deformation deformation = faces_[face].deformation(displacement);
  if (internal == nullptr) return {deformation, green_strain(deformation), penalty_};
  const double penalty = internal->limit_gain * penalty_;
  const Tensor2 multiplier = Tensor2::of(Vector3(internal->limit_stresses.col(static_cast<Index>(face))));
  return {deformation, green_strain(deformation) + (1 / penalty) * multiplier, penalty};
}

bool StrainLimits::is_within(const Tensor2& strain, double margin) const {
  const double room = std::min(strain.mean - limits_[0], limits_[1] - strain.mean) - margin;
  return room >= 0 && strain.spread() <= room;
}

Tensor2 StrainLimits::excess(const Tensor2& strain) const {
  const auto beyond = [&](double value) { return value - std::clamp(value, limits_[0], limits_[1]); };
  return strain.with_eigenvalues(beyond(strain.greatest()), beyond(strain.least()));
}

void StrainLimits::couple(Couplings& couplings) const {
  for (const Facet& face : faces_) join(face.nodes, couplings);
}

Potentials StrainLimits::measure(const Points& displacement, const StrainHistory& history,
                                 std::span<double> /*strain*/) const {
  Potentials total;
  for (std::size_t f = 0; f < faces_.size(); ++f) {
    const Trial now = trial(f, displacement, history.internal);
    total.penalty += faces_[f].area * now.penalty * excess(now.shifted).squared().mean;
  }
  return total;
}

void StrainLimits::add_gradient(const Points& displacement, const StrainHistory& history,
                                Points& gradient) const {
  for (std::size_t f = 0; f < faces_.size(); ++f) {
    const Trial now = trial(f, displacement, history.internal);
    if (is_within(now.shifted, 0)) continue;
    const Deformation stress =
        now.deformation * (faces_[f].area * now.penalty * excess(now.shifted)).matrix();
    for (int k = 0; k < 3; ++k) gradient.col(faces_[f].nodes[k]) += stress * faces_[f].slopes.col(k);
  }
}

QuickChange StrainLimits::nearby(const Points& displacement, const StrainHistory& history,
                                 double gain) const {
  struct Start {
    Triangle nodes;
    Matrix2 slopes;  ///< Of the second and the third corner.
    Deformation deformation;
    Deformation stress;  ///< Over the penalty.
    Tensor2 shift;       ///< Λ/k
    double weight;
  };
  // Faces that are far from their limits are left out. If one gets there, the next anchor takes it in.
  std::vector<Start> starts;
  for (std::size_t f = 0; f < faces_.size(); ++f) {
    const Trial now = trial(f, displacement, history.internal);
    if (is_within(now.shifted, 30 * tolerance_)) continue;
    starts.push_back({faces_[f].nodes, faces_[f].slopes.rightCols<2>(), now.deformation,
                      now.deformation * excess(now.shifted).matrix(),
                      now.shifted - green_strain(now.deformation), gain * faces_[f].area * now.penalty});
  }
  return [this, starts = std::move(starts), span = history.span](const Quads& moves, Quads& sums) {
    for (const Start& start : starts) {
      const auto [a, b, c] = start.nodes;
      const Vector3 first = span * (moves.col(b) - moves.col(a)).eval().head<3>().cast<double>();
      const Vector3 second = span * (moves.col(c) - moves.col(a)).eval().head<3>().cast<double>();
      const Vector3 warp =
          start.deformation.col(0) + start.slopes(0, 0) * first + start.slopes(0, 1) * second;
      const Vector3 weft =
          start.deformation.col(1) + start.slopes(1, 0) * first + start.slopes(1, 1) * second;
      const Vector3 strain(warp.squaredNorm() - 1, weft.squaredNorm() - 1, warp.dot(weft));
      const Vector3 stress = excess(0.5 * Tensor2::of(strain) + start.shift).entries();
      const Vector3 along = start.weight * (stress[0] * warp + stress[2] * weft - start.stress.col(0));
      const Vector3 across = start.weight * (stress[2] * warp + stress[1] * weft - start.stress.col(1));
      for (int k = 0; k < 2; ++k) {
        const Vector3 force = start.slopes(0, k) * along + start.slopes(1, k) * across;
        const Eigen::Vector4f quad(static_cast<float>(force[0]), static_cast<float>(force[1]),
                                   static_cast<float>(force[2]), 0);
        sums.col(start.nodes[k + 1]) += quad;
        sums.col(a) -= quad;
      }
    }
  };
}

/// A limit counts as reached from `margin` before it.
Eigen::Matrix<double, 9, 9> StrainLimits::hessian_of(const Facet& face, const Trial& now, Curvature curvature,
                                                     double margin) const {
  const Vector2 strains(now.shifted.greatest(), now.shifted.least());
  const Vector2 stresses = strains - strains.cwiseMax(limits_[0]).cwiseMin(limits_[1]);
  const auto is_reached = [&](double strain) {
    return strain < limits_[0] + margin || strain > limits_[1] - margin;
  };
  const Vector2 axis = now.shifted.axis();
  const Matrix2 axes = (Matrix2() << axis, axis.unitOrthogonal()).finished();
  const Deformation deformation = now.deformation * axes;
  const Chart slopes = axes.transpose() * face.slopes;

  // On the principal axes, the two strains and the shear are apart.
  Eigen::Matrix<double, 9, 3> gradient;
  for (Index k = 0; k < 3; ++k) {
    gradient.middleRows<3>(3 * k) << deformation * slopes.col(k).asDiagonal(),
        deformation * slopes.col(k).reverse();
  }
  Vector3 moduli(is_reached(strains[0]) ? 1 : 0, is_reached(strains[1]) ? 1 : 0, 0);
  const double gap = strains[0] - strains[1];
  moduli[2] = (gap > 1e-12 ? (stresses[0] - stresses[1]) / gap : moduli[0]) / 2;
  Eigen::Matrix<double, 9, 9> hessian =
      (gradient * moduli.asDiagonal()).eval().lazyProduct(gradient.transpose());
  const Vector2 tensions = curvature == Curvature::exact ? stresses : stresses.cwiseMax(0);
  const Matrix3 geometric = slopes.transpose() * tensions.asDiagonal() * slopes;
  for (Index k = 0; k < 9; ++k)
    hessian.block<3, 3>(3 * (k % 3), 3 * (k / 3)).diagonal().array() += geometric(k);
  return face.area * now.penalty * hessian;
}

void StrainLimits::add_hessian(const Points& displacement, const StrainHistory& history, Curvature curvature,
                               NodeMatrix& hessian) const {
  for (std::size_t f = 0; f < faces_.size(); ++f) {
    const Trial now = trial(f, displacement, history.internal);
    if (!is_within(now.shifted, 0)) hessian.add(faces_[f].nodes, hessian_of(faces_[f], now, curvature, 0));
  }
}

void StrainLimits::add_diagonal(const Points& displacement, const StrainHistory& history,
                                std::span<Matrix3> blocks) const {
  for (std::size_t f = 0; f < faces_.size(); ++f) {
    const Trial now = trial(f, displacement, history.internal);
    if (is_within(now.shifted, 10 * tolerance_)) continue;
    const Eigen::Matrix<double, 9, 9> hessian =
        hessian_of(faces_[f], now, Curvature::positive, 10 * tolerance_);
    for (Index k = 0; k < 3; ++k) blocks[faces_[f].nodes[k]] += hessian.block<3, 3>(3 * k, 3 * k);
  }
}

void StrainLimits::add_projective_matrix(double /*span*/, NodeMatrix& matrix) const {
  for (const Facet& face : faces_) {
    const Matrix3 laplacian = face.area * penalty_ * face.slopes.transpose() * face.slopes;
    matrix.add_to_each_axis(face.nodes, laplacian);
  }
}

void StrainLimits::add_stresses(const Points& displacement, const InternalVariables& internal,

                                std::span<ElementStress> stresses) const {
  for (std::size_t f = 0; f < faces_.size(); ++f) {
    const Deformation deformation = faces_[f].deformation(displacement);
    const Matrix2 stress = Tensor2::of(Vector3(internal.limit_stresses.col(static_cast<Index>(f)))).matrix();
    stresses[f].cauchy +=
        deformation * stress * deformation.transpose() / (stresses[f].volume_ratio * faces_[f].thickness);
  }
}

double StrainLimits::update(const Points& displacement, InternalVariables& internal) const {
  double worst = 0;
  for (std::size_t f = 0; f < faces_.size(); ++f) {
    const Trial now = trial(f, displacement, &internal);
    const Tensor2 beyond = excess(now.shifted);
    const Tensor2 error = beyond - (now.shifted - green_strain(now.deformation));
    worst = std::max(worst, std::abs(error.mean) + error.spread());
    internal.limit_stresses.col(static_cast<Index>(f)) = now.penalty * beyond.entries();
  }
  return worst / tolerance_;
}

Vector2 StrainLimits::stretch_range(const Points& displacement) const {
  Vector2 squares(INFINITY, 0);
  for (const Facet& face : faces_) {
    const Tensor2 metric = Tensor2::gram(face.deformation(displacement));
    squares = {std::min(squares[0], metric.least()), std::max(squares[1], metric.greatest())};
  }
  return squares.cwiseMax(0).cwiseSqrt();
}

}  // namespace slipstick
