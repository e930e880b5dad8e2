#include "contact/solvers/interior_point.h"

#include <Eigen/LU>
#include <algorithm>
#include <limits>
#include <numeric>

namespace slipstick {
namespace {

/// A step that must be shorter than this fraction to keep the forces finite makes no progress.
constexpr double shortest_length = 1e-9;

/// A cone needs an interior, so a frictionless contact gets this coefficient. Newton's method uses the true
/// one.
constexpr double least_friction = 1e-9;

/// The start lies on the central path, at this part of the mean product of the given impulses with the
/// velocities that they would cause. A smaller τ would be too near the boundary to move.
constexpr double first_tau_share = 0.1;

/// A contact among held nodes meets about this many times its true mass.
constexpr double held_mass_ratio = 10;

// The proximal term, as a part of Wₙₙ: the first value times τ over the energy of a contact, and at most the
// second. Without it, nearly redundant contacts with friction fold the path back sooner. A larger one keeps
// them from passing on their load.
constexpr double give_share = 0.1;
constexpr double greatest_give = 1e-2;

/// τ stays above this part of the errors that it cannot remove, as energies: the lag of y behind u, and the
/// nonlinearity of g. Their correction would otherwise run into the boundary.
constexpr double error_share = 0.1;

/// A is taken afresh while its error exceeds this part of τ.
constexpr double stale_share = 1e-4;

// The path has folded if the mean length of so many steps is below the second value, or if τ has not halved
// in the third number of steps.
constexpr Index length_window = 3;
constexpr double folded_length = 0.1;
constexpr Index tau_window = 10;

// Of the linear solves, relative to the errors that are left.
constexpr double predictor_tolerance = 0.1;
constexpr double corrector_tolerance = 0.01;

// The algebra of the second-order cone x₀ ≥ ‖(x₁, x₂)‖.

double lorentz(const Vector3& a, const Vector3& b) { return a[0] * b[0] - a[1] * b[1] - a[2] * b[2]; }

double cone_determinant(const Vector3& x) {
  const double radius = x.tail<2>().norm();
  return (x[0] - radius) * (x[0] + radius);
}

Vector3 jordan_product(const Vector3& a, const Vector3& b) {
  return {a.dot(b), a[0] * b[1] + b[0] * a[1], a[0] * b[2] + b[0] * a[2]};
}

/// The x with a ∘ x = b.
Vector3 jordan_quotient(const Vector3& b, const Vector3& a) {
  const double first = lorentz(a, b) / cone_determinant(a);
  return {first, (b[1] - first * a[1]) / a[0], (b[2] - first * a[2]) / a[0]};
}

/// How far x can go along `step` before it leaves the cone.
double room_in_cone(const Vector3& x, const Vector3& step) {
  const double own = cone_determinant(x);
  const double mixed = lorentz(x, step);
  const double discriminant = mixed * mixed - lorentz(step, step) * own;
  const double root = std::sqrt(std::max(discriminant, 0.0)) - mixed;
  return discriminant >= 0 && root > 0 ? own / root : INFINITY;
}

/// (I + `give` G)⁻¹, by its triangular form.
Matrix3 relief_of(const Matrix3& block, double give) {
  const Matrix3 sum = Matrix3::Identity() + give * block;
  Matrix3 inverse = Matrix3::Zero();
  inverse(0, 0) = 1 / sum(0, 0);
  inverse.bottomRightCorner<2, 2>() = sum.bottomRightCorner<2, 2>().inverse();
  inverse.col(0).tail<2>() = -inverse.bottomRightCorner<2, 2>() * sum.col(0).tail<2>() / sum(0, 0);
  return inverse;
}

double room_above_zero(double x, double step) { return step < 0 ? -x / step : INFINITY; }

}  // namespace

/// The symmetric S with S z = S⁻¹ x, for a contact's friction side x and slip side z.
struct InteriorPoint::Scaling {
  Scaling(const Vector3& x, const Vector3& z) {
    const double x_size = std::sqrt(cone_determinant(x));
    const double z_size = std::sqrt(cone_determinant(z));
    const Vector3 mirror(1, -1, -1);
    const Vector3 w =
        (x / x_size + mirror.cwiseProduct(z) / z_size) / std::sqrt(2 + 2 * x.dot(z) / (x_size * z_size));
    Matrix3 boost;
    boost << w.transpose(), w.tail<2>(),
        Eigen::Matrix2d::Identity() + w.tail<2>() * w.tail<2>().transpose() / (1 + w[0]);
    const double size = std::sqrt(x_size / z_size);
    matrix = size * boost;
    inverse = mirror.asDiagonal() * boost * mirror.asDiagonal() / size;
    scaled = matrix * z;
    first_row = matrix * matrix.col(0);
  }

  /// How friction leans with μ rₙ, once ψ is eliminated.
  Vector2 lean() const { return first_row.tail<2>() / first_row[0]; }

  Matrix3 matrix;
  Matrix3 inverse;
  Vector3 scaled;     ///< S z
  Vector3 first_row;  ///< Of S².
};

struct InteriorPoint::Direction {
  Vector change;
  Vector impulses;
  Vector slack;
  Vector friction_sides;
  Vector slip_sides;
  double room = INFINITY;  ///< The length at which it leaves a cone.
};

/// Each contact's linearised equations give Δr = b − G Δy, and the proximal term makes
/// Δy = J Δv + lag + `give` Δr.
struct InteriorPoint::Linearised {
  std::vector<Scaling> scalings;
  std::vector<Matrix3> reliefs;  ///< (I + `give` G)⁻¹
  std::vector<Matrix3> blocks;   ///< That times G.
  Vector give;                   ///< By contact, 1/kg.
  Vector lag;                    ///< u − y
  double scale;                  ///< Of the errors that are left, N·s.
};

InteriorPoint::InteriorPoint(ContactSystem& system, const PrimalDual& near, double tau_scale)
    : system_(system),
      friction_(system.friction().coefficients.cwiseMax(least_friction)),
      masses_(system.masses_under(near.impulses)),
      now_(near),
      imbalance_(system.imbalance(near.velocity)),
      slack_(system.relative_velocity(near.velocity)),
      speeds_(system.size()) {
  const Vector masses = masses_ / (system.is_linear() ? 1 : held_mass_ratio);
  double tau = 0;
  double count = 0;
  for (Index i = 0; i < system_.size(); ++i) {
    const double normal = std::max(0.0, now_.impulses[3 * i] - masses[i] * slack_[3 * i]);
    tau += normal * normal / masses[i];
    count += normal > 0 ? 1 : 0;
  }
  tau = std::max(tau_scale * first_tau_share * tau / std::max(count, 1.0),
                 std::sqrt(std::numeric_limits<double>::min()));
  taus_.push_back(tau);
  for (Index i = 0; i < system_.size(); ++i) {
    const Vector3 trial = now_.impulses.segment<3>(3 * i) - masses[i] * slack_.segment<3>(3 * i);
    const double root = std::sqrt(trial[0] * trial[0] + 4 * masses[i] * tau);
    const double normal = trial[0] > 0 ? (trial[0] + root) / 2 : 2 * masses[i] * tau / (root - trial[0]);
    const double bound = friction_[i] * normal;
    const double length = trial.tail<2>().norm();
    // The friction is (1 − e) times its bound. Bisect for the e at which the pair gives the same trial.
    double low = 1e-14;
    double high = 1;
    for (int k = 0; k < 16; ++k) {
      const double e = std::sqrt(low * high);
      (bound * (1 - e) + masses[i] * tau * (1 - e) / (bound * e * (2 - e)) > length ? low : high) = e;
    }
    const Vector2 share = length > 0 ? Vector2((1 - high) / length * trial.tail<2>()) : Vector2::Zero();
    speeds_[i] = tau / (bound * high * (2 - high));
    now_.impulses.segment<3>(3 * i) << normal, bound * share;
    slack_.segment<3>(3 * i) << tau / normal, -speeds_[i] * share;
  }
}

Vector3 InteriorPoint::friction_side(Index i) const {
  return {friction_[i] * now_.impulses[3 * i], now_.impulses[3 * i + 1], now_.impulses[3 * i + 2]};
}

Vector3 InteriorPoint::slip_side(Index i) const { return {speeds_[i], slack_[3 * i + 1], slack_[3 * i + 2]}; }

/// The targets are the right sides of the contacts' equations.
InteriorPoint::Direction InteriorPoint::direction(const Linearised& law, const Vector& normal_targets,
                                                  const Vector& cone_targets, double tolerance) const {
  const auto& [scalings, reliefs, blocks, give, lag, scale] = law;
  Vector unscaled(now_.impulses.size());
  Vector direct(now_.impulses.size());
  for (Index i = 0; i < system_.size(); ++i) {
    const Scaling& scaling = scalings[i];
    const Vector3 cone = scaling.matrix * jordan_quotient(cone_targets.segment<3>(3 * i), scaling.scaled);
    const double normal = normal_targets[i] / slack_[3 * i];
    unscaled.segment<3>(3 * i) = cone;
    direct.segment<3>(3 * i) << normal, cone.tail<2>() + (friction_[i] * normal - cone[0]) * scaling.lean();
  }
  direct = multiply_blocks(reliefs, direct);
  const Vector right_side =
      system_.spread(now_.impulses + direct - multiply_blocks(blocks, lag)) - imbalance_;
  Direction found{system_.solve(blocks, right_side, tolerance * std::min(1.0, scale / right_side.norm()))};
  found.slack = system_.relative_change(found.change) + lag;
  found.friction_sides = found.impulses = direct - multiply_blocks(blocks, found.slack);
  found.slack += scale_contacts(give, found.impulses);
  found.slip_sides = found.slack;
  for (Index i = 0; i < system_.size(); ++i) {
    const Vector3& row = scalings[i].first_row;
    found.friction_sides[3 * i] *= friction_[i];
    found.slip_sides[3 * i] = (unscaled[3 * i] - found.friction_sides[3 * i] -
                               row.tail<2>().dot(found.slack.segment<2>(3 * i + 1))) /
                              row[0];
    found.room = std::min({found.room, room_above_zero(now_.impulses[3 * i], found.impulses[3 * i]),
                           room_above_zero(slack_[3 * i], found.slack[3 * i]),
                           room_in_cone(friction_side(i), found.friction_sides.segment<3>(3 * i)),
                           room_in_cone(slip_side(i), found.slip_sides.segment<3>(3 * i))});
  }
  return found;
}

/// The mean τ after a move.
double InteriorPoint::mean_product(const Direction& along, double length) const {
  double sum = 0;
  for (Index i = 0; i < system_.size(); ++i) {
    sum += (now_.impulses[3 * i] + length * along.impulses[3 * i]) *
               (slack_[3 * i] + length * along.slack[3 * i]) +
           (friction_side(i) + length * along.friction_sides.segment<3>(3 * i))
               .dot(slip_side(i) + length * along.slip_sides.segment<3>(3 * i));
  }
  return sum / static_cast<double>(2 * system_.size());
}

bool InteriorPoint::advances() const {
  const Index steps = std::ssize(lengths_);
  if (steps >= length_window &&
      std::reduce(lengths_.end() - length_window, lengths_.end()) < length_window * folded_length)
    return false;
  return steps <= tau_window || taus_.back() < taus_[steps - tau_window] / 2;
}

bool InteriorPoint::step(double residual) {
  const Index count = system_.size();
  const Vector normals = now_.impulses.reshaped(3, count).row(0);
  const double energy = normals.cwiseAbs2().cwiseQuotient(masses_).mean();
  Linearised law{.give = std::min(greatest_give, give_share * taus_.back() / energy) * masses_.cwiseInverse(),
                 .lag = system_.relative_velocity(now_.velocity) - slack_,
                 .scale = residual * now_.impulses.norm()};
  std::vector<Scaling>& scalings = law.scalings;
  std::vector<Matrix3>& blocks = law.blocks;
  blocks.assign(count, Matrix3::Zero());
  Vector normal_targets(count);
  Vector cone_targets(3 * count);
  for (Index i = 0; i < count; ++i) {
    const Scaling& scaling = scalings.emplace_back(friction_side(i), slip_side(i));
    const double stiffness = now_.impulses[3 * i] / slack_[3 * i];
    blocks[i].col(0) << stiffness, friction_[i] * stiffness * scaling.lean();
    blocks[i].bottomRightCorner<2, 2>() =
        (scaling.inverse * scaling.inverse).bottomRightCorner<2, 2>().inverse();
    blocks[i] = law.reliefs.emplace_back(relief_of(blocks[i], law.give[i])) * blocks[i];
    normal_targets[i] = -now_.impulses[3 * i] * slack_[3 * i];
    cone_targets.segment<3>(3 * i) = -jordan_product(scaling.scaled, scaling.scaled);
  }
  if (is_model_stale_) system_.linearise(now_.velocity);
  if (!system_.factor(blocks)) return false;

  // The predictor aims at τ = 0. The farther it gets, the smaller is the τ that the corrector aims at.
  const Direction predictor = direction(law, normal_targets, cone_targets, predictor_tolerance);
  const double reach = std::min(predictor.room, 1.0);
  const double now = mean_product(predictor, 0);
  const double lagging =
      error_share * law.lag.cwiseProduct(now_.impulses).lpNorm<1>() / static_cast<double>(count);
  const double tau = std::max(std::min(std::max(least_tau_, lagging), now),
                              now * std::pow(std::clamp(mean_product(predictor, reach) / now, 0.0, 1.0), 3));
  for (Index i = 0; i < count; ++i) {
    normal_targets[i] += tau - reach * predictor.impulses[3 * i] * predictor.slack[3 * i];
    cone_targets.segment<3>(3 * i) +=
        tau * Vector3::UnitX() -
        reach * jordan_product(scalings[i].inverse * predictor.friction_sides.segment<3>(3 * i),
                               scalings[i].matrix * predictor.slip_sides.segment<3>(3 * i));
  }
  const Direction corrector = direction(law, normal_targets, cone_targets, corrector_tolerance);

  // It stops short of the boundary by a tenth after a short step, and by a hundredth after a full one.
  double length = std::min(system_.trusted_fraction(corrector.change),
                           (0.9 + 0.09 * std::min(corrector.room, 1.0)) * corrector.room);
  if (!corrector.impulses.allFinite() || !(length > 0)) return false;
  while (!system_.imbalance(now_.velocity + length * corrector.change).allFinite()) {
    length /= 2;
    if (length < shortest_length) return false;
  }
  now_.velocity += length * corrector.change;
  const Vector next = system_.imbalance(now_.velocity);
  const Vector remainder = next - imbalance_ - length * system_.momentum(corrector.change);
  imbalance_ = next;
  taus_.push_back(mean_product(corrector, length));
  lengths_.push_back(length);
  least_tau_ = system_.is_linear() ? 0
                                   : error_share * remainder.dot(system_.precondition(remainder)) /
                                         static_cast<double>(count);
  is_model_stale_ = least_tau_ > stale_share * taus_.back();
  now_.impulses += length * corrector.impulses;
  slack_ += length * corrector.slack;
  speeds_ += length * corrector.slip_sides.reshaped(3, count).row(0).transpose();
  return true;
}

}  // namespace slipstick
