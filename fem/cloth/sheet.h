#pragma once

#include <Eigen/SparseCore>
#include <functional>

#include "geometry/mesh/topology.h"

// The linear elasticity of a thin sheet, and what it gives on a triangle mesh at rest.
namespace slipstick {

/// The moduli of an orthotropic sheet, which turn (ε_warp, ε_weft, 2 ε_shear) into a stress. Curvatures and
/// moments go the same way.
Matrix3 sheet_moduli(double warp, double weft, double shear, double poisson);
Matrix3 isotropic_moduli(double young, double poisson);

struct SheetMaterial {
  Matrix3 membrane;  ///< `sheet_moduli`, N/m.
  Matrix3 bending;   ///< Likewise, N·m.
  double thickness;  ///< m. It turns a membrane force into a stress.
  Vector3 warp = Vector3::UnitX();
  Vector3 weft = Vector3::UnitZ();
  double yield_curvature = INFINITY;               ///< 1/m
  std::function<double(const Vector3&)> strength;  ///< Pa, by the place at rest. Empty if it never tears.
};

using MaterialOfFace = std::function<const SheetMaterial&(std::size_t face)>;

/// Each triangle in its own plane, with the warp as the first axis. The warp is the projection of `warp` on
/// the triangle, or the perpendicular to that of `weft` where that is better conditioned.
std::vector<Chart> charts_of(const TriangleMesh& rest, const MaterialOfFace& material_of);

/// K, for which a triangle's membrane energy is sᵀ K s / 2. s is half the change of each squared edge length.
Matrix3 membrane_stiffness(const Chart& corners, const Matrix3& moduli);

using HingeMatrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// Row 3f + k gives the angle between face f and the normal at its edge k, from the angles at the edges.
HingeMatrix hinge_shares(const Topology& topology, std::span<const Chart> charts);

/// Q, for which the bending energy is θᵀ Q θ / 2. θ is the change of the angle at each edge.
HingeMatrix bending_stiffness(const Topology& topology, std::span<const Chart> charts,
                              const HingeMatrix& shares, const MaterialOfFace& material_of);

/// From a face's angles to its edges' normals, to (κ_warp, κ_weft, 2 κ_twist). A border's normal is free.
Matrix3 curvature_map(const Topology& topology, int face, const Chart& corners, const Matrix3& moduli);

/// A third of each triangle's area for each of its corners.
Vector nodal_areas(const TriangleMesh& mesh);

/// F Fᵀ of a triangle with these two edges, whose dot products at rest were `metric`. The stretch along its
/// normal counts as 1.
Matrix3 left_stretch(const Eigen::Matrix<double, 3, 2>& edges, const Matrix2& metric);

}  // namespace slipstick
