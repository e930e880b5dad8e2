#pragma once

#include <optional>

#include "contact/detection/collision_mesh.h"

// Segment-based mortar integration (Puso and Laursen 2004): two facets are projected on one plane, and their
// common polygon is integrated exactly.
namespace slipstick {

/// Normals that differ by less than this, rad, belong to one plane. Files round their coordinates.
inline constexpr double flat_angle = 3e-5;

/// A face of a linear element, or a quarter of a quadratic one, as a flat triangle on the true surface.
class Facet {
 public:
  static constexpr int most_nodes = 6;
  using Basis = Eigen::Vector<double, most_nodes>;

  /// `face` is the collision mesh's number, and `positions` are those of its vertices.
  Facet(const CollisionMesh& surfaces, int face, const Points& positions);

  /// Those of the element's face.
  std::span<const int> nodes() const { return std::span(nodes_).first(is_quadratic() ? most_nodes : 3); }
  bool is_quadratic() const { return quarter_ >= 0; }

  /// The weights of the nodes at a point with these barycentric coordinates in the facet.
  Basis basis(const Vector3& at) const;

  Vector3 point(const Vector3& at) const { return positions_ * basis(at); }

  std::optional<Vector3> rest_normal;  ///< If the element's face is flat at rest.
  Matrix3 corners;
  Vector3 area;  ///< Its outward area vector, m².

 private:
  std::array<int, most_nodes> nodes_{};
  Eigen::Matrix<double, 3, most_nodes> positions_ = decltype(positions_)::Zero();
  int quarter_ = -1;
};

/// ∫ Nᵢ Nⱼ dA where two facets overlap, m². Row i is a node of the slave. Column j is one of the slave in
/// `own`, and one of the master in `opposite`.
struct MortarIntegrals {
  using Table = Eigen::Matrix<double, Facet::most_nodes, Facet::most_nodes>;
  Table own = Table::Zero();
  Table opposite = Table::Zero();

  /// The lengths over which the sides of the slave, and those of the master, bound the overlap, m. Side k is
  /// opposite corner k.
  Vector3 own_sides = Vector3::Zero();
  Vector3 opposite_sides = Vector3::Zero();

  double share = 0;  ///< Of the slave facet's area.
  double depth = 0;  ///< m: the greatest by which the surfaces overlap at a corner of the common polygon.
};

/// Looks along `normal`, against which both facets must have some area. Nothing if they do not overlap.
std::optional<MortarIntegrals> integrate_overlap(const Facet& slave, const Facet& master,
                                                 const Vector3& normal);

}  // namespace slipstick
