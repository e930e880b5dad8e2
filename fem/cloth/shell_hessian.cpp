// The second derivatives of a Shell, their approximations, and their sparsity pattern.

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <algorithm>
#include <utility>

#include "fem/cloth/shell.h"

namespace slipstick {
namespace {

using Matrix9 = Eigen::Matrix<double, 9, 9>;

/// Entry (k, i) is the derivative of edge k by corner i.
Matrix3 incidence() { return (Matrix3() << 0, -1, 1, 1, 0, -1, -1, 1, 0).finished(); }

/// Column k is the derivative of edge k's strain by the corners.
Eigen::Matrix<double, 9, 3> strain_gradient(const Matrix3& edges) {
  Eigen::Matrix<double, 9, 3> gradient;
  for (Index i = 0; i < 3; ++i) gradient.middleRows<3>(3 * i) = edges * incidence().col(i).asDiagonal();
  return gradient;
}

/// Column i is the gradient of corner i's shape function, rotated by 90°, times the square root of the area.
Chart weighted_slopes(const Chart& corners) { return edges_of(corners) / (2 * std::sqrt(area_of(corners))); }

/// The geometric stiffness between each two corners, with which tension resists rotation.
Matrix3 geometric_stiffness(const Chart& corners, const Vector3& tension, Curvature curvature) {
  if (curvature == Curvature::exact) return incidence().transpose() * tension.asDiagonal() * incidence();
  Chart turned = edges_of(corners).colwise().reverse();
  turned.row(0) *= -1;
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix2d> stress;
  stress.computeDirect(turned * tension.asDiagonal() * turned.transpose() / area_of(corners));
  const Chart slopes = stress.eigenvectors().transpose() * weighted_slopes(corners);
  return slopes.transpose() * stress.eigenvalues().cwiseMax(0).asDiagonal() * slopes;
}

/// A face's part of Σ moment ∇²θ, from the moments per length. The unsymmetric parts of a hinge's two faces
/// cancel.
Matrix9 moment_stiffness(const Matrix3& edges, const Vector3& moments) {
  const Vector3 area = edges.col(0).cross(edges.col(1));
  const Vector3 lever = area / area.squaredNorm();
  const Matrix3 mirror = (Matrix3::Identity() - 2 * area * lever.transpose()) / area.squaredNorm();
  Vector3 torque = Vector3::Zero();
  std::array<Matrix3, 3> torque_by_edge;
  for (Index k = 0; k < 3; ++k) {
    const Vector3 along = edges.col(k).normalized();
    torque += moments[k] * edges.col(k);
    torque_by_edge[k] = moments[k] * (Matrix3::Identity() - along * along.transpose());
  }
  Matrix9 stiffness;
  for (Index j = 0; j < 3; ++j) {
    const Matrix3 lever_by_corner = mirror * cross_matrix(edges.col(j));
    const Matrix3 torque_by_corner = torque_by_edge[(j + 1) % 3] - torque_by_edge[(j + 2) % 3];
    for (Index i = 0; i < 3; ++i) {
      stiffness.block<3, 3>(3 * i, 3 * j) =
          edges.col(i).dot(torque) * lever_by_corner +
          lever * (incidence()(i, j) * torque + torque_by_corner * edges.col(i)).transpose();
    }
  }
  return (stiffness + stiffness.transpose()) / 2;
}

/// The node, the hinge and the place in it of every corner, in the order of the nodes.
std::vector<std::array<int, 3>> corners_by_node(const auto& hinges) {
  std::vector<std::array<int, 3>> corners;
  corners.reserve(4 * hinges.size());
  for (int e = 0; e < std::ssize(hinges); ++e) {
    for (int i = 0; i < 4; ++i) corners.push_back({hinges[e].nodes[i], e, i});
  }
  std::ranges::stable_sort(corners, {}, [](const auto& corner) { return corner[0]; });
  return corners;
}

}  // namespace

std::array<int, 4> Shell::nodes_of(const Edge& edge) const {
  const std::size_t last = edge.is_border() ? 0 : 1;
  return {first_node_ + edge.ends[0], first_node_ + edge.ends[1], nodes_of(edge.faces[0])[edge.sides[0]],
          nodes_of(edge.faces[last])[edge.sides[last]]};
}

template <class Edges>
std::vector<Shell::Hinge> Shell::hinges(const Edges& edges) const {
  std::vector<Hinge> all;
  all.reserve(topology_.edges.size());
  for (const Edge& edge : topology_.edges) {
    Hinge& hinge = all.emplace_back(Hinge{nodes_of(edge), Eigen::Matrix<double, 3, 4>::Zero()});
    for (Index wing = 0; wing < 2 && !edge.is_border(); ++wing) {
      const Matrix3 e = edges(edge.faces[wing]);
      const Vector3 area = e.col(0).cross(e.col(1));
      const Index k = edge.sides[wing];
      const Vector3 slopes = e.transpose() * e.col(k).normalized() / area.squaredNorm();
      hinge.gradient.col(2 + wing) = slopes[k] * area;
      hinge.gradient.col(wing) += slopes[(k + 1) % 3] * area;
      hinge.gradient.col(1 - wing) += slopes[(k + 2) % 3] * area;
    }
  }
  return all;
}

/// Each laid flat in the xy plane, so that only the gradients' last row is not zero.
std::vector<Shell::Hinge> Shell::flat_hinges() const {
  return hinges([&](int face) {
    return (Matrix3() << edges_of(charts_[face]), Eigen::RowVector3d::Zero()).finished();
  });
}

void Shell::couple(Couplings& couplings) const {
  for (std::size_t face = 0; face < charts_.size(); ++face) join(nodes_of(face), couplings);
  for (Index e = 0; e < std::ssize(topology_.edges); ++e) {
    for (HingeMatrix::InnerIterator entry(bending_, e); entry; ++entry) {
      for (const int node : nodes_of(topology_.edges[e])) {
        for (const int other : nodes_of(topology_.edges[entry.col()])) insert_sorted(other, couplings[node]);
      }
    }
  }
}

void Shell::add_bending(std::span<const Hinge> hinges, double weight, NodeMatrix& matrix) const {
  const auto nodes = static_cast<std::size_t>(nodal_bending_.size());
  // Each hinge's moment gradient, by the nodes that it depends on.
  std::vector<std::pair<int, Vector3>> gradients;
  std::vector<std::size_t> starts{0};
  std::vector<std::size_t> ends_at(nodes, 0);
  for (Index e = 0; e < std::ssize(hinges); ++e) {
    for (HingeMatrix::InnerIterator entry(bending_, e); entry; ++entry) {
      const Hinge& other = hinges[entry.col()];
      for (Index i = 0; i < 4; ++i) {
        const int vertex = other.nodes[i] - first_node_;
        if (ends_at[vertex] <= starts.back()) {
          gradients.emplace_back(vertex, Vector3::Zero());
          ends_at[vertex] = gradients.size();
        }
        gradients[ends_at[vertex] - 1].second += weight * entry.value() * other.gradient.col(i);
      }
    }
    starts.push_back(gradients.size());
  }
  // The columns are long, so each is filled in one go instead of being searched for every block.
  std::vector<Matrix3*> blocks(nodes);
  for (int column = -1; const auto& [node, e, i] : corners_by_node(hinges)) {
    if (std::exchange(column, node) != node) {
      matrix.for_lower_column(node, [&](int row, Matrix3& block) {
        if (const auto vertex = static_cast<std::size_t>(row - first_node_); vertex < nodes)
          blocks[vertex] = &block;
      });
    }
    const Vector3 turn = hinges[e].gradient.col(i);
    for (std::size_t k = starts[e]; k < starts[e + 1]; ++k) {
      const auto& [vertex, gradient] = gradients[k];
      if (first_node_ + vertex < node) continue;
      for (Index axis = 0; axis < 3; ++axis) blocks[vertex]->col(axis) += turn[axis] * gradient;
    }
  }
}

/// The stiffness against deflection, by vertex, if the sheet lay flat.
HingeMatrix Shell::flat_bending(Index nodes) const {
  const std::vector<Hinge> flat = flat_hinges();
  std::vector<Eigen::Triplet<double>> entries;
  for (int e = 0; e < std::ssize(flat); ++e) {
    for (Index i = 0; i < 4; ++i)
      entries.emplace_back(e, flat[e].nodes[i] - first_node_, flat[e].gradient(2, i));
  }
  HingeMatrix angles(angle_count(), nodes);
  angles.setFromTriplets(entries.begin(), entries.end());
  return HingeMatrix(angles.transpose()) * HingeMatrix(bending_ * angles);
}

void Shell::add_hessian(const Points& displacement, const StrainHistory& history, Curvature curvature,
                        NodeMatrix& hessian) const {
  const Evaluation& now = evaluate(displacement, history);
  for (std::size_t face = 0; face < charts_.size(); ++face) {
    const Matrix3 edges = now.edges(face);
    const Eigen::Matrix<double, 9, 3> gradient = strain_gradient(edges);
    const Eigen::Matrix<double, 9, 3> weighted =
        gradient.lazyProduct((1 + now.viscosity) * stiffness_of(face));
    Matrix9 local = weighted.lazyProduct(gradient.transpose());
    const Matrix3 geometric = geometric_stiffness(charts_[face], now.tension(face), curvature);
    for (Index k = 0; k < 9; ++k)
      local.block<3, 3>(3 * (k % 3), 3 * (k / 3)).diagonal().array() += geometric(k);
    if (curvature == Curvature::exact)
      local += moment_stiffness(edges, now.moments(topology_.face_edges[face]));
    hessian.add(nodes_of(face), local);
  }
  add_bending(hinges([&](int face) { return now.edges(face); }), 1 + now.viscosity, hessian);
}

void Shell::add_diagonal(const Points& displacement, const StrainHistory& history,
                         std::span<Matrix3> blocks) const {
  const Evaluation& now = stretch(displacement, {});
  const double weight = 1 + properties_.stiffness_damping / history.span;
  const auto add_face = [&](std::size_t face) {
    const Matrix3 edges = now.edges(face);
    const Matrix3 k = weight * stiffness_of(face);
    const Vector3 tension = now.tension(face);
    for (Index i = 0; i < 3; ++i) {
      const Index a = (i + 1) % 3;
      const Index b = (i + 2) % 3;
      Matrix3& block = blocks[nodes_of(face)[i]];
      block.noalias() += (k(a, a) * edges.col(a) - k(a, b) * edges.col(b)) * edges.col(a).transpose();
      block.noalias() += (k(b, b) * edges.col(b) - k(a, b) * edges.col(a)) * edges.col(b).transpose();
      block.diagonal().array() += std::abs(tension[a] + tension[b]);
    }
  };
  for_each_batch([&](std::size_t b) {
    for (std::size_t e = 0; e < batches_[b].count; ++e) add_face(b * batch_size + e);
  });
  for (Index vertex = 0; vertex < nodal_bending_.size(); ++vertex)
    blocks[first_node_ + vertex].diagonal().array() += weight * nodal_bending_[vertex];
}

void Shell::add_projective_matrix(double span, NodeMatrix& matrix) const {
  const double weight = 1 + properties_.stiffness_damping / span;
  for (std::size_t face = 0; face < charts_.size(); ++face) {
    const Matrix3& membrane = properties_.of(face).membrane;
    const double modulus = std::max(membrane.diagonal().maxCoeff(), 2 * membrane(2, 2));
    const Chart slopes = weighted_slopes(charts_[face]);
    const Matrix3 laplacian = weight * modulus * slopes.transpose() * slopes;
    matrix.add_to_each_axis(nodes_of(face), laplacian);
  }
  std::vector<Hinge> flat = flat_hinges();
  for (Index axis = 0; axis < 3; ++axis) {
    add_bending(flat, weight, matrix);
    for (Hinge& hinge : flat) hinge.gradient.row(2 - axis).swap(hinge.gradient.row((4 - axis) % 3));
  }
}

void Shell::add_nodal_stiffness(Vector& stiffness) const {
  stiffness.segment(first_node_, nodal_bending_.size()) += nodal_bending_;
  for (std::size_t face = 0; face < charts_.size(); ++face) {
    stiffness(nodes_of(face)) += properties_.of(face).membrane.diagonal().maxCoeff() *
                                 weighted_slopes(charts_[face]).colwise().squaredNorm().transpose();
  }
}

}  // namespace slipstick
