#pragma once

#include <slipstick/batch.h>

// The SIMD kernels that carry a batch of a shell's triangles from nodal displacements to nodal forces.
// Edge k of a triangle runs from corner k + 1 to corner k + 2.
namespace slipstick {

using Corners = std::array<std::array<int, 3>, batch_size>;

/// A batch that is not full repeats its first triangle, without stiffness.
struct TriangleBatch {
  Batch<6> rest_edges{};  ///< Edges 0 and 1.
  Batch<6> stiffness{};   ///< Of the three edges' strains, N/m³: 00, 11, 22, 01, 12, 02.
  Corners nodes{};
  Corners edges{};  ///< Their numbers in the shell.
  std::size_t count = 0;
};

struct TriangleResponse {
  Batch<9> edges;
  Batch<3> normal;

  Batch<3> tension;  ///< The derivative of the potentials by each edge's strain, N/m.
};

/// A border edge names its one face twice, and so has no angle.
struct HingeBatch {
  std::array<std::array<int, 2>, batch_size> faces{};
  std::array<int, batch_size> side{};  ///< In the first face.
};

/// Fills the response, and `strains` unless it is null: half the change of each edge's squared length, m².
/// `placed` is the strain without displacement, or null. The strain less `base`, times `viscosity`, adds to
/// the strain in the tension.
void stretch_triangles(const TriangleBatch& triangles, const double* displacement, const Batch<3>* placed,
                       const double* base, double viscosity, TriangleResponse& response, double* strains);

/// The angle between each hinge's two normals: positive where its faces fold towards their normals.
void hinge_angles(const HingeBatch& hinges, const TriangleResponse* responses, double* angles,
                  double* inverse_lengths);

/// Replaces the response's `edges` by the potentials' gradient at each corner. `moments` is by edge, per
/// length: N.
void corner_gradients(const TriangleBatch& triangles, const double* moments, TriangleResponse& response);

}  // namespace slipstick
