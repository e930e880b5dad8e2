#include "fem/loads/surface_loads.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <set>

namespace slipstick {
namespace {

Vector3 deformed_edge(const Points& rest, const Points& displacement, int from, int to) {
  return (rest.col(to) - rest.col(from)) + (displacement.col(to) - displacement.col(from));
}

Vector3 relative_wind(const Points& velocity, const Triangle& face, const Airflow& air) {
  return air.velocity - (velocity.col(face[0]) + velocity.col(face[1]) + velocity.col(face[2])) / 3;
}

}  // namespace

std::vector<Triangle> faces_within(std::span<const Triangle> surface, std::span<const int> nodes) {
  std::vector<Triangle> faces;
  for (const Triangle& face : surface) {
    if (std::ranges::all_of(face, [&](int node) { return std::ranges::binary_search(nodes, node); })) {
      faces.push_back(face);
    }
  }
  return faces;
}

Vector load_shares(const Points& rest, std::span<const Triangle> surface, std::span<const int> nodes) {
  Vector shares = Vector::Zero(std::ssize(nodes));
  const auto share_of = [&](int node) -> double& {
    return shares[std::ranges::lower_bound(nodes, node) - nodes.begin()];
  };
  for (const Triangle& face : faces_within(surface, nodes)) {
    for (const int node : face) share_of(node) += area_vector(rest, face).norm();
  }
  if (shares.sum() > 0) return shares / shares.sum();

  std::set<std::pair<int, int>> edges;
  for (const Triangle& face : surface) {
    for (int k = 0; k < 3; ++k) {
      const auto [a, b] = std::minmax(face[k], face[(k + 1) % 3]);
      if (std::ranges::binary_search(nodes, a) && std::ranges::binary_search(nodes, b)) edges.emplace(a, b);
    }
  }
  for (const auto& [a, b] : edges) {
    for (const int node : {a, b}) share_of(node) += (rest.col(a) - rest.col(b)).norm();
  }
  if (edges.empty()) shares.setOnes();
  return shares / shares.sum();
}

Vector3 deformed_area(const Points& rest, const Points& displacement, const Triangle& face) {
  return deformed_edge(rest, displacement, face[0], face[1])
             .cross(deformed_edge(rest, displacement, face[0], face[2])) /
         2;
}

void add_pressure_force(const Points& rest, const Points& displacement, std::span<const Triangle> faces,
                        double pressure, Points& force) {
  for (const Triangle& face : faces) {
    const Vector3 third = -pressure / 3 * deformed_area(rest, displacement, face);
    for (const int node : face) force.col(node) += third;
  }
}

void add_pressure_stiffness(const Points& rest, const Points& displacement, std::span<const Triangle> faces,
                            double pressure, NodeMatrix& stiffness) {
  using Jacobian = Eigen::Matrix<double, 3, 9>;
  Jacobian first_edge;
  Jacobian second_edge;
  first_edge << -Matrix3::Identity(), Matrix3::Identity(), Matrix3::Zero();
  second_edge << -Matrix3::Identity(), Matrix3::Zero(), Matrix3::Identity();
  for (const Triangle& face : faces) {
    const Jacobian twice_area =
        cross_jacobian(deformed_edge(rest, displacement, face[0], face[1]), first_edge,
                       deformed_edge(rest, displacement, face[0], face[2]), second_edge);
    const Eigen::Matrix<double, 9, 9> local = pressure / 6 * twice_area.replicate<3, 1>();
    stiffness.add(face, Eigen::Matrix<double, 9, 9>((local + local.transpose()) / 2));
  }
}

void add_wind_force(const Points& rest, const Points& displacement, const Points& velocity,
                    std::span<const Triangle> faces, const Airflow& air, Points& force) {
  for (const Triangle& face : faces) {
    const Vector3 area = deformed_area(rest, displacement, face);
    const double flow = area.dot(relative_wind(velocity, face, air));
    if (flow == 0) continue;
    const Vector3 third = air.coefficient * std::abs(flow) * flow / (3 * area.squaredNorm()) * area;
    for (const int node : face) force.col(node) += third;
  }
}

void add_wind_damping(const Points& rest, const Points& displacement, const Points& velocity,
                      std::span<const Triangle> faces, const Airflow& air, double weight,
                      NodeMatrix& matrix) {
  for (const Triangle& face : faces) {
    const Vector3 area = deformed_area(rest, displacement, face);
    const Vector3 normal = area.normalized();
    const double slope = 2 * air.coefficient * std::abs(normal.dot(relative_wind(velocity, face, air)));
    const Matrix3 block = weight * slope / 9 * area * normal.transpose();
    matrix.add(face, block.replicate<3, 3>());
  }
}

}  // namespace slipstick
