#pragma once

#include <slipstick/contact_problem.h>
#include <slipstick/friction_law.h>

namespace slipstick {

/// How one contact's velocity and impulse become what its law sees.
struct SlipScale {
  /// With the state at the start of the step, and the speed and the pressure that it has without a velocity
  /// or an impulse of its own.
  Slip base;

  double speed_factor;          ///< On ‖uₜ‖. It is 1 except in statics.
  double pressure_per_impulse;  ///< Pa / (N·s)
  double still_speed;           ///< m/s: the ‖uₜ‖ that stands for sticking.

  Slip at(double speed, double normal_impulse) const {
    Slip slip = base;
    slip.speed += speed_factor * std::max(speed, still_speed);
    slip.pressure += pressure_per_impulse * normal_impulse;
    return slip;
  }
};

/// μ at the end of a step, from the state at its start.
inline double coefficient_after(const FrictionLaw& law, Slip slip) {
  slip.state = law.next_state(slip);
  return law.coefficient(slip);
}

/// A round cone whose μ depends on the speed and the pressure. Its Π finds the speed V at which
/// ρ V + μ rₙ = ‖zₜ‖, and so is implicit in both.
///
/// Where μ falls with speed, that equation may have several roots, and ρ would choose among them. So Π takes
/// the rising curve that is nearest to μ and meets it at a `guess` of the speed. The law holds once that
/// guess is the solution's own speed. Repeating a solve with the latest speed leads to a stable solution
/// only.
class VaryingCone final : public ContactLaw {
 public:
  /// The law must outlive it.
  VaryingCone(const FrictionLaw& law, const SlipScale& own_scale, double first_guess)
      : scale(own_scale), guess(first_guess), law_(law) {}

  Vector3 project(const Vector3& trial, double weight) const override;
  FrictionSlope slope(const Vector3& trial, double weight) const override;

  /// The law's μ, or the nearest that a solver can use. A solver tries speeds that no solution has.
  double coefficient(double speed, double normal_impulse) const;

  SlipScale scale;
  double guess;  ///< Of ‖uₜ‖, m/s.

 private:
  struct Root {
    double speed;             ///< Zero if it sticks.
    double coefficient;       ///< The friction over the normal impulse, if it slides.
    bool is_at_jump = false;  ///< Of μ. The friction is then whatever keeps the speed there.
  };

  Root solve(double normal, double length, double weight) const;

  const FrictionLaw& law_;
};

}  // namespace slipstick
