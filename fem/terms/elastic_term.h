#pragma once

#include <slipstick/types.h>

#include <span>

#include "fem/assembly/node_matrix.h"
#include "fem/assembly/quads.h"

namespace slipstick {

/// A body's history-dependent variables. Those that it does not use are empty. A sheet's have a column for
/// each face.
struct InternalVariables {
  Points folds;           ///< The plastic angle at each side, rad.
  Points limit_stresses;  ///< The multipliers of the strain limits: warp, weft and shear, N/m.
  double limit_gain = 1;  ///< A factor on the penalty of the strain limits, within one step.

  Vector memory;       ///< Of a solid's Prony series, in a layout that only `Solid` knows.
  double elapsed = 0;  ///< s. Within a step, the time whose share of the new stress `memory` still lacks.
};

/// What a term's forces depend on besides the displacement. The strain rate is (strain − base) / span. An
/// empty `base` means no damping.
struct StrainHistory {
  std::span<const double> base;
  double span = 1;  ///< s
  const InternalVariables* internal = nullptr;
};

/// A step minimises the sum of these, with inertia. `viscous` is β ‖strain − base‖² / (2 span), in the norm
/// of linear elasticity; its gradient is the force of stiffness damping. All are in J.
struct Potentials {
  double elastic = 0;
  double viscous = 0;
  double penalty = 0;  ///< Of constraints, which store no energy.

  Potentials operator+(const Potentials& other) const {
    return {elastic + other.elastic, viscous + other.viscous, penalty + other.penalty};
  }
};

enum class Curvature {
  exact,
  positive,  ///< Each element's negative eigenvalues are set to zero (Teran et al. 2005).
};

struct ElementStress {
  Matrix3 cauchy;        ///< The elastic part, Pa. In a sheet, that of its mid-surface.
  double volume_ratio;   ///< det F. In a sheet, the ratio of areas.
  Matrix3 left_stretch;  ///< F Fᵀ. A sheet has a stretch of 1 along its normal.

  /// The stress at the element's corners, if it varies. The other members are then means.
  std::vector<Matrix3> at_corners;
};

/// An energy over some of the scene's nodes. `displacement` and the outputs span all the nodes.
class ElasticTerm {
 public:
  virtual ~ElasticTerm() = default;

  /// The length of the strain vector that the integrator keeps for this term.
  virtual Index strain_size() const = 0;

  /// Declares the pairs of nodes that the Hessian joins.
  virtual void couple(Couplings& couplings) const = 0;

  /// Also writes the strain, in a layout that only the term knows.
  virtual Potentials measure(const Points& displacement, const StrainHistory& history,
                             std::span<double> strain) const = 0;

  /// The gradient of the potentials: minus the internal force, N.
  virtual void add_gradient(const Points& displacement, const StrainHistory& history,
                            Points& gradient) const = 0;

  /// The derivative of the elastic and viscous potentials by a strain that `measure` wrote, in its layout.
  /// Strain does not show an element that is inside out, and so that counts as its mirror image.
  virtual void conjugate_stress(std::span<const double> strain, const StrainHistory& history,
                                std::span<double> stress) const = 0;

  /// Adds the gradient of `stress` · strain: the nodal forces of that stress in this shape, negated.
  virtual void add_stress_gradient(const Points& displacement, std::span<const double> stress,
                                   Points& gradient) const = 0;

  /// A cheap local model of the gradient near `displacement`. Given a change of velocity, which moves the
  /// nodes by `history.span` times as much, it adds about `gain` times the change of the gradient. It is
  /// empty if the term has nothing cheaper than `add_gradient`.
  virtual QuickChange nearby(const Points& /*displacement*/, const StrainHistory& /*history*/,
                             double /*gain*/) const {
    return {};
  }

  virtual void add_hessian(const Points& displacement, const StrainHistory& history, Curvature curvature,
                           NodeMatrix& hessian) const = 0;

  /// Adds to each node's block a positive estimate of the Hessian's.
  virtual void add_diagonal(const Points& displacement, const StrainHistory& history,
                            std::span<Matrix3> blocks) const = 0;

  /// Adds each node's stiffness at rest (N/m), which sets the round-off of its force.
  virtual void add_nodal_stiffness(Vector& stiffness) const = 0;

  /// By element.
  virtual std::vector<ElementStress> stresses(const Points& displacement) const = 0;

  /// The least det F. It is negative if an element is inside out, which a sheet's cannot be.
  virtual double least_volume_ratio(const Points& /*displacement*/) const { return 1; }

  /// Adds the constant matrix of Projective Dynamics (Bouaziz et al. 2014; Liu, Bouaziz and Kavan 2017). It
  /// approximates the Hessian of the elastic and viscous potentials for a StrainHistory with this `span`. Its
  /// blocks are multiples of the identity. `add_gradient` is the matching local step.
  virtual void add_projective_matrix(double span, NodeMatrix& matrix) const = 0;
};

}  // namespace slipstick
