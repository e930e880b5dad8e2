#include "geometry/mesh/quadratic.h"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>

namespace slipstick {
namespace {

/// Three of a face's six nodes.
struct Triple {
  std::array<int, 3> nodes;
  double weight = 0;
};

/// A face's basis functions, and their derivatives by its two coordinates.
Eigen::Matrix<double, 3, 6> face_basis(double s, double t) {
  const Vector3 at(1 - s - t, s, t);
  const Eigen::Matrix<double, 2, 3> slopes{{-1, 1, 0}, {-1, 0, 1}};
  Eigen::Matrix<double, 3, 6> basis;
  for (int k = 0; k < 3; ++k) {
    const int next = (k + 1) % 3;
    basis.col(k) << at[k] * at[k], 2 * at[k] * slopes.col(k);
    basis.col(3 + k) << 2 * at[k] * at[next], 2 * (at[k] * slopes.col(next) + at[next] * slopes.col(k));
  }
  return basis;
}

// The volume under a face is ∫ x · (xₛ × xₜ) / 3, a sum over the determinants of any three control points.
// Each of those is a triangle's. The integrals are of degree four, and a collapsed 3 × 3 Gauss rule gives
// them.
std::vector<Triple> weigh_triples() {
  const double offset = std::sqrt(0.15);
  const std::array<std::pair<double, double>, 3> rule{
      {{0.5 - offset, 5.0 / 18}, {0.5, 8.0 / 18}, {0.5 + offset, 5.0 / 18}}};
  std::vector<Triple> triples;
  for (int a = 0; a < 6; ++a) {
    for (int b = a + 1; b < 6; ++b) {
      for (int c = b + 1; c < 6; ++c) triples.push_back({{a, b, c}});
    }
  }
  for (const auto& [s, across] : rule) {
    for (const auto& [share, along] : rule) {
      const Eigen::Matrix<double, 3, 6> basis = face_basis(s, share * (1 - s));
      for (Triple& triple : triples)
        triple.weight +=
            2 * across * along * (1 - s) * Matrix3(basis(Eigen::indexing::all, triple.nodes)).determinant();
    }
  }
  return triples;
}

}  // namespace

Barycentric barycentric(const TetVertices& x, const Vector3& point) {
  const TetVertices gradient = volume_gradient(x) / signed_volume(x);
  return Barycentric::Ones() -
         (gradient.array() * (x.colwise() - point).array()).colwise().sum().matrix().transpose();
}

Barycentric gauss_point(int k) {
  return Barycentric::Constant(gauss_least) + gauss_excess * Barycentric::Unit(k);
}

Eigen::Matrix<double, 10, 4> tangent_weights(const Barycentric& at) {
  Eigen::Matrix<double, 10, 4> weights = Eigen::Matrix<double, 10, 4>::Zero();
  for (int k = 0; k < 16; ++k) weights(node_between[k % 4][k / 4], k % 4) = at[k / 4];
  return weights;
}

Eigen::Vector<double, 10> bernstein(const Barycentric& at) { return tangent_weights(at) * at; }

double gauss_volume(const ControlPoints& x, int k) {
  return 8.0 / gauss_points *
         signed_volume((x.colwise() - x.col(0)).lazyProduct(tangent_weights(gauss_point(k))));
}

Barycentric curved_barycentric(const ControlPoints& x, const Vector3& point) {
  constexpr int most_iterations = 12;
  constexpr double tolerance = 1e-10;
  const ControlPoints near = x.colwise() - point;
  Barycentric at = barycentric(near.leftCols<4>(), Vector3::Zero());
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    const TetVertices tangent = near.lazyProduct(tangent_weights(at));
    const Barycentric change = (barycentric(tangent, Vector3::Zero()) - at) / 2;
    at += change;
    if (change.norm() < tolerance) return at;
  }
  return Barycentric::Constant(NAN);
}

std::array<Triangle, 4> control_net(const QuadraticFace& face) {
  const auto [a, b, c, ab, bc, ca] = face;
  return {{{a, ab, ca}, {b, bc, ab}, {c, ca, bc}, {ab, bc, ca}}};
}

QuadraticFace face_of_net(std::span<const Triangle, 4> net) {
  return {net[0][0], net[1][0], net[2][0], net[3][0], net[3][1], net[3][2]};
}

void add_equivalent_triangles(const QuadraticFace& face, std::vector<Triangle>& triangles,
                              std::vector<double>& weights) {
  static const std::vector<Triple> triples = weigh_triples();
  for (const auto& [nodes, weight] : triples) {
    triangles.push_back({face[nodes[0]], face[nodes[1]], face[nodes[2]]});
    weights.push_back(weight);
  }
}

EdgeNodes::EdgeNodes(std::span<const Tet> tets, int end) {
  ends_.reserve(tet_edges.size() * tets.size());
  for (const Tet& tet : tets) {
    for (const auto& [a, b] : tet_edges)
      ends_.push_back({std::min(tet[a], tet[b]), std::max(tet[a], tet[b])});
  }
  std::ranges::sort(ends_);
  ends_.erase(std::unique(ends_.begin(), ends_.end()), ends_.end());
  ends_.shrink_to_fit();
  first_ = end - count();
}

int EdgeNodes::between(int a, int b) const {
  const std::array ends{std::min(a, b), std::max(a, b)};
  const auto found = std::ranges::lower_bound(ends_, ends);
  return found != ends_.end() && *found == ends ? first_ + static_cast<int>(found - ends_.begin()) : -1;
}

QuadraticTet EdgeNodes::nodes_of(const Tet& tet) const {
  QuadraticTet nodes{tet[0], tet[1], tet[2], tet[3]};
  for (std::size_t k = 4; const auto& [a, b] : tet_edges) nodes[k++] = between(tet[a], tet[b]);
  return nodes;
}

QuadraticFace EdgeNodes::nodes_of(const Triangle& face) const {
  const auto [a, b, c] = face;
  return {a, b, c, between(a, b), between(b, c), between(c, a)};
}

std::vector<int> EdgeNodes::with_edges(std::vector<int> corners) const {
  std::vector<int> edges;
  for (const int corner : corners) {
    auto edge = std::ranges::lower_bound(ends_, std::array{corner, corner});
    for (; edge != ends_.end() && (*edge)[0] == corner; ++edge) {
      if (std::ranges::binary_search(corners, (*edge)[1]))
        edges.push_back(first_ + static_cast<int>(edge - ends_.begin()));
    }
  }
  corners.insert(corners.end(), edges.begin(), edges.end());
  return corners;
}

void EdgeNodes::gather(double own, double of_ends, Eigen::Ref<Matrix>& by_node) const {
  for (int node = first_; const auto& [a, b] : ends_) {
    by_node.col(node) = own * by_node.col(node) + of_ends * (by_node.col(a) + by_node.col(b));
    ++node;
  }
}

void EdgeNodes::scatter(double own, double to_ends, Eigen::Ref<Matrix>& by_node) const {
  for (int node = first_; const auto& ends : ends_) {
    for (const int end : ends) by_node.col(end) += to_ends * by_node.col(node);
    by_node.col(node++) *= own;
  }
}

}  // namespace slipstick
