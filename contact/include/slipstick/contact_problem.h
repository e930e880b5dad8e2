#pragma once

#include <slipstick/types.h>

#include <Eigen/SparseCore>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// The problem that every contact method gets. Find the end-of-step velocity v and the impulses r with
//
//   g(v) = Jᵀ r,    u = J v + offset,    r = Π(r − ρ u).
//
// v has one entry for each unknown that pins leave free. r and u have three for each contact, normal first.
// Slipstick makes these objects and methods only use them, so later releases may add members.
namespace slipstick {

using SparseRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// Π: clamps the normal part at zero, and then the tangential part to the disk of radius μ times that.
Vector3 project_on_cone(const Vector3& impulse, double friction);

/// Π, or what takes its place in another friction law.
using Projection = std::function<Vector3(const Vector3& impulse, double friction)>;

/// The derivative of Π at a trial that presses. With `across` normal to `along`, the friction changes by
///
///   G δzₜ + (1 − G) `lean` δzₙ,    G = `grip_along` along alongᵀ + `grip_across` across acrossᵀ.
struct FrictionSlope {
  bool slides = false;
  Vector2 along = Vector2::UnitX();  ///< The unit vector against the slip.
  Vector2 lean = Vector2::Zero();    ///< How the friction grows with the normal impulse at the same slip.
  double grip_along = 1;
  double grip_across = 1;
  double speed = 0;  ///< Of the slip, m/s. Only a `ContactLaw` gives it.

  /// ∂Π/∂z
  Matrix3 matrix() const;
};

/// That of a trial outside a round cone.
FrictionSlope sliding_slope(const Vector3& trial, double friction);

/// The friction of one contact in one step, in the place of a constant μ. Its Π may depend on ρ, the `weight`
/// in kg that the trial r − ρu gives to the slip. Calls may come from several threads at once.
class ContactLaw {
 public:
  virtual ~ContactLaw() = default;
  virtual Vector3 project(const Vector3& trial, double weight) const = 0;
  virtual FrictionSlope slope(const Vector3& trial, double weight) const = 0;
};

struct Contacts {
  SparseRows jacobian;  ///< J
  Vector offset;        ///< m/s: the gaps over the step, less the velocities of obstacles and pins.
  Vector gap_rate;      ///< m/s: the gap's part of each normal offset.
  Vector friction;      ///< μ
  Vector mass;          ///< kg: the mass that each contact moves if elasticity is ignored.

  /// ρ in the residual, kg. It is `mass`, unless the step is so long that inertia is negligible.
  Vector weight;

  /// By contact, or empty if all obey Coulomb's law, as a null one does. Beside a law, `friction` is only an
  /// estimate. A method meets laws only if its entry `takes_friction_laws`.
  std::vector<std::shared_ptr<const ContactLaw>> laws;

  Index size() const { return friction.size(); }
  const ContactLaw* law(Index i) const { return laws.empty() ? nullptr : laws[i].get(); }

  /// Π under contact i's own law, of a trial r − `rho` u.
  Vector3 project(Index i, const Vector3& trial, double rho) const {
    return law(i) != nullptr ? law(i)->project(trial, rho) : project_on_cone(trial, friction[i]);
  }

  /// u. A normal entry is the gap at the end of the step over the step, so a negative one penetrates.
  Vector relative_velocity(const Vector& velocity) const;
};

/// What the contacts stand for, for a model that needs more than their gaps.
struct ContactGeometry {
  struct Site {
    Vector3 position;  ///< m, at the start of the step.

    /// Its columns are the normal and the tangents in the world's frame. It turns r into the impulse on the
    /// first of the pair.
    Matrix3 frame;

    int pair;          ///< Contacts between the same two things share this number.
    double area;       ///< m²: its share of the surfaces that meet, seen along the normal.
    double stiffness;  ///< N/m: what the softer side puts up against a push on it alone.
    double skin;       ///< m: an overlap that is too small to count as a crossing anywhere.
    double leeway;     ///< m: the deepest overlap that the step accepts here.

    /// m. A pair that starts too close separates over several steps, and its gap has been raised by this.
    double deferred_gap;
  };

  std::vector<Site> sites;  ///< By contact.
  double span;              ///< s: uₙ times this is the gap at the end of the step.
  double impulse_span;      ///< s: an impulse over this is a force.
};

/// A free node has three consecutive unknowns, and such nodes come first. The free axes of pins follow, and
/// then those of rigid bodies. A rigid body's turns are scaled to speeds, so that each has the body's mass.
struct BlockDiagonal {
  std::vector<Matrix3> nodes;
  Vector axes;
};

/// g(v): the change of momentum over the step, less the impulse of all forces but contact, N·s.
class MomentumBalance {
 public:
  virtual ~MomentumBalance() = default;

  /// Not finite where a material is undefined. Asking again for the latest velocity costs nothing.
  virtual const Vector& imbalance(const Vector& velocity) = 0;

  /// The lower triangle of ∂g/∂v.
  virtual Eigen::SparseMatrix<double> tangent(const Vector& velocity) = 0;

  /// ∂g/∂v times a direction, to about ten digits and without assembly.
  virtual Vector tangent_product(const Vector& velocity, const Vector& direction) = 0;

  /// A positive estimate of the diagonal of ∂g/∂v.
  virtual BlockDiagonal diagonal(const Vector& velocity) = 0;

  /// About how many times the mass that diagonal is, in the stiffest body.
  virtual double stiffness_ratio() const = 0;

  /// How much of a change of velocity, at most 1, a linear model of g can be trusted for. A longer one
  /// turns or stretches some element so far that a solve may end in a twisted equilibrium.
  virtual double trusted_fraction(const Vector& change) const = 0;

  /// The diagonal of M, kg.
  virtual const Vector& mass() const = 0;

  /// The velocity that leaves the nodes where they are. A body whose pins move is carried along by their mean
  /// move, so that they invert no element.
  virtual Vector standstill() const = 0;

  // These two serve one built-in solver each, and remain for older programs.
  [[deprecated("only the geometric method needs this")]] virtual std::unique_ptr<MomentumBalance>
  with_damping_ahead(const Vector& about, const Vector& shift) const;
  [[deprecated("use imbalance or tangent_product")]] virtual std::function<void(const Eigen::Matrix4Xf&,
                                                                                Eigen::Matrix4Xf&)>
  nearby(const Vector& velocity, double unit_mass);
};

/// Solves with Â, a positive definite stand-in for ∂g/∂v: a reused factorisation, turned with each body.
class ApproximateInverse {
 public:
  virtual ~ApproximateInverse() = default;

  /// Â⁻¹ times an impulse.
  virtual Vector solve(const Vector& impulse) = 0;

  /// The dense Delassus matrix W = J Â⁻¹ Jᵀ.
  virtual Matrix compliance(const SparseRows& jacobian) = 0;

  /// The lower triangle of Â.
  virtual Eigen::SparseMatrix<double> matrix() = 0;

  /// Turns Â to the bodies' orientations at this velocity, if they differ enough. True if Â changed.
  virtual bool align(const Vector& velocity) = 0;

  /// Factors the tangent at this velocity. Later steps keep that factorisation.
  virtual void refresh(const Vector& velocity) = 0;

  /// Solves with Projective Dynamics' constant matrix P instead: the mass and a Laplacian of the stiffness.
  virtual Vector solve_projective(const Vector& impulse) = 0;

  /// What a refresh costs, in outer iterations of one imbalance and two solves.
  virtual double refresh_cost() = 0;

  /// What a solve costs, in the operations that dense algebra does in the same time.
  virtual double solve_cost() = 0;

  /// It remains for older programs.
  [[deprecated("use refresh_cost")]] virtual bool ages_quickly() const;
};

using OutdatedTest = std::function<bool(const Vector& velocity, const Vector& impulses, bool is_settled)>;

struct ContactProblem {
  MomentumBalance& balance;
  ApproximateInverse& inverse;
  const Contacts& contacts;

  /// `residual`, under another Π for the contacts that have no law of their own.
  std::function<double(const Vector& velocity, const Vector& impulses, const Projection&)> residual_under;
  double tolerance;
  int max_iterations;

  const Vector& velocity;  ///< A first guess.
  const Vector& impulses;  ///< A first guess, zero at new contacts.

  /// From the solution of the last step. Empty at first, and when the unknowns change.
  const Vector& memory;

  /// Above 0, the step has changed the contacts and asks again about the same balance.
  int pass;

  /// Whether the step would change its contacts after an iterate like this one, and ask again. A slow method
  /// may then return that iterate at once. `is_settled` says that only the last digits are left; otherwise
  /// only a missed collision counts. It may cost a collision detection, and is empty if the step cannot tell.
  OutdatedTest is_outdated;

  /// `residual_under` for contacts that a model puts in the place of `contacts`. The impulses are theirs.
  std::function<double(const Contacts&, const Vector& velocity, const Vector& impulses, const Projection&)>
      residual_with;

  /// It is computed on each call.
  std::function<ContactGeometry()> geometry;

  /// If this solve fails, the step is taken again in halves. That may cost less than a slow solve.
  bool may_halve = false;

  /// The shared residual of a velocity and impulses, for a method's stopping test.
  double residual(const Vector& trial_velocity, const Vector& trial_impulses) const {
    return residual_under(trial_velocity, trial_impulses, project_on_cone);
  }
};

struct ContactSolution {
  Vector velocity;
  Vector impulses;
  int iterations = 0;
  bool converged = false;
  bool used_fallback = false;  ///< Newton's method did not do all of the work under `auto`.
  Vector memory;               ///< All that the method carries to the next step. Checkpoints store it.
  long inner_iterations = 0;   ///< Pivots, sweeps or the like within the `iterations`.

  /// For a method that chooses among others: the name of the one that finished. Else leave it empty.
  std::string solver;
};

/// The bare form of FCLIB's files: u = W r + q. W may be singular and unsymmetric.
struct LocalProblem {
  SparseRows compliance;  ///< W
  Vector free_velocity;   ///< q
  Vector friction;
  double allowed_error = 0;
  std::optional<int> max_iterations;  ///< If the user gave a limit.

  /// The natural-map residual of Coulomb's law: ‖r − P(r − u − μ‖uₜ‖n)‖, with P the nearest point in the
  /// cones.
  double natural_map(const Vector& impulses) const;

  /// What a solver must bring within `allowed_error`. The natural map takes impulses for velocities, and so
  /// overlooks errors in those of light bodies. This also measures it with each impulse times its Wₙₙ.
  double error(const Vector& impulses) const;
};

struct LocalSolution {
  Vector impulses;
  long iterations = 0;
  bool used_fallback = false;
  std::string solver;  ///< As in ContactSolution.
};

}  // namespace slipstick
