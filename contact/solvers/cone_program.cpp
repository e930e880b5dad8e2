#include "contact/solvers/cone_program.h"

#include <limits>
#include <utility>

#include "contact/problem/convex_cone.h"
#include "contact/solvers/find_root.h"
#include "fem/linear/dense_lu.h"

namespace slipstick {
namespace {

/// The penalty grows tenfold in each stage, up to where round-off would spoil Newton's steps.
constexpr double greatest_penalty = 1e8;

/// A new problem starts from at most this penalty, under which the contacts change regime more easily.
constexpr double restart_penalty = 1e3;

/// The proximal term is this over the penalty.
constexpr double proximal_weight = 1e-4;

constexpr int most_stages = 30;
constexpr int most_stage_steps = 30;

/// A stage ends when the gradient has fallen by this factor.
constexpr double stage_reduction = 1e-4;

/// The line search ends at this part of the first slope.
constexpr double search_accuracy = 0.01;

}  // namespace

ConeProgram::ConeProgram(Matrix hessian, Vector friction, Matrix constraints)
    : hessian_(std::move(hessian)),
      friction_(std::move(friction)),
      constraints_(std::move(constraints)),
      multipliers_{Vector::Zero(hessian_.rows()), Vector::Zero(constraints_.rows())} {}

ConeProgram::Multipliers ConeProgram::trials(const Vector& x, const Vector& bounds) const {
  return {multipliers_.cones - penalty_ * x, multipliers_.rows - penalty_ * (constraints_ * x - bounds)};
}

/// The dual cones by Moreau's decomposition.
ConeProgram::Multipliers ConeProgram::project(Multipliers trials) const {
  for (Index i = 0; i < friction_.size(); ++i)
    trials.cones.segment<3>(3 * i) += NearestInCone(-trials.cones.segment<3>(3 * i), friction_[i]).point;
  trials.rows = trials.rows.cwiseMax(0);
  return trials;
}

Matrix ConeProgram::curvature(const Multipliers& trials) const {
  std::vector<Index> active;
  for (Index k = 0; k < trials.rows.size(); ++k) {
    if (trials.rows[k] > 0) active.push_back(k);
  }
  const Matrix rows = constraints_(active, Eigen::indexing::all);
  Matrix sum = hessian_ + penalty_ * rows.transpose() * rows;
  sum.diagonal().array() += proximal_weight / penalty_;
  for (Index i = 0; i < friction_.size(); ++i) {
    sum.block<3, 3>(3 * i, 3 * i) +=
        penalty_ * (Matrix3::Identity() - NearestInCone(-trials.cones.segment<3>(3 * i), friction_[i]).slope);
  }
  return sum;
}

/// Of the gradient.
double ConeProgram::round_off(const Vector& x) const {
  return 10 * std::numeric_limits<double>::epsilon() * penalty_ * x.norm();
}

int ConeProgram::minimise(const Vector& linear, const Vector& bounds, double allowed_error, Vector& x) const {
  const Vector centre = x;
  const double proximal = proximal_weight / penalty_;
  DenseLu lu;
  double enough = 0;
  for (int steps = 0; steps < most_stage_steps; ++steps) {
    const Multipliers trial = trials(x, bounds);
    const Multipliers now = project(trial);
    const Vector smooth = hessian_ * x + linear + proximal * (x - centre);
    const Vector gradient = smooth - now.cones - constraints_.transpose() * now.rows;
    if (steps == 0) enough = std::max({stage_reduction * gradient.norm(), allowed_error, round_off(x)});
    if (steps > 0 && gradient.norm() <= enough) return steps;
    if (!lu.factor(curvature(trial))) return steps;
    const Vector change = lu.solve(-gradient);
    if (!(change.dot(gradient) < 0)) return steps;
    const Vector row_change = constraints_ * change;
    const double bend = change.dot(hessian_ * change + proximal * change);
    const auto slope = [&](double at) {
      const Multipliers then =
          project({trial.cones - at * penalty_ * change, trial.rows - at * penalty_ * row_change});
      return change.dot(smooth - then.cones) + at * bend - row_change.dot(then.rows);
    };
    x += find_root(slope, change.dot(gradient), 1, search_accuracy) * change;
    if (change.norm() <= allowed_error) return steps + 1;
  }
  return most_stage_steps;
}

int ConeProgram::solve(const Vector& linear, const Vector& bounds, double tolerance, Vector& x) {
  int steps = 0;
  penalty_ = std::min(penalty_, restart_penalty);
  for (int stage = 0; stage < most_stages; ++stage) {
    const Vector before = x;
    const double allowed_error = tolerance * std::max(x.norm(), linear.lpNorm<Eigen::Infinity>());
    const int taken = minimise(linear, bounds, allowed_error, x);
    steps += taken;
    const Multipliers last = std::exchange(multipliers_, project(trials(x, bounds)));
    const double violation =
        std::hypot((multipliers_.cones - last.cones).norm(), (multipliers_.rows - last.rows).norm()) /
        penalty_;
    if (violation > allowed_error) {
      if (taken < most_stage_steps) penalty_ = std::min(10 * penalty_, greatest_penalty);
    } else if ((hessian_ * (x - before)).norm() <= allowed_error) {
      break;
    } else if (round_off(x) > allowed_error) {
      penalty_ = std::max(penalty_ / 100, 1.0);
    }
  }
  for (Index i = 0; i < friction_.size(); ++i)
    x.segment<3>(3 * i) = NearestInCone(x.segment<3>(3 * i), friction_[i]).point;
  return steps;
}

}  // namespace slipstick
