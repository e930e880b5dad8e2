#include "src/adjoint/friction_slopes.h"

namespace slipstick {
namespace {

/// Of a central difference, relative to its argument.
constexpr double slip_nudge = 1e-5;

Slip slip_of(const TapedContact& contact) {
  return contact.law.scale.at(contact.speed, contact.normal_impulse());
}

std::pair<Vector3, double> elliptic_resistance(const Anisotropy& anisotropy, const TapedContact& contact) {
  const Matrix3 frame = contact.frame();
  const auto [resistance, turning] =
      elliptic_cone(anisotropy, contact.law, frame).resistance(Vector2::UnitX());
  return {frame.rightCols<2>() * resistance, turning};
}

}  // namespace

FrictionSlopes::FrictionSlopes(const ContactSpec& spec, const Discretisation& mesh,
                               const TapedContact& contact)
    : resistance(friction_under(spec, contact).first), lean(resistance), turning(resistance.norm()) {
  const Friction& friction = contact.friction.of(spec);
  if (friction.anisotropy) turning = elliptic_resistance(*friction.anisotropy, contact).second;
  if (!friction.law) return;
  Slip slip = slip_of(contact);
  const auto slope = [&](double& argument, double size) {
    const double middle = argument;
    const auto at = [&](double value) {
      argument = value;
      return Vector2(coefficient_after(*friction.law, slip), friction.law->next_state(slip));
    };
    const Vector2 rise = at(middle + slip_nudge * size) - at(middle - slip_nudge * size);
    argument = middle;
    return Vector2(rise / (2 * slip_nudge * size));
  };
  if (contact.slides) by_speed = contact.law.scale.speed_factor * slope(slip.speed, slip.speed);
  by_pressure = slip.pressure * slope(slip.pressure, slip.pressure);
  if (friction.initial_state()) by_state = slope(slip.state, slip.state != 0 ? std::abs(slip.state) : 1);
  for (Index axis = 0; axis < 3; ++axis)
    by_position.col(axis) = slope(slip.position[axis], mesh.bodies[contact.candidate.site.body].element_size);
  rising = by_speed[0];
  lean += by_pressure[0] * (1 - contact.law.scale.base.pressure / slip.pressure) * contact.slip_direction;
}

std::pair<Vector3, double> friction_under(const ContactSpec& spec, const TapedContact& contact) {
  const Friction& friction = contact.friction.of(spec);
  if (friction.anisotropy) return {elliptic_resistance(*friction.anisotropy, contact).first, 0};
  if (!friction.law) return {contact.friction.in(spec)*contact.slip_direction, 0};
  const Slip slip = slip_of(contact);
  return {coefficient_after(*friction.law, slip) * contact.slip_direction, friction.law->next_state(slip)};
}

bool has_inexact_law(const Model& model, const Discretisation& mesh, const TapedContact& contact) {
  const Friction& friction = contact.friction.of(model.contact);
  const ContactSite& site = contact.candidate.site;
  if (friction.is_coulomb()) return false;
  if (friction.anisotropy) {
    const bool is_on_plane = contact.candidate.is_on_shape() &&
                             std::holds_alternative<Plane>(*model.obstacles[site.obstacle()].shape);
    return contact.slides && !is_on_plane;
  }
  if (contact.law.scale.base.speed > 0) return true;
  const FrictionSlopes slopes(model.contact, mesh, contact);
  if (site.lever) return !(slopes.by_pressure.isZero(0) && slopes.by_position.isZero(0));
  if (site.obstacle() != nobody && site.weights[0] == 1) return false;
  return friction.initial_state() ||
         (contact.slides && !(slopes.by_pressure.isZero(0) && slopes.by_position.isZero(0)));
}

}  // namespace slipstick
