#include "contact/solvers/augmented_newton.h"

#include <slipstick/contact_problem.h>

#include <algorithm>
#include <utility>

namespace slipstick {
namespace {

/// Of each linear solve. The changes of regime limit a step more than this does.
constexpr double newton_tolerance = 1e-3;

/// The imbalance may rise to its greatest in this many steps, since it has kinks where regimes change.
constexpr Index merit_memory = 3;

/// The centre moves once the imbalance is this part of that move, both as energies. More digits would be lost
/// in the move.
constexpr double settled_share = 0.1;

// ρ over a contact's mass. Up to the first value the search is on the energy. Above the second, round-off
// spoils the factorisation.
constexpr double stiffest_for_energy = 100;
constexpr double greatest_stiffness = 1e8;

/// ρ grows if a centre was settled within this many steps, unless the law's error fell by `fast_gain` anyway.
constexpr int easy_steps = 3;
constexpr double fast_gain = 30;

/// The part of ρ with which a centre's first step judges the regimes. Contacts that clearly part still open.
constexpr double regime_share = 0.03;

// Steps about one centre, after which ρ shrinks: when they lower the imbalance, and the energy.
constexpr Index most_imbalance_steps = 8;
constexpr int most_energy_steps = 15;

}  // namespace

AugmentedNewton::AugmentedNewton(ContactSystem& system, PrimalDual start, double stiffness, double tolerance)
    : system_(system),
      friction_(system.friction()),
      tolerance_(tolerance),
      stiffness_(stiffness),
      now_{std::move(start)},
      friction_shares_(Eigen::Matrix2Xd::Zero(2, system.size())),
      search_(system) {
  now_.imbalance = system.imbalance(now_.iterate.velocity);
  Vector centre = now_.iterate.impulses;
  for (Index i = 0; i < system.size(); ++i) {
    if (friction_.law(i) != nullptr) continue;
    centre.segment<3>(3 * i) = project_on_cone(centre.segment<3>(3 * i), friction_.coefficients[i]);
    if (const double bound = friction_.coefficients[i] * centre[3 * i]; bound > 0)
      friction_shares_.col(i) = centre.segment<2>(3 * i + 1) / bound;
  }
  set_centre(std::move(centre));
}

void AugmentedNewton::project(Point& point) const {
  Vector& impulses = point.iterate.impulses;
  impulses.resize(point.trials.size());
  for (Index i = 0; i < friction_.size(); ++i)
    impulses.segment<3>(3 * i) = friction_.project(i, point.trials.segment<3>(3 * i), weights_[i]);
  point.unbalanced = point.imbalance - system_.spread(impulses);
}

AugmentedNewton::Point AugmentedNewton::moved(const Vector& change) {
  Point point{{now_.iterate.velocity + change}};
  point.imbalance = system_.imbalance(point.iterate.velocity);
  point.trials = now_.trials - scale_contacts(weights_, system_.relative_change(change));
  project(point);
  return point;
}

void AugmentedNewton::set_centre(Vector centre) {
  centre_ = std::move(centre);
  weights_ = stiffness_ * system_.masses_under(centre_);
  now_.trials = centre_ - scale_contacts(weights_, system_.relative_velocity(now_.iterate.velocity));
  project(now_);
  at_centre_ = now_;
  merits_.clear();
  steps_at_centre_ = steps_to_settle_ = 0;
}

bool AugmentedNewton::descends_on_energy() const {
  return !system_.is_linear() &&
         (is_nonlinear() || stiffness_ <= stiffest_for_energy || friction_.coefficients.isZero(0));
}

// The blocks are ρ ∂Π/∂z. The true one has no stiffness along the slip, and so overshoots a contact that is
// about to stick. The search on the energy therefore takes the primal-dual form of Chan, Golub and Mulet
// (1999), in which one factor of the slip's direction is the friction that the last step predicted.
std::vector<Matrix3> AugmentedNewton::slopes(const Vector& trials) const {
  const bool is_primal_dual = descends_on_energy();
  std::vector<Matrix3> blocks(friction_.size(), Matrix3::Zero());
  for (Index i = 0; i < friction_.size(); ++i) {
    const Vector3 trial = trials.segment<3>(3 * i);
    if (trial[0] <= 0) continue;
    Matrix3& block = blocks[i];
    const FrictionSlope slope = friction_.slope(i, trial, weights_[i]);
    block = weights_[i] * slope.matrix();
    if (!is_primal_dual || !slope.slides || friction_.law(i) != nullptr) continue;
    const Eigen::Matrix2d lean = friction_shares_.col(i) * slope.along.transpose();
    block.bottomRightCorner<2, 2>() =
        weights_[i] * slope.grip_across * (Eigen::Matrix2d::Identity() - (lean + lean.transpose()) / 2);
  }
  return blocks;
}

// The centre is the best guess of the regimes. At c − ρu a large ρ would open or release every contact that
// the velocity has not yet caught up with, so the law is linearised nearer to the centre.
AugmentedNewton::Model AugmentedNewton::model_at_centre() const {
  Vector anchors = now_.trials;
  for (Index i = 0; i < friction_.size(); ++i) {
    const Vector3 centre = centre_.segment<3>(3 * i);
    const Vector3 soft = centre + regime_share * (now_.trials.segment<3>(3 * i) - centre);
    if (centre[0] <= 0 || soft[0] <= 0) continue;
    anchors[3 * i] = soft[0];
    if (!friction_.slope(i, soft, regime_share * weights_[i]).slides) anchors.segment<3>(3 * i) = soft;
  }
  Model model{slopes(anchors)};
  model.impulses =
      multiply_blocks(model.blocks, scale_contacts(weights_.cwiseInverse(), now_.trials - anchors));
  for (Index i = 0; i < friction_.size(); ++i)
    model.impulses.segment<3>(3 * i) += friction_.project(i, anchors.segment<3>(3 * i), weights_[i]);
  model.unbalanced = now_.imbalance - system_.spread(model.impulses);
  return model;
}

std::optional<Vector> AugmentedNewton::direction(const Model& model) {
  const std::vector<Matrix3>& blocks = model.blocks;
  const auto is_usable = [&](const Vector& change) {
    return !descends_on_energy() || change.dot(now_.unbalanced) < 0;
  };
  if (search_.is_stale()) system_.linearise(now_.iterate.velocity);
  if (!is_nonlinear()) {
    std::optional<Vector> change = system_.solve_unfactored(blocks, -model.unbalanced, newton_tolerance);
    if (change && is_usable(*change)) return change;
  }
  if (!system_.factor(blocks)) return std::nullopt;
  Vector change = system_.solve(blocks, -model.unbalanced, newton_tolerance);
  if (is_usable(change)) return change;
  // The coupling of friction has turned it uphill. The symmetric part always descends.
  return system_.precondition(-now_.unbalanced);
}

void AugmentedNewton::predict_friction(const Model& model, const Vector& relative_change) {
  for (Index i = 0; i < friction_.size(); ++i) {
    const Vector3 impulse =
        model.impulses.segment<3>(3 * i) - model.blocks[i] * relative_change.segment<3>(3 * i);
    const double size = std::max(friction_.coefficients[i] * impulse[0], impulse.tail<2>().norm());
    friction_shares_.col(i) = size > 0 ? Vector2(impulse.tail<2>() / size) : Vector2::Zero();
  }
}

AugmentedNewton::Point AugmentedNewton::search_imbalance(const Vector& change) {
  constexpr int most_halvings = 11;
  if (merits_.empty()) merits_.push_back(system_.energy_of(now_.unbalanced));
  const double ceiling =
      *std::max_element(merits_.end() - std::min(merit_memory, std::ssize(merits_)), merits_.end());
  double length = system_.trusted_fraction(change);
  Point next = moved(length * change);
  double merit = system_.energy_of(next.unbalanced);
  for (int halvings = 0; halvings < most_halvings && !(merit < ceiling); ++halvings) {
    length /= 2;
    next = moved(length * change);
    merit = system_.energy_of(next.unbalanced);
  }
  merits_.push_back(merit);
  if (!system_.is_linear())
    search_.measure(next.imbalance - now_.imbalance - length * system_.momentum(change),
                    length * change.dot(now_.unbalanced));
  return next;
}

double AugmentedNewton::contact_slope(const Vector& relative_change, double length) const {
  double sum = 0;
  for (Index i = 0; i < friction_.size(); ++i) {
    const Vector3 change = relative_change.segment<3>(3 * i);
    const Vector3 trial = now_.trials.segment<3>(3 * i) - weights_[i] * length * change;
    if (trial[0] > 0) sum -= change.dot(friction_.project(i, trial, weights_[i]));
  }
  return sum;
}

AugmentedNewton::Point AugmentedNewton::search_energy(const Vector& change, const Vector& relative_change) {
  merits_.clear();
  const double length = search_.length(now_.iterate.velocity, now_.imbalance, change,
                                       [&](double at) { return contact_slope(relative_change, at); });
  return length == 0 ? now_ : moved(length * change);
}

void AugmentedNewton::assess() {
  const double before = std::exchange(residual_, system_.residual(now_.iterate));
  ++steps_at_centre_;
  if (system_.size() == 0) return;
  const Vector move = now_.iterate.impulses - centre_;
  const Vector velocity_error = scale_contacts(weights_.cwiseInverse(), move);
  const double size = std::max(now_.iterate.impulses.norm(), move.norm());
  law_error_ = size > 0 ? scale_contacts(system_.weights(), velocity_error).norm() / size : 0;
  const double left =
      merits_.empty() ? now_.unbalanced.dot(system_.precondition(now_.unbalanced)) : merits_.back();
  const bool is_near = left <= settled_share * move.dot(velocity_error);
  if (is_near && steps_to_settle_ == 0) steps_to_settle_ = steps_at_centre_;
  // Once the law holds, a move of the centre would only unbalance the momentum again.
  const bool polishes = law_error_ < 3 * tolerance_ && residual_ > 3 * law_error_ &&
                        (steps_at_centre_ == 1 || residual_ < before / 3);
  is_settled_ = is_near && !polishes;
}

void AugmentedNewton::steer() {
  if (std::exchange(is_settled_, false)) {
    const bool is_slow = fast_gain * law_error_ > std::exchange(last_law_error_, law_error_);
    if (stiffness_ < 1 || (steps_to_settle_ <= easy_steps && is_slow))
      stiffness_ =
          std::min((merits_.empty() || steps_to_settle_ == 1 ? 10 : 3) * stiffness_, greatest_stiffness);
    set_centre(now_.iterate.impulses);
  } else if (std::ssize(merits_) > most_imbalance_steps) {
    stiffness_ /= 9;
    now_ = at_centre_;
    set_centre(centre_);
  } else if (steps_at_centre_ >= most_energy_steps) {
    stiffness_ = std::max(stiffness_ / 10, std::min(stiffness_, 1.0));
    set_centre(now_.iterate.impulses);
  }
}

bool AugmentedNewton::step() {
  if (system_.size() > 0) steer();
  const Model model = steps_at_centre_ == 0
                          ? model_at_centre()
                          : Model{slopes(now_.trials), now_.iterate.impulses, now_.unbalanced};
  const std::optional<Vector> change = direction(model);
  if (!change || !change->allFinite()) return false;
  const Vector relative_change = system_.relative_change(*change);
  predict_friction(model, relative_change);
  Point next = descends_on_energy() ? search_energy(*change, relative_change) : search_imbalance(*change);
  if (!next.unbalanced.allFinite()) return false;
  now_ = std::move(next);
  assess();
  return true;
}

}  // namespace slipstick
