#pragma once

#include <slipstick/contact_problem.h>

namespace slipstick {

/// Friction coefficients for slip along a direction, against it and across it.
struct FrictionEllipse {
  double along;
  double backward;
  double across;
};

/// Anisotropic friction by maximal dissipation (Goyal, Ruina and Papadopoulos 1991). The friction lies within
/// two halves of ellipses, and the slip is normal to their rim.
class EllipticCone final : public ContactLaw {
 public:
  /// `direction` is a unit vector in the contact's frame. As it tilts out of the tangent plane, the ellipse
  /// becomes the circle of `across`.
  EllipticCone(const FrictionEllipse& ellipse, const Vector3& direction);

  Vector3 project(const Vector3& trial, double weight) const override;
  FrictionSlope slope(const Vector3& trial, double weight) const override;

  /// Under a slip in this unit direction: minus the friction over the normal impulse, and how fast that turns
  /// with the direction, per radian.
  std::pair<Vector2, double> resistance(const Vector2& slip) const;

 private:
  struct Nearest {
    Eigen::Array2d semi_axes;  ///< N·s
    Eigen::Array2d shrinking;  ///< By axis: the nearest point over the trial.
    Eigen::Array2d point;
    bool is_inside;
  };

  Nearest nearest(const Vector3& trial) const;

  Eigen::Matrix2d axes_;
  FrictionEllipse ellipse_;
};

}  // namespace slipstick
