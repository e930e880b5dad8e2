#include "contact/solvers/cone_newton.h"

#include <slipstick/contact_problem.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace slipstick {
namespace {

constexpr std::size_t line_search_memory = 4;

/// Added to ρW's diagonal in the Jacobian, which redundant contacts would make singular.
constexpr double least_regularisation = 1e-12;

/// ∂Π/∂z at a closed contact.
Matrix3 cone_jacobian(const Vector3& trial, double friction, bool sliding) {
  Matrix3 jacobian = Matrix3::Identity();
  if (!sliding) return jacobian;
  const double length = std::max(trial.tail<2>().norm(), std::numeric_limits<double>::min());
  const Vector2 direction = trial.tail<2>() / length;
  jacobian.bottomLeftCorner<2, 1>() = friction * direction;
  jacobian.bottomRightCorner<2, 2>() =
      friction * trial[0] / length * (Eigen::Matrix2d::Identity() - direction * direction.transpose());
  return jacobian;
}

/// W r, without the columns of open contacts.
Vector response_to(const Matrix& compliance, const Vector& impulses) {
  Vector response = Vector::Zero(impulses.size());
  for (Index first = 0; first < impulses.size(); first += 3) {
    const Vector3 impulse = impulses.segment<3>(first);
    if (impulse.isZero(0)) continue;
    response += impulse[0] * compliance.col(first) + impulse[1] * compliance.col(first + 1) +
                impulse[2] * compliance.col(first + 2);
  }
  return response;
}

}  // namespace

ConeNewton::ConeNewton(Matrix compliance, Vector friction, int max_iterations)
    : compliance_(std::move(compliance)),
      friction_(std::move(friction)),
      weight_(friction_.size()),
      max_iterations_(max_iterations) {
  for (Index i = 0; i < weight_.size(); ++i) weight_[i] = 1 / compliance_(3 * i, 3 * i);
}

ConeNewton::Point ConeNewton::evaluate(Vector impulses, const Vector& free_velocity) const {
  const Vector response = response_to(compliance_, impulses);
  Point point{std::move(impulses), Vector(response.size()), Vector(response.size()), {}};
  point.regimes.reserve(weight_.size());
  for (Index i = 0; i < weight_.size(); ++i) {
    const Vector3 impulse = point.impulses.segment<3>(3 * i);
    const Vector3 trial = impulse - weight_[i] * (response + free_velocity).segment<3>(3 * i);
    const Vector3 defect = impulse - project_on_cone(trial, friction_[i]);
    point.trial.segment<3>(3 * i) = trial;
    point.defect.segment<3>(3 * i) = defect;
    point.error += (defect / weight_[i]).squaredNorm();
    if (trial[0] <= 0) {
      point.regimes.push_back(Regime::open);
      continue;
    }
    point.regimes.push_back(trial.tail<2>().norm() < friction_[i] * trial[0] ? Regime::sticking
                                                                             : Regime::sliding);
    point.scale += response.segment<3>(3 * i).squaredNorm();
    point.round_off += free_velocity.segment<3>(3 * i).squaredNorm() + (impulse / weight_[i]).squaredNorm();
  }
  point.error = std::sqrt(point.error);
  point.scale = std::sqrt(point.scale);
  point.round_off = 16 * std::numeric_limits<double>::epsilon() * std::sqrt(point.round_off);
  return point;
}

bool ConeNewton::factor(const Point& point, double regularisation) {
  closed_.clear();
  cone_jacobians_.clear();
  for (Index i = 0; i < weight_.size(); ++i) {
    if (point.regimes[i] == Regime::open) continue;
    closed_.push_back(i);
    cone_jacobians_.push_back(
        cone_jacobian(point.trial.segment<3>(3 * i), friction_[i], point.regimes[i] == Regime::sliding));
  }
  // With D = ∂Π/∂z, the defect's Jacobian is I − D + D ρ W.
  const Index count = std::ssize(closed_);
  Matrix jacobian(3 * count, 3 * count);
  for (Index b = 0; b < count; ++b) {
    for (Index a = 0; a < count; ++a) {
      jacobian.block<3, 3>(3 * a, 3 * b) =
          weight_[closed_[a]] * cone_jacobians_[a] * compliance_.block<3, 3>(3 * closed_[a], 3 * closed_[b]);
    }
    jacobian.block<3, 3>(3 * b, 3 * b) +=
        (Matrix3::Identity() - cone_jacobians_[b]) + regularisation * cone_jacobians_[b];
  }
  const bool regular = lu_.factor(std::move(jacobian));
  factored_regimes_ = regular ? point.regimes : std::vector<Regime>();
  return regular;
}

Vector ConeNewton::newton_step(const Point& point) const {
  // Open contacts lose their impulse, which the closed ones feel.
  Vector step = -point.impulses;
  for (const Index i : closed_) step.segment<3>(3 * i).setZero();
  const Vector felt = response_to(compliance_, step);

  Vector right_side(3 * closed_.size());
  for (Index a = 0; a < std::ssize(closed_); ++a) {
    const Index i = closed_[a];
    right_side.segment<3>(3 * a) =
        -point.defect.segment<3>(3 * i) - weight_[i] * cone_jacobians_[a] * felt.segment<3>(3 * i);
  }
  const Vector closed_step = lu_.solve(std::move(right_side));
  for (Index a = 0; a < std::ssize(closed_); ++a)
    step.segment<3>(3 * closed_[a]) = closed_step.segment<3>(3 * a);
  return step;
}

double ConeNewton::search_line(const Vector& free_velocity, double ceiling, Point& point) const {
  const Vector step = newton_step(point);
  for (int halvings = 0; halvings <= 10; ++halvings) {
    const double length = std::ldexp(1, -halvings);
    Point next = evaluate(point.impulses + length * step, free_velocity);
    if (!(next.error < ceiling)) continue;
    point = std::move(next);
    return length;
  }
  return 0;
}

bool ConeNewton::solve(const Vector& free_velocity, double tolerance, Vector& impulses) {
  const auto within = [](const Point& point, double relative) {
    return point.error <= relative * point.scale + point.round_off;
  };
  Point point = evaluate(impulses, free_velocity);
  Point best = point;
  std::vector<double> errors;
  double regularisation = least_regularisation;

  for (int iteration = 0; iteration < max_iterations_ && !within(point, 1e-14); ++iteration) {
    ++iterations_;
    if (point.regimes == factored_regimes_) {
      Point next = evaluate(point.impulses + newton_step(point), free_velocity);
      if (next.error < 0.2 * point.error) {
        point = std::move(next);
        if (point.error < best.error) best = point;
        continue;
      }
    }
    // The last digits are not worth a factorisation.
    if (iteration > 0 && within(best, tolerance)) break;
    if (!factor(point, regularisation)) {
      regularisation *= 1e3;
      continue;
    }

    // The error may rise for a while: it has kinks where contacts change regime.
    errors.push_back(point.error);
    const double ceiling = *std::max_element(
        errors.end() - std::min<std::ptrdiff_t>(std::ssize(errors), line_search_memory), errors.end());
    const double length = search_line(free_velocity, ceiling, point);
    if (length == 1) regularisation = std::max(regularisation / 100, least_regularisation);
    if (length == 0) regularisation = std::clamp(100 * regularisation, 1e-4, 1.0);
    if (point.error < best.error) best = point;
  }
  impulses = best.impulses;
  return within(best, tolerance);
}

}  // namespace slipstick
