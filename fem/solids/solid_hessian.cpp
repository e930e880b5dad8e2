// The second derivatives of a Solid, and the pattern that they fill.

#include <algorithm>

#include "fem/materials/tangents.h"
#include "fem/solids/solid.h"
#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

template <std::size_t n>
auto table_of(Batch<n>& batch) {
  return Eigen::Array<double, batch_size, n>::Map(&batch(0));
}

/// ∂(tr strain)/∂F, which is F for Green's strain.
MatrixBatch swelling_gradients(const TetResponse& response, const Viscosity& viscosity) {
  MatrixBatch gradients = viscosity.finite_strain ? response.h : MatrixBatch{};
  for (const Index diagonal : {0, 4, 8}) table_of(gradients).col(diagonal) += 1;
  return gradients;
}

/// Takes from the tangents what a constant second Piola stress with doubled shears gives.
void subtract_stress_tangent(const StrainBatch& doubled, TangentBatch& tangents) {
  StrainBatch stress = doubled;
  table_of(stress).rightCols<3>() /= 2;
  MatrixBatch whole;
  table_of(whole) = -table_of(stress)(Eigen::indexing::all, std::array{0, 3, 5, 3, 1, 4, 5, 4, 2});
  add_green_tangent({}, whole, 0, tangents);
}

/// Where each entry of each block between two corners lies in a StiffnessBatch.
constexpr auto block_offsets = [] {
  std::array<std::array<std::uint16_t, 9>, 16> offsets{};
  for (std::size_t block = 0; block < 16; ++block) {
    for (std::size_t k = 0; k < 9; ++k) {
      offsets[block][k] = static_cast<std::uint16_t>(
          batch_size * symmetric_entry(3 * (block % 4) + k % 3, 3 * (block / 4) + k / 3));
    }
  }
  return offsets;
}();

void add_linear_elements(const TetBatch& batch, const TangentBatch& tangents, NodeMatrix& hessian) {
  StiffnessBatch stiffness;
  write_stiffness(batch, tangents, stiffness);
  for (std::size_t e = 0; e < batch.count; ++e) {
    hessian.add_blocks(BatchElement<4>{batch, e}.nodes(), [&](Index i, Index j) {
      return Matrix3::NullaryExpr([own = &stiffness(e), &offsets = block_offsets[i + 4 * j]](
                                      Index row, Index column) { return own[offsets[row + 3 * column]]; });
    });
  }
}

/// Carries second derivatives by F = Σ xᵢ gᵢᵀ over to the nodes xᵢ.
Eigen::Matrix<double, 30, 30> by_nodes(const Matrix9& tangent, const ControlPoints& g) {
  constexpr int n = 10;
  Eigen::Matrix<double, 9, 3 * n> half;
  for (Index i = 0; i < n; ++i) {
    half.middleCols<3>(3 * i) = g(0, i) * tangent.leftCols<3>() + g(1, i) * tangent.middleCols<3>(3) +
                                g(2, i) * tangent.rightCols<3>();
  }
  Eigen::Matrix<double, 3 * n, 3 * n> hessian;
  for (Index i = 0; i < n; ++i) {
    hessian.middleRows<3>(3 * i) =
        g(0, i) * half.topRows<3>() + g(1, i) * half.middleRows<3>(3) + g(2, i) * half.bottomRows<3>();
  }
  return hessian;
}

/// `moduli` act on the element's mean dilation and swelling.
Eigen::Matrix<double, 30, 30> quadratic_hessian(const BatchElement<10>& element, const TangentBatch& tangents,
                                                const TetResponse& response, const MatrixBatch& swellings,
                                                const Vector2& moduli) {
  Eigen::Matrix<double, 30, 30> hessian = Eigen::Matrix<double, 30, 30>::Zero();
  Eigen::Matrix<double, 30, 2> sums = Eigen::Matrix<double, 30, 2>::Zero();
  double whole = 0;
  for (const std::size_t point : element.own_points()) {
    const double volume = element.batch.volume(point);
    const ControlPoints gradients = element.gradients(point);
    hessian += by_nodes(volume * matrix_of(tangents, point), gradients);
    ControlPoints::Map(&sums(0, 0)) +=
        (volume * matrix_of(response.material.dilation_gradient, point)).eval().lazyProduct(gradients);
    ControlPoints::Map(&sums(0, 1)) += (volume * matrix_of(swellings, point)).eval().lazyProduct(gradients);
    whole += volume;
  }
  return hessian + (sums * (moduli / whole).asDiagonal()).eval().lazyProduct(sums.transpose());
}

/// Adds the derivatives of each element's shares of the dilation and the swelling at its vertices.
void add_ring_slopes(const TetBatch& batch, const TetResponse& response, const MatrixBatch& swellings,
                     const VertexRings& rings, VertexRings::Slopes& slopes) {
  for (std::size_t e = 0; e < batch.count; ++e) {
    const BatchElement<4> element{batch, e};
    const TetVertices weighted = batch.volume(e) / 4 * element.gradients(e);
    rings.add_element(element.nodes(), matrix_of(response.material.dilation_gradient, e) * weighted,
                      matrix_of(swellings, e) * weighted, slopes);
  }
}

}  // namespace

void Solid::couple(Couplings& couplings) const {
  for (const TetBatch& batch : batches_)
    for_each_element(batch, [&](const auto& element) { join(element.nodes(), couplings); });
  rings_.couple(couplings);
}

/// The second derivatives by F, without the parts of the volume terms that are averaged.
void Solid::point_tangents(std::size_t batch, const Evaluation& evaluation, const TetResponse& response,
                           const MatrixBatch& swelling_gradients, Curvature curvature,
                           TangentBatch& tangents) const {
  const Viscosity& viscosity = evaluation.viscosity;
  Vector2 moduli =
      Vector2(evaluation.dilation_stiffness, viscosity.moduli.lambda) - evaluation.averaged_moduli;
  if (curvature == Curvature::positive) moduli[1] = std::max(moduli[1], 0.0);
  ScalarBatch tension;
  column_of(tension) = column_of(response.tension) / evaluation.kept_shear;
  evaluate_tangents(*properties_.material, response.h, tension, batches_[batch].count, tangents);
  if (evaluation.memory != nullptr) {
    table_of(tangents) *= evaluation.kept_shear;
    if (viscosity.finite_strain) subtract_stress_tangent(recall(batch, evaluation).stress, tangents);
  }
  if (moduli[0] != 0) add_outer_square(moduli[0], response.material.dilation_gradient, tangents);
  if (curvature == Curvature::positive) keep_positive_part(response.h, tangents);
  if (viscosity.moduli.mu == 0) return;
  MatrixBatch stress{};
  if (viscosity.finite_strain) {
    write_viscous_stress(response, viscosity, stress);
    if (curvature == Curvature::positive) keep_positive_part(stress);
  }
  add_green_tangent(swelling_gradients, stress, viscosity.moduli.mu, tangents);
  if (moduli[1] != 0) add_outer_square(moduli[1], swelling_gradients, tangents);
}

void Solid::add_hessian(const Points& displacement, const StrainHistory& history, Curvature curvature,
                        NodeMatrix& hessian) const {
  const Evaluation evaluation = prepare({&displacement}, history, false);
  Vector2 averaged = evaluation.averaged_moduli;
  if (curvature == Curvature::positive) averaged = averaged.cwiseMax(0);
  VertexRings::Slopes slopes = rings_.no_slopes();
  colouring_.for_each_chunk([&](std::size_t begin, std::size_t end) {
    TetResponse response;
    TangentBatch tangents{};
    for (std::size_t b = begin; b < end; ++b) {
      const TetBatch& batch = batches_[b];
      respond(b, evaluation, response);
      const MatrixBatch swellings = swelling_gradients(response, evaluation.viscosity);
      point_tangents(b, evaluation, response, swellings, curvature, tangents);
      if (!is_quadratic_) add_linear_elements(batch, tangents, hessian);
      for (std::size_t e = 0; e < batch.count && is_quadratic_; e += gauss_points) {
        const BatchElement<10> element{batch, e};
        hessian.add(element.nodes(), quadratic_hessian(element, tangents, response, swellings, averaged));
      }
      if (properties_.nodal_volume) add_ring_slopes(batch, response, swellings, rings_, slopes);
    }
  });
  if (properties_.nodal_volume) rings_.add_squares(slopes, averaged, nodal_volumes_, hessian);
}

void Solid::add_diagonal(const Points& displacement, const StrainHistory& history,
                         std::span<Matrix3> blocks) const {
  // Over all directions, a node has about half the stiffness that a pressure wave meets.
  Vector stiffness = Vector::Zero(displacement.cols());
  add_nodal_stiffness(stiffness);
  stiffness *= (1 + properties_.stiffness_damping / history.span) / 2;
  for (Index node = first_node_; node < first_node_ + nodal_volumes_.size(); ++node)
    blocks[node].diagonal().array() += stiffness[node];
}

void Solid::add_projective_matrix(double span, NodeMatrix& matrix) const {
  // 2μ is exact for `arap`. A uniform swelling meets 2μ + 3λ, and the iteration needs over half of that.
  const Lame lame = properties_.material->linearised();
  const double weight =
      (2 * lame.mu + 1.5 * std::max(lame.lambda, 0.0)) * (1 + properties_.stiffness_damping / span);
  for (const TetBatch& batch : batches_) {
    for_each_element(batch, [&](const auto& element) {
      for (const std::size_t point : element.own_points()) {
        const auto gradients = element.gradients(point);
        matrix.add_to_each_axis(
            element.nodes(),
            (weight * batch.volume(point) * gradients.transpose().lazyProduct(gradients)).eval());
      }
    });
  }
}

}  // namespace slipstick
