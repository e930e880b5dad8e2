#pragma once

#include "geometry/mesh/mesh.h"
#include "geometry/mesh/quadratic_tables.h"

// Ten-node tetrahedra in the Bernstein–Bézier basis (Farin 1986). Their nodes are control points: one at each
// corner, and one for each edge, which lies off that edge where it curves. Unlike Lagrange's basis this one
// is positive, so every node has a positive lumped mass and bears an equal share of a face's pressure.
namespace slipstick {

/// The corners, and then the edges in the order of `tet_edges`.
using QuadraticTet = std::array<int, 10>;
using ControlPoints = Eigen::Matrix<double, 3, 10>;

/// The corners, and then the edges that start at each.
using QuadraticFace = std::array<int, 6>;

using Barycentric = Eigen::Vector4d;

/// Each coordinate is linear, and 1 at its own corner.
Barycentric barycentric(const TetVertices& x, const Vector3& point);

/// Point k of the four-point Gauss rule, which lies nearest to corner k.
Barycentric gauss_point(int k);

/// The weights of the nodes at a point.
Eigen::Vector<double, 10> bernstein(const Barycentric& at);

/// The control points times this are the corners of the *tangent tetrahedron* at a point, by the first step
/// of de Casteljau's algorithm. Its edges are half the element's derivatives there. So it has the element's
/// deformation gradient, and an eighth of its Jacobian.
Eigen::Matrix<double, 10, 4> tangent_weights(const Barycentric& at);

/// The volume that Gauss point k stands for, m³. It is negative where the element folds over.
double gauss_volume(const ControlPoints& x, int k);

/// The coordinates at which a curved element reaches a point, by Newton's method. They are not finite if it
/// does not converge.
Barycentric curved_barycentric(const ControlPoints& x, const Vector3& point);

/// The four triangles of a face's control net, wound as it is.
std::array<Triangle, 4> control_net(const QuadraticFace& face);

QuadraticFace face_of_net(std::span<const Triangle, 4> net);

/// The weights of a face's nodes at a point with these barycentric coordinates.
inline Eigen::Vector<double, 6> face_bernstein(const Vector3& at) {
  return {at[0] * at[0],     at[1] * at[1],     at[2] * at[2],
          2 * at[0] * at[1], 2 * at[1] * at[2], 2 * at[2] * at[0]};
}

/// Appends triangles on a face's nodes, with weights. Their weighted sum has exactly the face's area vector,
/// and encloses exactly its volume, in any shape. So a pressure on them is one on the curved face.
void add_equivalent_triangles(const QuadraticFace& face, std::vector<Triangle>& triangles,
                              std::vector<double>& weights);

/// Numbers the edges of a mesh as nodes that follow its corners. It is empty for linear elements.
class EdgeNodes {
 public:
  EdgeNodes() = default;

  /// The last edge is the node before `end`.
  EdgeNodes(std::span<const Tet> tets, int end);

  bool empty() const { return ends_.empty(); }
  int count() const { return static_cast<int>(ends_.size()); }
  bool is_edge(int node) const { return node >= first_ && node < first_ + count(); }

  const std::array<int, 2>& ends_of(int edge_node) const { return ends_[edge_node - first_]; }

  /// −1 if no edge joins them.
  int between(int a, int b) const;

  QuadraticTet nodes_of(const Tet& tet) const;
  QuadraticFace nodes_of(const Triangle& face) const;

  /// The ascending `corners`, followed by the edges between them.
  std::vector<int> with_edges(std::vector<int> corners) const;

  // Each of these works in place, on a column for each node. The first turns control values into those in the
  // middle of the edges, and the second turns them back. The others are their transposes, for forces.
  void to_values(Eigen::Ref<Matrix> by_node) const { gather(0.5, 0.25, by_node); }
  void to_controls(Eigen::Ref<Matrix> by_node) const { gather(2, -0.5, by_node); }
  void to_control_forces(Eigen::Ref<Matrix> by_node) const { scatter(0.5, 0.25, by_node); }
  void to_value_forces(Eigen::Ref<Matrix> by_node) const { scatter(2, -0.5, by_node); }

 private:
  void gather(double own, double of_ends, Eigen::Ref<Matrix>& by_node) const;
  void scatter(double own, double to_ends, Eigen::Ref<Matrix>& by_node) const;

  int first_ = 0;
  std::vector<std::array<int, 2>> ends_;  ///< Ascending, in both ways.
};

}  // namespace slipstick
