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

std::map<int, double> load_shares(const Points& rest, std::span<const Cell> cells, const EdgeNodes& edges) {
  std::map<int, double> shares;
  double whole = 0;
  for (const Cell& cell : cells) {
    const std::span<const int> ends = corners_of(cell);
    double size = 1;
    if (ends.size() == 2) size = (rest.col(cell[0]) - rest.col(cell[1])).norm();
    if (ends.size() == 3) size = area_vector(rest, {cell[0], cell[1], cell[2]}).norm();
    if (ends.size() == 4) size = std::abs(signed_volume(corners(rest, cell)));
    for (const int node : edges.with_edges(vertices_of(std::vector{cell}))) {
      shares[node] += size;
      whole += size;
    }
  }
  for (auto& [node, share] : shares) share /= whole;
  return shares;
}

std::vector<Cell> cells_under(std::span<const Triangle> surface, std::span<const int> nodes) {
  std::set<Cell> cells;
  for (const Triangle& face : faces_within(surface, nodes)) cells.insert(cell_of(face));
  for (const Triangle& face : cells.empty() ? surface : surface.first(0)) {
    for (int k = 0; k < 3; ++k) {
      const std::array ends{face[k], face[(k + 1) % 3]};
      if (std::ranges::binary_search(nodes, ends[0]) && std::ranges::binary_search(nodes, ends[1]))
        cells.insert(sorted_cell(ends));
    }
  }
  for (const int& node : cells.empty() ? nodes : nodes.first(0)) cells.insert(cell_of({&node, 1}));
  return {cells.begin(), cells.end()};
}

Vector3 deformed_area(const Points& rest, const Points& displacement, const Triangle& face) {
  return deformed_edge(rest, displacement, face[0], face[1])
             .cross(deformed_edge(rest, displacement, face[0], face[2])) /
         2;
}

void add_pressure_force(const Points& rest, const Points& displacement, const PressedFaces& faces,
                        double pressure, Points& force) {
  for (std::size_t f = 0; const Triangle& face : faces.triangles) {
    const Vector3 third = -pressure * faces.weight(f++) / 3 * deformed_area(rest, displacement, face);
    for (const int node : face) force.col(node) += third;
  }
}

void add_pressure_stiffness(const Points& rest, const Points& displacement, const PressedFaces& faces,
                            double pressure, NodeMatrix& stiffness) {
  using Jacobian = Eigen::Matrix<double, 3, 9>;
  Jacobian first_edge;
  Jacobian second_edge;
  first_edge << -Matrix3::Identity(), Matrix3::Identity(), Matrix3::Zero();
  second_edge << -Matrix3::Identity(), Matrix3::Zero(), Matrix3::Identity();
  for (std::size_t f = 0; const Triangle& face : faces.triangles) {
    const Jacobian twice_area =
        cross_jacobian(deformed_edge(rest, displacement, face[0], face[1]), first_edge,
                       deformed_edge(rest, displacement, face[0], face[2]), second_edge);
    const Eigen::Matrix<double, 9, 9> local = pressure * faces.weight(f++) / 6 * twice_area.replicate<3, 1>();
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

FaceSlopes wind_slopes(const Points& rest, const Points& displacement, const Points& velocity,
                       const Triangle& face, const Airflow& air) {
  const Vector3 area = deformed_area(rest, displacement, face);
  const Vector3 wind = relative_wind(velocity, face, air);
  const double flow = area.dot(wind);
  const double factor = air.coefficient * std::abs(flow) / (3 * area.squaredNorm());
  const Vector3 normal = area.normalized();
  return {
      face,
      factor * (2 * area * wind.transpose() + flow * (Matrix3::Identity() - 2 * normal * normal.transpose())),
      2 * factor * area * area.transpose()};
}

Matrix3 area_levers(const Points& rest, const Points& displacement, const Triangle& face) {
  Matrix3 levers;
  for (int k = 0; k < 3; ++k)
    levers.col(k) = deformed_edge(rest, displacement, face[(k + 1) % 3], face[(k + 2) % 3]) / 2;
  return levers;
}

}  // namespace slipstick
