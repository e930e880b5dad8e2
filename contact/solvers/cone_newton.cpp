#include "contact/solvers/cone_newton.h"

#include <slipstick/contact_problem.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "fem/linear/dense_blocks.h"
#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

/// A step must bring the error below the greatest of this many latest errors.
constexpr std::size_t line_search_memory = 4;

/// Added to ρW's diagonal in the Jacobian, which redundant contacts would make singular.
constexpr double least_regularisation = 1e-12;

}  // namespace

ConeNewton::ConeNewton(Matrix compliance, Frictions friction, int max_iterations)
    : compliance_(std::move(compliance)),
      friction_(std::move(friction)),
      weight_(friction_.size()),
      max_iterations_(max_iterations) {
  for (Index i = 0; i < weight_.size(); ++i) weight_[i] = 1 / compliance_(3 * i, 3 * i);
}

Vector ConeNewton::response(const Vector& impulses) const {
  // The columns of open contacts are left out.
  Vector sum = Vector::Zero(impulses.size());
  for (Index first = 0, end = 0; first < impulses.size(); first = end + 3) {
    for (end = first; end < impulses.size() && !impulses.segment<3>(end).isZero(0);) end += 3;
    add_product(compliance_.middleCols(first, end - first), impulses.segment(first, end - first), sum);
  }
  return sum;
}

ConeNewton::Point ConeNewton::evaluate(Vector impulses, const Vector& free_velocity) const {
  const Vector response = this->response(impulses);
  Point point{std::move(impulses), Vector(response.size()), Vector(response.size()), {}};
  point.regimes.reserve(weight_.size());
  for (Index i = 0; i < weight_.size(); ++i) {
    const Vector3 impulse = point.impulses.segment<3>(3 * i);
    const Vector3 trial = impulse - weight_[i] * (response + free_velocity).segment<3>(3 * i);
    const Vector3 projected = friction_.project(i, trial, weight_[i]);
    const Vector3 defect = impulse - projected;
    point.trial.segment<3>(3 * i) = trial;
    point.defect.segment<3>(3 * i) = defect;
    point.error += (defect / weight_[i]).squaredNorm();
    if (trial[0] <= 0) {
      point.regimes.push_back(Regime::open);
      continue;
    }
    const bool sticks = friction_.law(i) != nullptr
                            ? projected == trial && !trial.tail<2>().isZero(0)
                            : trial.tail<2>().norm() < friction_.coefficients[i] * trial[0];
    point.regimes.push_back(sticks ? Regime::sticking : Regime::sliding);
    point.scale += response.segment<3>(3 * i).squaredNorm();
    point.round_off += free_velocity.segment<3>(3 * i).squaredNorm() + (impulse / weight_[i]).squaredNorm();
  }
  point.error = std::sqrt(point.error);
  point.scale = std::sqrt(point.scale);
  point.round_off = 16 * std::numeric_limits<double>::epsilon() * std::sqrt(point.round_off);
  return point;
}

// With D = ∂Π/∂z, the defect's Jacobian is I − D + D ρ W. An open contact needs no row of it. For one that
// slides, a tangential row without grip follows from the normal one.
void ConeNewton::add_freedoms(Index contact, const Point& point, double regularisation) {
  const double weight = weight_[contact];
  Matrix3& direct = direct_steps_[contact];
  if (point.regimes[contact] == Regime::open) return;
  if (point.regimes[contact] == Regime::sticking) {
    for (Index k = 0; k < 3; ++k)
      freedoms_.push_back({contact, Vector3::Unit(k), Vector3::Unit(k), regularisation, weight});
    return;
  }
  const FrictionSlope slope = friction_.slope(contact, point.trial.segment<3>(3 * contact), weight);
  const Vector3 lean(0, slope.lean[0], slope.lean[1]);
  freedoms_.push_back({contact, Vector3::UnitX() + lean, Vector3::UnitX(), regularisation, weight});
  direct.col(0) = lean;
  const auto add_tangent = [&](const Vector3& axis, double grip) {
    if (grip == 0) {
      direct -= axis * axis.transpose();
    } else {
      freedoms_.push_back({contact, axis, axis, 1 - grip + regularisation * grip, grip * weight});
    }
  };
  add_tangent({0, slope.along[0], slope.along[1]}, slope.grip_along);
  add_tangent({0, -slope.along[1], slope.along[0]}, slope.grip_across);
}

bool ConeNewton::factor(const Point& point, double regularisation) {
  freedoms_.clear();
  direct_steps_.assign(weight_.size(), Matrix3::Zero());
  for (Index i = 0; i < weight_.size(); ++i) add_freedoms(i, point, regularisation);
  const Index count = std::ssize(freedoms_);
  operations_ += DenseLu::operations(count);
  Matrix jacobian(count, count);
  for_each_range(count, 64, [&](Index begin, Index end) {
    Vector response(compliance_.rows());
    for (Index b = begin; b < end; ++b) {
      const Index first = 3 * freedoms_[b].contact;
      const Vector3 move = freedoms_[b].move;
      response = move[0] * compliance_.col(first) + move[1] * compliance_.col(first + 1) +
                 move[2] * compliance_.col(first + 2);
      double* entry = &jacobian(0, b);
      for (const Freedom& freedom : freedoms_) {
        const double* felt = &response[3 * freedom.contact];
        *entry++ = freedom.coupling *
                   (freedom.row[0] * felt[0] + freedom.row[1] * felt[1] + freedom.row[2] * felt[2]);
      }
      jacobian(b, b) += freedoms_[b].own;
    }
  });
  const bool regular = lu_.factor(std::move(jacobian));
  factored_regimes_ = regular ? point.regimes : std::vector<Regime>();
  return regular;
}

Vector ConeNewton::newton_step(const Point& point) const {
  Vector step(point.impulses.size());
  for (Index i = 0; i < weight_.size(); ++i) {
    const Vector3 defect = point.defect.segment<3>(3 * i);
    step.segment<3>(3 * i) = point.regimes[i] == Regime::open ? Vector3(-defect) : direct_steps_[i] * defect;
  }
  const Vector felt = response(step);
  Vector right_side(freedoms_.size());
  for (Index a = 0; a < right_side.size(); ++a) {
    const Freedom& freedom = freedoms_[a];
    right_side[a] =
        -freedom.row.dot((point.defect + freedom.coupling * felt).segment<3>(3 * freedom.contact));
  }
  const Vector amounts = lu_.solve(std::move(right_side));
  for (Index a = 0; a < amounts.size(); ++a)
    step.segment<3>(3 * freedoms_[a].contact) += amounts[a] * freedoms_[a].move;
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
    // Within the tolerance, only the reused factorisation may improve the result further.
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
