#pragma once

#include <slipstick/contact_problem.h>

namespace slipstick {

/// Solves Signorini's and Coulomb's laws exactly for a single contact with u = W r + q. It tries the cases in
/// turn: open, sticking and sliding (Acary and Brogliato 2008). The direction of sliding comes from Newton's
/// method on its angle.
class OneContact {
 public:
  /// Under a `law`, which must outlive it, Newton's method on the impulse takes the place of those cases.
  OneContact(const Matrix3& compliance, double friction, const ContactLaw* law = nullptr);

  /// Returns r for q = `free_velocity`. If there are several solutions, or none, the result stays near
  /// `guess`.
  Vector3 solve(const Vector3& free_velocity, const Vector3& guess) const;

  const Matrix3& compliance() const { return compliance_; }

 private:
  Matrix3 compliance_;
  Matrix3 inverse_;  ///< Not finite if a pin holds some direction.
  double friction_;
  const ContactLaw* law_;
};

}  // namespace slipstick
