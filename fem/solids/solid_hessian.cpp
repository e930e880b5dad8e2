// The second derivatives of a Solid, and the pattern that they fill.

#include <Eigen/Eigenvalues>
#include <algorithm>

#include "fem/materials/tangents.h"
#include "fem/solids/solid.h"
#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

Matrix3 symmetric_of(const StrainBatch& batch, std::size_t e, double shear_factor) {
  const Vector3 shear = shear_factor * Vector3(batch(e, 3), batch(e, 4), batch(e, 5));
  return Matrix3{{batch(e, 0), shear[0], shear[2]},
                 {shear[0], batch(e, 1), shear[1]},
                 {shear[2], shear[1], batch(e, 2)}};
}

/// ∂(tr strain)/∂F.
Matrix3 swelling_gradient(const TetResponse& response, std::size_t e, const Viscosity& viscosity) {
  if (!viscosity.finite_strain) return Matrix3::Identity();
  return Matrix3::Identity() + matrix_of(response.h, e);
}

/// The viscous tangent without λ's outer product, which the caller averages or not.
Matrix9 viscous_tangent(const TetResponse& response, std::size_t e, const Viscosity& viscosity,
                        Curvature curvature) {
  Matrix3 stress = Matrix3::Zero();
  if (viscosity.finite_strain) {
    stress = 2 * viscosity.moduli.mu * symmetric_of(response.strain_change, e, 1);
    stress.diagonal().array() += viscosity.moduli.lambda * response.swelling(e);
    if (curvature == Curvature::positive) {
      const Eigen::SelfAdjointEigenSolver<Matrix3> eigen(stress);
      stress = eigen.eigenvectors() * eigen.eigenvalues().cwiseMax(0).asDiagonal() *
               eigen.eigenvectors().transpose();
    }
  }
  return green_tangent(swelling_gradient(response, e, viscosity), stress, viscosity.moduli.mu);
}

/// Carries second derivatives by F = Σ xᵢ gᵢᵀ over to the nodes xᵢ.
template <int n>
Eigen::Matrix<double, 3 * n, 3 * n> by_nodes(const Matrix9& tangent, const Eigen::Matrix<double, 3, n>& g) {
  Eigen::Matrix<double, 9, 3 * n> half;
  for (Index i = 0; i < n; ++i) {
    half.template middleCols<3>(3 * i) = g(0, i) * tangent.leftCols<3>() +
                                         g(1, i) * tangent.middleCols<3>(3) +
                                         g(2, i) * tangent.rightCols<3>();
  }
  Eigen::Matrix<double, 3 * n, 3 * n> hessian;
  for (Index i = 0; i < n; ++i) {
    hessian.template middleRows<3>(3 * i) = g(0, i) * half.template topRows<3>() +
                                            g(1, i) * half.template middleRows<3>(3) +
                                            g(2, i) * half.template bottomRows<3>();
  }
  return hessian;
}

/// `moduli` act on the element's mean dilation and swelling.
Eigen::Matrix<double, 30, 30> quadratic_hessian(const BatchElement<10>& element,
                                                std::span<const Matrix9> tangents,
                                                const TetResponse& response, const Viscosity& viscosity,
                                                const Vector2& moduli) {
  Eigen::Matrix<double, 30, 30> hessian = Eigen::Matrix<double, 30, 30>::Zero();
  Eigen::Matrix<double, 30, 2> sums = Eigen::Matrix<double, 30, 2>::Zero();
  double whole = 0;
  for (const std::size_t point : element.own_points()) {
    const double volume = element.batch.volume(point);
    const ControlPoints gradients = element.gradients(point);
    hessian += by_nodes<10>(volume * tangents[point], gradients);
    ControlPoints::Map(&sums(0, 0)) +=
        (volume * matrix_of(response.material.dilation_gradient, point)).eval().lazyProduct(gradients);
    ControlPoints::Map(&sums(0, 1)) +=
        (volume * swelling_gradient(response, point, viscosity)).eval().lazyProduct(gradients);
    whole += volume;
  }
  return hessian + (sums * (moduli / whole).asDiagonal()).eval().lazyProduct(sums.transpose());
}

/// The derivatives of one vertex's summed dilation and swelling by each node around it.
struct Ring {
  std::vector<int> nodes;  ///< Ascending.
  std::vector<Eigen::Matrix<double, 3, 2>> gradients;

  void add(int node, const Vector3& dilation, const Vector3& swelling) {
    const auto position = std::ranges::lower_bound(nodes, node) - nodes.begin();
    if (position == std::ssize(nodes) || nodes[position] != node) {
      nodes.insert(nodes.begin() + position, node);
      gradients.insert(gradients.begin() + position, Eigen::Matrix<double, 3, 2>::Zero());
    }
    gradients[position].col(0) += dilation;
    gradients[position].col(1) += swelling;
  }
};

}  // namespace

void Solid::couple(Couplings& couplings) const {
  Couplings rings(nodal_volumes_.size());
  for (const TetBatch& batch : batches_) {
    for_each_element(batch, [&](const auto& element) {
      const auto nodes = element.nodes();
      join(nodes, couplings);
      if (!properties_.nodal_volume) return;
      for (const int node : nodes) {
        for (const int other : nodes) insert_sorted(other, rings[node - first_node_]);
      }
    });
  }
  for (const std::vector<int>& ring : rings) join(ring, couplings);
}

/// The second derivatives by F, without the parts of the volume terms that are averaged.
void Solid::point_tangents(std::size_t batch, const Evaluation& evaluation, const TetResponse& response,
                           Curvature curvature, std::span<Matrix9> tangents) const {
  const Viscosity& viscosity = evaluation.viscosity;
  Vector2 moduli =
      Vector2(evaluation.dilation_stiffness, viscosity.moduli.lambda) - evaluation.averaged_moduli;
  if (curvature == Curvature::positive) moduli[1] = std::max(moduli[1], 0.0);
  ScalarBatch tension;
  column_of(tension) = column_of(response.tension) / evaluation.kept_shear;
  properties_.material->tangent(response.h, tension, tangents);
  if (evaluation.memory != nullptr) {
    const StrainBatch relaxed = recall(batch, evaluation).stress;
    for (std::size_t e = 0; e < tangents.size(); ++e) {
      tangents[e] *= evaluation.kept_shear;
      if (viscosity.finite_strain)
        tangents[e] -= green_tangent(Matrix3::Zero(), symmetric_of(relaxed, e, 0.5), 0);
    }
  }
  for (std::size_t e = 0; e < tangents.size(); ++e) {
    Matrix9& tangent = tangents[e];
    if (moduli[0] != 0)
      tangent += moduli[0] * outer_square(matrix_of(response.material.dilation_gradient, e));
    if (curvature == Curvature::positive)
      tangent = positive_part(tangent, Matrix3::Identity() + matrix_of(response.h, e));
    if (viscosity.moduli.mu == 0) continue;
    tangent += viscous_tangent(response, e, viscosity, curvature);
    if (moduli[1] != 0) tangent += moduli[1] * outer_square(swelling_gradient(response, e, viscosity));
  }
}

void Solid::add_hessian(const Points& displacement, const StrainHistory& history, Curvature curvature,
                        NodeMatrix& hessian) const {
  const Evaluation evaluation = prepare({&displacement}, history, false);
  Vector2 averaged = evaluation.averaged_moduli;
  if (curvature == Curvature::positive) averaged = averaged.cwiseMax(0);
  const auto add_batch = [&](std::size_t b) {
    const TetBatch& batch = batches_[b];
    TetResponse response;
    respond(b, evaluation, response);
    std::array<Matrix9, batch_size> tangents;
    point_tangents(b, evaluation, response, curvature, std::span(tangents).first(batch.count));
    for (std::size_t e = 0; e < batch.count && !is_quadratic_; ++e) {
      const BatchElement<4> element{batch, e};
      hessian.add(element.nodes(), by_nodes<4>(batch.volume(e) * tangents[e], element.gradients(e)));
    }
    for (std::size_t e = 0; e < batch.count && is_quadratic_; e += gauss_points) {
      const BatchElement<10> element{batch, e};
      hessian.add(element.nodes(),
                  quadratic_hessian(element, tangents, response, evaluation.viscosity, averaged));
    }
  };
  colouring_.for_each_chunk([&](std::size_t begin, std::size_t end) {
    for (std::size_t b = begin; b < end; ++b) add_batch(b);
  });
  if (properties_.nodal_volume) add_nodal_volume_hessian(evaluation, averaged, hessian);
}

void Solid::add_nodal_volume_hessian(const Evaluation& evaluation, const Vector2& moduli,
                                     NodeMatrix& hessian) const {
  std::vector<Ring> rings(nodal_volumes_.size());
  for (std::size_t b = 0; b < batches_.size(); ++b) {
    TetResponse response;
    respond_locally(b, evaluation, response);
    for (std::size_t e = 0; e < batches_[b].count; ++e) {
      const BatchElement<4> element{batches_[b], e};
      const TetVertices weighted = batches_[b].volume(e) / 4 * element.gradients(e);
      const TetVertices dilation = matrix_of(response.material.dilation_gradient, e) * weighted;
      const TetVertices swelling = swelling_gradient(response, e, evaluation.viscosity) * weighted;
      const Tet nodes = element.nodes();
      for (const int centre : nodes) {
        for (Index i = 0; i < 4; ++i)
          rings[centre - first_node_].add(nodes[i], dilation.col(i), swelling.col(i));
      }
    }
  }
  for (Index vertex = 0; vertex < nodal_volumes_.size(); ++vertex) {
    const Ring& ring = rings[vertex];
    for (std::size_t j = 0; j < ring.nodes.size(); ++j) {
      const Eigen::Matrix<double, 3, 2> right =
          ring.gradients[j] * (moduli / nodal_volumes_[vertex]).asDiagonal();
      hessian.for_rows(ring.nodes, ring.nodes[j], [&](std::size_t i, Matrix3& block) {
        const Eigen::Matrix<double, 3, 2>& left = ring.gradients[i];
        for (Index k = 0; k < 3; ++k) block.col(k) += right(k, 0) * left.col(0) + right(k, 1) * left.col(1);
      });
    }
  }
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
      const auto nodes = element.nodes();
      for (const std::size_t point : element.own_points()) {
        const auto gradients = element.gradients(point);
        for (Index i = 0; i < gradients.cols(); ++i) {
          for (Index j = 0; j < gradients.cols(); ++j) {
            matrix.block(nodes[i], nodes[j]).diagonal().array() +=
                weight * batch.volume(point) * gradients.col(i).dot(gradients.col(j));
          }
        }
      }
    });
  }
}

}  // namespace slipstick
