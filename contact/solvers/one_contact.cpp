#include "contact/solvers/one_contact.h"

#include <slipstick/contact_problem.h>

#include <Eigen/LU>
#include <cmath>
#include <numbers>
#include <optional>

#include "geometry/mesh/chart.h"

namespace slipstick {
namespace {

/// A sliding contact has r = rₙ (1, μ t), with rₙ from uₙ = 0. This finds the unit vector t that opposes the
/// slip, by Newton's method on its angle.
std::optional<Vector3> slide_from(Vector2 direction, const Matrix3& compliance, const Vector3& free_velocity,
                                  double friction) {
  for (int iteration = 0; iteration < 20; ++iteration) {
    const Vector2 across(-direction.y(), direction.x());
    const Vector3 response = compliance.col(0) + friction * compliance.rightCols<2>() * direction;
    const Vector3 turning = friction * compliance.rightCols<2>() * across;
    // uₜ times response[0], which keeps it free of poles.
    const Vector2 slip = response[0] * free_velocity.tail<2>() - free_velocity[0] * response.tail<2>();
    const Vector2 slip_rate = turning[0] * free_velocity.tail<2>() - free_velocity[0] * turning.tail<2>();
    const double misalignment = cross(direction, slip);
    const double turn =
        misalignment == 0 ? 0 : -misalignment / (cross(across, slip) + cross(direction, slip_rate));
    if (!std::isfinite(turn)) break;
    direction = (direction + turn * across).normalized();
    if (std::abs(turn) > 1e-8) continue;
    if (!(response[0] > 0) || direction.dot(slip) > 0) break;
    return -free_velocity[0] / (response[0] + turn * turning[0]) *
           Vector3(1, friction * direction.x(), friction * direction.y());
  }
  return std::nullopt;
}

/// Each iteration takes Newton's step on r = Π(r − ρu) if that lowers the error, and else the projection
/// itself.
Vector3 solve_under(const ContactLaw& law, const Matrix3& compliance, const Vector3& free_velocity,
                    Vector3 impulse) {
  constexpr int most_iterations = 20;
  constexpr double round_off = 1e-14;
  const double weight = 1 / compliance.diagonal().maxCoeff();
  const auto trial_of = [&](const Vector3& r) {
    return Vector3(r - weight * (compliance * r + free_velocity));
  };
  const auto defect_of = [&](const Vector3& r) { return Vector3(r - law.project(trial_of(r), weight)); };
  Vector3 defect = defect_of(impulse);
  for (int iteration = 0; iteration < most_iterations && defect.norm() > round_off * impulse.norm();
       ++iteration) {
    Matrix3 slope = Matrix3::Zero();
    if (const Vector3 trial = trial_of(impulse); trial[0] > 0) slope = law.slope(trial, weight).matrix();
    const Matrix3 jacobian = Matrix3::Identity() - slope + weight * slope * compliance;
    const Vector3 newton = impulse - jacobian.inverse() * defect;
    const Vector3 left = newton.allFinite() ? defect_of(newton) : defect;
    const bool gains = left.norm() < defect.norm();
    impulse = gains ? newton : Vector3(impulse - defect);
    defect = gains ? left : defect_of(impulse);
  }
  return impulse;
}

}  // namespace

OneContact::OneContact(const Matrix3& compliance, double friction, const ContactLaw* law)
    : compliance_(compliance), inverse_(compliance.inverse()), friction_(friction), law_(law) {
  if (!(compliance.determinant() > 1e-12 * std::pow(compliance.trace(), 3))) inverse_.setConstant(NAN);
}

Vector3 OneContact::solve(const Vector3& free_velocity, const Vector3& guess) const {
  if (free_velocity[0] >= 0) return Vector3::Zero();
  if (law_ != nullptr) return solve_under(*law_, compliance_, free_velocity, guess);
  if (friction_ == 0) return {-free_velocity[0] / compliance_(0, 0), 0, 0};
  Vector3 stuck = -(inverse_ * free_velocity);
  if (stuck.tail<2>().norm() <= friction_ * stuck[0]) return stuck;

  for (const Vector2& start : {Vector2(guess.tail<2>()), Vector2(-free_velocity.tail<2>())}) {
    if (start.isZero(0)) continue;
    if (const auto sliding = slide_from(start.normalized(), compliance_, free_velocity, friction_))
      return *sliding;
  }
  constexpr int starts = 16;
  for (int k = 0; k < starts && stuck.allFinite(); ++k) {
    const double angle = 2 * std::numbers::pi * k / starts;
    if (const auto sliding =
            slide_from({std::cos(angle), std::sin(angle)}, compliance_, free_velocity, friction_))
      return *sliding;
  }
  // No case holds, as when a pin makes W singular. Fall back on the projected fixed-point iteration.
  Vector3 impulse = guess;
  for (int iteration = 0; iteration < 30; ++iteration) {
    impulse =
        project_on_cone(impulse - (compliance_ * impulse + free_velocity) / compliance_.trace(), friction_);
  }
  return impulse;
}

}  // namespace slipstick
