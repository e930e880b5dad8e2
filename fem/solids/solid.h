#pragma once

#include <slipstick/material.h>

#include <memory>
#include <optional>

#include "fem/solids/prony.h"
#include "fem/solids/tet_batch.h"
#include "fem/solids/vertex_rings.h"
#include "fem/terms/elastic_term.h"
#include "geometry/simd/colouring.h"

namespace slipstick {

struct SolidProperties {
  std::shared_ptr<const Material> material;
  double stiffness_damping = 0;  ///< Rayleigh's β, s.
  bool nodal_volume = false;     ///< Average the dilation of linear elements at the nodes, against locking.
  std::vector<PronyTerm> prony;
  Index first_memory = 0;  ///< Where its part of the body's `InternalVariables::memory` starts.
};

/// Linear or quadratic tetrahedra of one hyperelastic material (Sifakis and Barbič 2012). Results have the
/// same bits for any number of threads.
///
/// With `nodal_volume`, the volume term is evaluated at the nodes, as in the average nodal pressure element
/// of Bonet and Burton (1998). They average the volume ratio J. Here the material's own dilation θ is
/// averaged, which is the same for θ = J − 1.
///
/// A quadratic element keeps Lamé's λ at its Gauss points up to 2μ, and applies the rest to its mean
/// dilation, as in the method of Nagtegaal, Parks and Rice (1974). Averaging all of λ would make a beam far
/// too soft.
class Solid final : public ElasticTerm {
 public:
  /// Vertex i of `rest` is node `first_node + i` of the scene. Some may be in no tetrahedron. With `edges`,
  /// the elements are quadratic and the vertices are their control points.
  Solid(const TetMesh& rest, int first_node, SolidProperties properties, const EdgeNodes& edges = {});

  Index strain_size() const override;
  void couple(Couplings& couplings) const override;
  Potentials measure(const Points& displacement, const StrainHistory& history,
                     std::span<double> strain) const override;
  void add_gradient(const Points& displacement, const StrainHistory& history,
                    Points& gradient) const override;
  void conjugate_stress(std::span<const double> strain, const StrainHistory& history,
                        std::span<double> stress) const override;
  void add_stress_gradient(const Points& displacement, std::span<const double> stress,
                           Points& gradient) const override;
  void add_hessian(const Points& displacement, const StrainHistory& history, Curvature curvature,
                   NodeMatrix& hessian) const override;
  void add_projective_matrix(double span, NodeMatrix& matrix) const override;
  void add_diagonal(const Points& displacement, const StrainHistory& history,
                    std::span<Matrix3> blocks) const override;
  void add_nodal_stiffness(Vector& stiffness) const override;
  std::vector<ElementStress> stresses(const Points& displacement) const override {
    return stresses(displacement, nullptr);
  }
  double least_volume_ratio(const Points& displacement) const override;

  /// Without `internal`, nothing has relaxed.
  std::vector<ElementStress> stresses(const Points& displacement, const InternalVariables* internal) const;

  /// The F nearest to rest, among those of the points at which the material is unstable.
  std::optional<Matrix3> find_instability(const Points& displacement) const;

  Index memory_size() const { return static_cast<Index>(batches_.size() * prony_.memory_size()); }

  /// Adds to its Prony series' memory what the stress at one end of a step gives in `internal.elapsed`.
  enum class StepEnd : std::uint8_t { start, end };
  void remember(const Points& displacement, StepEnd end, InternalVariables& internal) const;

 private:
  /// The nodes' displacement, or else the elements' strain.
  struct Deformation {
    const Points* displacement;
    std::span<const double> strain;
  };

  /// What all batches need to evaluate one deformation.
  struct Evaluation {
    Deformation deformation;
    const StrainHistory& history;
    Viscosity viscosity;
    bool with_energy;
    double kept_shear = 1;           ///< The part of the shear stress that does not relax within the step.
    double dilation_stiffness = 0;   ///< Pa, after that.
    const double* memory = nullptr;  ///< Null if nothing relaxes.
    Vector2 averaged_moduli{0, 0};   ///< Pa: the parts on the mean dilation and the mean swelling.
    Eigen::Matrix2Xd nodal_means;    ///< Those two at each vertex, under `nodal_volume`.
  };

  Evaluation prepare(Deformation deformation, const StrainHistory& history, bool with_energy) const;
  void average_at_nodes(Evaluation& evaluation) const;
  void respond(std::size_t batch, const Evaluation& evaluation, TetResponse& response) const;
  void respond_locally(std::size_t batch, const Evaluation& evaluation, TetResponse& response) const;

  /// The dilation that the tension acts on, and the swelling, at one linear element.
  Vector2 mean_of_nodes(const BatchElement<4>& element, const Evaluation& evaluation) const;

  PronySeries::Planes recall(std::size_t batch, const Evaluation& evaluation) const {
    return prony_.recall(evaluation.memory + batch * prony_.memory_size());
  }

  /// The part of the material's dilation stiffness that belongs to its shear energy, Pa. The rest is the bulk
  /// modulus.
  double dilation_stiffness_in_shear() const;

  void point_tangents(std::size_t batch, const Evaluation& evaluation, const TetResponse& response,
                      const MatrixBatch& swelling_gradients, Curvature curvature,
                      TangentBatch& tangents) const;

  SolidProperties properties_;
  PronySeries prony_;
  bool is_quadratic_;
  int first_node_;
  Vector nodal_volumes_;
  std::vector<int> order_;  ///< The mesh's number for each element of the batches.
  std::vector<TetBatch> batches_;
  Colouring colouring_;
  VertexRings rings_;  ///< Empty without `nodal_volume`.
};

}  // namespace slipstick
