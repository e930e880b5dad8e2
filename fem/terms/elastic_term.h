#pragma once

#include <slipstick/types.h>

#include <span>

#include "fem/assembly/node_matrix.h"
#include "fem/assembly/quads.h"

namespace slipstick {

/// How the integrator turns a strain into a strain rate: (strain − base) / span. No base means no damping.
struct StrainRate {
  std::span<const double> base;
  double span = 1;  ///< s
};

/// A step minimises the sum of these, with inertia. `viscous` is β ‖strain − base‖² / (2 span), in the norm
/// of linear elasticity; its gradient is the force of stiffness damping. Both are in J.
struct Potentials {
  double elastic = 0;
  double viscous = 0;
};

enum class Curvature {
  exact,
  positive,  ///< Each element's negative eigenvalues are set to zero.
};

struct ElementStress {
  Matrix3 cauchy;       ///< The elastic part, Pa. In a sheet, that of its mid-surface.
  double volume_ratio;  ///< det F. In a sheet, the ratio of areas.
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
  virtual Potentials measure(const Points& displacement, const StrainRate& rate,
                             std::span<double> strain) const = 0;

  /// The gradient of both potentials: minus the internal force, N.
  virtual void add_gradient(const Points& displacement, const StrainRate& rate, Points& gradient) const = 0;

  /// About `gain` times the change of the gradient, as the nodes move on by `rate.span` times the first
  /// argument.
  /// Empty if the term has no quicker way than `add_gradient`.
  virtual QuickChange nearby(const Points& /*displacement*/, const StrainRate& /*rate*/,
                             double /*gain*/) const {
    return {};
  }

  virtual void add_hessian(const Points& displacement, const StrainRate& rate, Curvature curvature,
                           NodeMatrix& hessian) const = 0;

  /// Adds to each node's block a positive estimate of the Hessian's, over a strain rate's `span`.
  virtual void add_diagonal(const Points& displacement, double span, std::span<Matrix3> blocks) const = 0;

  /// Adds each node's stiffness at rest (N/m), which sets the round-off of its force.
  virtual void add_nodal_stiffness(Vector& stiffness) const = 0;

  /// By element.
  virtual std::vector<ElementStress> stresses(const Points& displacement) const = 0;

  /// The least det F. It is negative if an element is inside out, which a sheet's cannot be.
  virtual double least_volume_ratio(const Points& /*displacement*/) const { return 1; }

  /// Projective Dynamics' constant stand-in for the Hessian of both potentials, over a strain rate's `span`.
  /// Its blocks are multiples of the identity. `add_gradient` is the matching local step.
  virtual void add_projective_matrix(double span, NodeMatrix& matrix) const = 0;
};

}  // namespace slipstick
