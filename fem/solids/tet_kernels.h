#pragma once

#include <slipstick/batch.h>

#include <cstdint>
#include <vector>

#include "fem/materials/tangent_kernels.h"

// The SIMD kernels that carry a batch of integration points from nodal displacements to nodal forces. A
// linear tetrahedron is one point. A quadratic one is four in a row, and each acts as its tangent tetrahedron
// does.
namespace slipstick {

/// Symmetric tensors: xx, yy, zz, xy, yz, xz.
using StrainBatch = Batch<6>;

struct TetBatch {
  MatrixBatch inverse_edges{};  ///< The inverse of (X1 − X0, X2 − X0, X3 − X0) at rest.
  ScalarBatch volume{};         ///< That the point stands for at rest, m³.

  /// The nodes of one element after another, as positions in `nodes`.
  std::array<std::uint8_t, 4 * batch_size> places{};
  std::vector<int> nodes;
  std::size_t count = 0;  ///< Of points.
  bool is_quadratic = false;
};

/// All that is known of a batch at one displacement.
struct TetResponse {
  MatrixBatch h;  ///< The displacement gradient F − I.
  MaterialResponse material;
  StrainBatch strain;
  StrainBatch strain_change;  ///< From the strain rate's base.
  ScalarBatch tension;        ///< k θ, with θ averaged against locking, Pa.
  ScalarBatch swelling;       ///< The trace of `strain_change`, averaged likewise.
};

/// How stiffness damping turns a change of strain into a second Piola stress.
struct Viscosity {
  Lame moduli{0, 0};  ///< Lamé's constants times β / span.
  bool finite_strain = true;
};

/// Fills `h`. `displacement` has three numbers for each node of the scene.
void displacement_gradient(const TetBatch& tets, const double* displacement, TetResponse& response);

/// Fills `strain`, `strain_change` and `swelling`: Green's strain, or else the small strain.
void measure_strain(bool finite_strain, const double* base, TetResponse& response);

/// Fills `h` for a deformation that has this strain. For Green's strain, F is the Cholesky factor of FᵀF.
void deform_to_strain(bool finite_strain, const double* strain, TetResponse& response);

/// Writes the second Piola stress times the volume, J, with its shears doubled to be conjugate to the strain.
void write_conjugate_stress(const ScalarBatch& volumes, const TetResponse& response,
                            const Viscosity& viscosity, double* stress);

/// Scales the shape stress by `kept`, and takes from it a second Piola stress with doubled shears, Pa.
void relax_shape_stress(double kept, bool finite_strain, const StrainBatch& relaxed, TetResponse& response);

/// Adds the gradient of a conjugate stress times the strain, at the response's `h`.
void add_gradient_of_stress(const TetBatch& tets, const TetResponse& response, bool finite_strain,
                            const double* stress, double* gradient);

/// What the caller will read next. Unless it is fetched meanwhile, a large mesh waits for memory a third of
/// the time.
struct NextBatch {
  const TetBatch& tets;
  const double* base_strain;  ///< Null if there is none.
};

/// Adds the gradient of the potentials, three numbers for each node of the scene.
void add_nodal_gradient(const TetBatch& tets, const TetResponse& response, const Viscosity& viscosity,
                        const NextBatch& next, double* gradient);

/// The second Piola stress of stiffness damping, Pa.
void write_viscous_stress(const TetResponse& response, const Viscosity& viscosity, MatrixBatch& stress);

/// Symmetric 12 × 12 matrices, in which axis k of corner i is row 3i + k.
using StiffnessBatch = Batch<78>;

/// Carries second derivatives by F over to the corners of linear elements, N/m.
void write_stiffness(const TetBatch& tets, const TangentBatch& tangents, StiffnessBatch& stiffness);

}  // namespace slipstick
