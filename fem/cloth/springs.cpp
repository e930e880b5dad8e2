#include "fem/cloth/springs.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "fem/cloth/sheet.h"
#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

/// A spring counts as at least this part of its rest length, which keeps its force finite.
constexpr double shortest = 1e-9;

/// A thread measures this many springs at a time, which takes about 20 µs.
constexpr Index springs_in_range = 4096;

double cosine_at(const Points& x, int corner, int a, int b) {
  return (x.col(a) - x.col(corner)).normalized().dot((x.col(b) - x.col(corner)).normalized());
}

/// The ends of each two springs that meet within 25° of a straight line.
std::set<std::pair<int, int>> straight_runs(const Points& x,
                                            const std::vector<std::vector<int>>& neighbours) {
  std::set<std::pair<int, int>> ends;
  for (int middle = 0; middle < std::ssize(neighbours); ++middle) {
    for (const int a : neighbours[middle]) {
      for (const int b : neighbours[middle]) {
        if (a < b && cosine_at(x, middle, a, b) < -0.9) ends.emplace(a, b);
      }
    }
  }
  return ends;
}

void add_between(const std::array<int, 2>& nodes, const Matrix3& block, NodeMatrix& matrix) {
  matrix.add_blocks(nodes, [&](Index i, Index j) -> Matrix3 { return (i == j ? 1 : -1) * block; });
}

}  // namespace

/// The gradient at the second node is `tension` times `edge`.
struct Springs::Response {
  Vector3 edge;
  double extension;  ///< m
  double strain;     ///< The extension to first order, and quadratic in displacement.
  double change;     ///< Of that, from the strain rate's base.
  double tension;    ///< N/m
  double axial;      ///< The stiffness that `edge` times its transpose gets beside the tension's, N/m³.

  Matrix3 stiffness(double across) const {
    return axial * edge * edge.transpose() + across * Matrix3::Identity();
  }
};

Springs::Springs(const TriangleMesh& rest, int first_node, const SpringProperties& properties)
    : rest_(rest), first_node_(first_node), properties_(properties) {
  const Points& x = rest.vertices;
  const auto add = [&](int a, int b, double stiffness) {
    if (stiffness == 0) return;
    springs_.push_back(
        {{first_node + a, first_node + b}, x.col(b) - x.col(a), (x.col(b) - x.col(a)).norm(), stiffness});
  };
  std::vector<std::vector<int>> neighbours(x.cols());
  for (const Edge& edge : Topology(rest.triangles).edges) {
    const auto [a, b] = edge.ends;
    if (!edge.is_border()) {
      const int c = rest.triangles[edge.faces[0]][edge.sides[0]];
      const int d = rest.triangles[edge.faces[1]][edge.sides[1]];
      const Eigen::Vector4d cosines(cosine_at(x, c, a, b), cosine_at(x, d, a, b), cosine_at(x, a, c, d),
                                    cosine_at(x, b, c, d));
      if (cosines.cwiseAbs().maxCoeff() < 0.2) {
        add(a, b, properties.shear);
        add(c, d, properties.shear);
        continue;
      }
    }
    // A seam of three panels lists its edge twice.
    if (std::ranges::count(neighbours[a], b) > 0) continue;
    add(a, b, properties.structural);
    neighbours[a].push_back(b);
    neighbours[b].push_back(a);
  }
  for (const auto& [a, b] : straight_runs(x, neighbours)) add(a, b, properties.bend);
}

void Springs::soften(const Vector& bearable) {
  Vector sums = Vector::Zero(first_node_ + bearable.size());
  add_nodal_stiffness(sums);
  for (Spring& spring : springs_) {
    double kept = 1;
    for (const int node : spring.nodes) kept = std::min(kept, bearable[node - first_node_] / sums[node]);
    spring.stiffness *= kept;
    least_kept_ = std::min(least_kept_, kept);
  }
}

inline Springs::Response Springs::respond(std::size_t index, const Points& displacement,
                                          const StrainHistory& history) const {
  const Spring& spring = springs_[index];
  const Vector3 move = displacement.col(spring.nodes[1]) - displacement.col(spring.nodes[0]);
  const Vector3 edge = spring.rest + move;
  const double length = std::max(edge.norm(), shortest * spring.length);
  const double strain = (spring.rest + move / 2).dot(move) / spring.length;
  const double extension = 2 * strain * spring.length / (length + spring.length);
  const double change = history.base.empty() ? 0 : strain - history.base[index];
  const double viscosity =
      history.base.empty() ? 0 : properties_.stiffness_damping / (history.span * spring.length);
  return {edge,
          extension,
          strain,
          change,
          spring.stiffness * (extension / length + viscosity * change),
          spring.stiffness * (spring.length / (length * length * length) + viscosity / spring.length)};
}

void Springs::couple(Couplings& couplings) const {
  for (const Spring& spring : springs_) join(spring.nodes, couplings);
  // A pressure couples each face's corners, whether or not springs do.
  for (const auto& [a, b, c] : rest_.triangles)
    join(std::array{first_node_ + a, first_node_ + b, first_node_ + c}, couplings);
}

Potentials Springs::measure(const Points& displacement, const StrainHistory& history,
                            std::span<double> strain) const {
  const double viscosity = properties_.stiffness_damping / history.span;
  return sum_over_ranges(std::ssize(springs_), springs_in_range, [&](Index begin, Index end) {
    Potentials total;
    for (Index s = begin; s < end; ++s) {
      const Response now = respond(s, displacement, history);
      strain[s] = now.strain;
      total.elastic += springs_[s].stiffness * now.extension * now.extension / 2;
      total.viscous += springs_[s].stiffness * viscosity * now.change * now.change / 2;
    }
    return total;
  });
}

void Springs::add_gradient(const Points& displacement, const StrainHistory& history, Points& gradient) const {
  for (std::size_t s = 0; s < springs_.size(); ++s) {
    const Response now = respond(s, displacement, history);
    gradient.col(springs_[s].nodes[0]) -= now.tension * now.edge;
    gradient.col(springs_[s].nodes[1]) += now.tension * now.edge;
  }
}

void Springs::conjugate_stress(std::span<const double> strain, const StrainHistory& history,
                               std::span<double> stress) const {
  for (std::size_t s = 0; s < springs_.size(); ++s) {
    const double rest = springs_[s].length;
    const double length = rest * std::sqrt(std::max(1 + 2 * strain[s] / rest, shortest * shortest));
    const double extension = 2 * strain[s] * rest / (length + rest);
    const double rate = history.base.empty() ? 0 : (strain[s] - history.base[s]) / history.span;
    stress[s] = springs_[s].stiffness * (extension * rest / length + properties_.stiffness_damping * rate);
  }
}

void Springs::add_stress_gradient(const Points& displacement, std::span<const double> stress,
                                  Points& gradient) const {
  for (std::size_t s = 0; s < springs_.size(); ++s) {
    const auto& [nodes, rest, length, stiffness] = springs_[s];
    const Vector3 pull =
        stress[s] / length * (rest + (displacement.col(nodes[1]) - displacement.col(nodes[0])));
    gradient.col(nodes[0]) -= pull;
    gradient.col(nodes[1]) += pull;
  }
}

void Springs::add_hessian(const Points& displacement, const StrainHistory& history, Curvature curvature,
                          NodeMatrix& hessian) const {
  for (std::size_t s = 0; s < springs_.size(); ++s) {
    Response now = respond(s, displacement, history);
    if (curvature == Curvature::positive && now.tension < 0) {
      now.axial = std::max(0.0, now.axial + now.tension / now.edge.squaredNorm());
      now.tension = 0;
    }
    add_between(springs_[s].nodes, now.stiffness(now.tension), hessian);
  }
}

void Springs::add_diagonal(const Points& displacement, const StrainHistory& history,
                           std::span<Matrix3> blocks) const {
  for (std::size_t s = 0; s < springs_.size(); ++s) {
    Response now = respond(s, displacement, {});
    now.axial *= 1 + properties_.stiffness_damping / history.span;
    for (const int node : springs_[s].nodes) blocks[node] += now.stiffness(std::abs(now.tension));
  }
}

void Springs::add_projective_matrix(double span, NodeMatrix& matrix) const {
  const double weight = 1 + properties_.stiffness_damping / span;
  for (const Spring& spring : springs_)
    add_between(spring.nodes, weight * spring.stiffness * Matrix3::Identity(), matrix);
}

void Springs::add_nodal_stiffness(Vector& stiffness) const {
  for (const Spring& spring : springs_) stiffness(spring.nodes).array() += spring.stiffness;
}

std::vector<ElementStress> Springs::stresses(const Points& displacement) const {
  // Each spring's virial goes half to each end, and a triangle takes the mean stress of its corners.
  std::vector<Matrix3> virials(rest_.vertices.cols(), Matrix3::Zero());
  for (std::size_t s = 0; s < springs_.size(); ++s) {
    const Response now = respond(s, displacement, {});
    for (const int node : springs_[s].nodes)
      virials[node - first_node_] += now.tension / 2 * now.edge * now.edge.transpose();
  }
  const TriangleMesh now{rest_.vertices + displacement.middleCols(first_node_, rest_.vertices.cols()),
                         rest_.triangles};
  const Vector volumes = properties_.thickness * nodal_areas(now);
  std::vector<ElementStress> stresses;
  stresses.reserve(now.triangles.size());
  for (const Triangle& face : now.triangles) {
    Matrix3 mean = Matrix3::Zero();
    for (const int vertex : face) mean += virials[vertex] / (3 * volumes[vertex]);
    const auto edges_in = [&](const Points& x) -> Eigen::Matrix<double, 3, 2> {
      return x(Eigen::indexing::all, {face[1], face[2]}).colwise() - x.col(face[0]);
    };
    const auto rest = edges_in(rest_.vertices);
    stresses.push_back({mean,
                        area_vector(now.vertices, face).norm() / area_vector(rest_.vertices, face).norm(),
                        left_stretch(edges_in(now.vertices), rest.transpose() * rest)});
  }
  return stresses;
}

}  // namespace slipstick
