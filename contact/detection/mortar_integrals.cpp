#include "contact/detection/mortar_integrals.h"

#include <Eigen/Geometry>

#include "geometry/mesh/quadratic.h"

namespace slipstick {
namespace {

/// The three points that have the coordinate `twice` at two corners.
struct Orbit {
  double twice;
  double weight;  ///< Of each.
};

// Rules on a triangle that are exact to degree two and to degree four (Dunavant 1985).
constexpr std::array<Orbit, 1> linear_rule{{{1.0 / 6, 1.0 / 3}}};
constexpr std::array<Orbit, 2> quadratic_rule{
    {{0.445948490915965, 0.223381589678011}, {0.091576213509771, 0.109951743655322}}};

/// An overlap below this part of the slave is round-off, as along an edge that two facets share.
constexpr double least_overlap = 1e-12;

/// A point lies on a side if its barycentric coordinate is below this.
constexpr double on_side = 1e-9;

/// A convex polygon in the slave's barycentric coordinates. Each of three cuts adds at most one corner,
/// unless round-off makes it more.
struct Polygon {
  std::array<Vector3, 12> corners{Vector3::UnitX(), Vector3::UnitY(), Vector3::UnitZ()};
  std::size_t count = 3;

  /// The part on which a linear function is positive (Sutherland and Hodgman 1974).
  Polygon cut(const Vector3& function) const {
    Polygon kept{.count = 0};
    for (std::size_t k = 0; k < count; ++k) {
      const Vector3& from = corners[k];
      const Vector3& to = corners[(k + 1) % count];
      const double here = function.dot(from);
      const double there = function.dot(to);
      if (here > 0) kept.corners[kept.count++] = from;
      if ((here > 0) != (there > 0)) kept.corners[kept.count++] = from + here / (here - there) * (to - from);
    }
    return kept;
  }
};

/// From the slave's barycentric coordinates to those of the master's point opposite.
Matrix3 projection(const Facet& slave, const Facet& master, const Vector3& normal) {
  Matrix3 map;
  for (Index k = 0; k < 3; ++k) {
    const Vector3 from = master.corners.col((k + 1) % 3);
    const Vector3 inwards = normal.cross(master.corners.col((k + 2) % 3) - from);
    map.row(k) = inwards.transpose() * (slave.corners.colwise() - from);
  }
  return map / (2 * master.area.dot(normal));
}

void measure_sides(const Facet& slave, const Matrix3& to_master, const Polygon& common,
                   MortarIntegrals& sums) {
  for (std::size_t k = 0; k < common.count; ++k) {
    const Vector3& from = common.corners[k];
    const Vector3& to = common.corners[(k + 1) % common.count];
    const Vector3 middle = (from + to) / 2;
    const double length = (slave.corners * (to - from)).norm();
    const auto sides_at = [](const Vector3& at) -> Vector3 { return (at.array() < on_side).cast<double>(); };
    sums.own_sides += length * sides_at(middle);
    sums.opposite_sides += length * sides_at(to_master * middle);
  }
}

}  // namespace

Facet::Facet(const CollisionMesh& surfaces, int face, const Points& positions) {
  const CollisionMesh::Part& part = surfaces.part_of(surfaces.faces[face][0]);
  std::ranges::copy(surfaces.faces[face], nodes_.begin());
  if (part.mortar.is_quadratic) {
    quarter_ = (face - part.first_face) % 4;
    nodes_ = face_of_net(std::span(surfaces.faces).subspan(face - quarter_).first<4>());
  }
  for (Index i = 0; const int node : nodes()) positions_.col(i++) = positions.col(node);
  for (Index k = 0; k < 3; ++k) corners.col(k) = point(Vector3::Unit(k));
  area = area_vector(corners.col(0), corners.col(1), corners.col(2));
  rest_normal = area_vector(surfaces.rest, {nodes_[0], nodes_[1], nodes_[2]}).normalized();
  for (std::size_t k = 3; k < nodes().size() && rest_normal; ++k) {
    const Vector3 half_edge = surfaces.rest.col(nodes_[k]) - surfaces.rest.col(nodes_[k - 3]);
    if (std::abs(rest_normal->dot(half_edge)) > flat_angle * half_edge.norm()) rest_normal.reset();
  }
}

Facet::Basis Facet::basis(const Vector3& at) const {
  if (!is_quadratic()) return {at[0], at[1], at[2], 0, 0, 0};
  const Triangle quarter = control_net({0, 1, 2, 3, 4, 5})[quarter_];
  Vector3 in_face = Vector3::Zero();
  for (Index k = 0; const int node : quarter) {
    const double half = at[k++] / 2;
    in_face[node % 3] += half;
    in_face[node < 3 ? node : (node + 1) % 3] += half;
  }
  return face_bernstein(in_face);
}

std::optional<MortarIntegrals> integrate_overlap(const Facet& slave, const Facet& master,
                                                 const Vector3& normal) {
  const Matrix3 to_master = projection(slave, master, normal);
  if ((to_master.rowwise().maxCoeff().array() <= 0).any()) return std::nullopt;
  const Polygon common = Polygon().cut(to_master.row(0)).cut(to_master.row(1)).cut(to_master.row(2));
  const std::span<const Orbit> rule =
      slave.is_quadratic() || master.is_quadratic() ? std::span<const Orbit>(quadratic_rule) : linear_rule;
  std::optional<MortarIntegrals> sums;
  for (std::size_t k = 2; k < common.count; ++k) {
    Matrix3 triangle;
    triangle << common.corners[0], common.corners[k - 1], common.corners[k];
    const double share = triangle.determinant();
    if (share < least_overlap) continue;
    if (!sums) sums.emplace();
    sums->share += share;
    for (const auto& [twice, weight] : rule) {
      for (Index corner = 0; corner < 3; ++corner) {
        const Vector3 at = twice * triangle.rowwise().sum() + (1 - 3 * twice) * triangle.col(corner);
        const Facet::Basis own = slave.basis(at);
        const Facet::Basis weighted = weight * share * std::abs(slave.area.dot(normal)) * own;
        sums->own.noalias() += weighted * own.transpose();
        sums->opposite.noalias() += weighted * master.basis(to_master * at).transpose();
      }
    }
  }
  if (!sums) return sums;
  measure_sides(slave, to_master, common, *sums);
  for (const Vector3& at : std::span(common.corners).first(common.count))
    sums->depth = std::max(sums->depth, normal.dot(master.point(to_master * at) - slave.point(at)));
  return sums;
}

}  // namespace slipstick
