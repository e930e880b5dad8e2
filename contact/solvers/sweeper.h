#pragma once

#include <algorithm>
#include <cmath>

#include "contact/problem/frictions.h"
#include "contact/solvers/one_contact.h"

namespace slipstick {

/// The sweeps of non-smooth Gauss–Seidel (Jean 1999). They are under-relaxed when they stall.
class Sweeper {
 public:
  /// `compliance(i)` is contact i's own block of W.
  template <class Compliance>
  Sweeper(const Compliance& compliance, const Frictions& friction, double relaxation = 1)
      : relaxation_(relaxation) {
    for (Index i = 0; i < friction.size(); ++i)
      contacts_.emplace_back(compliance(i), friction.coefficients[i], friction.law(i));
  }

  /// Solves each contact once. `push(i, change)` must add the effect of a change of contact i's impulse to
  /// each `velocity(j)`. It is not called for a contact that stays open. Returns the norm of the changes,
  /// m/s.
  template <class Push, class Velocity>
  double sweep(const Push& push, const Velocity& velocity, Vector& impulses) {
    double sum = 0;
    for (Index i = 0; i < std::ssize(contacts_); ++i) {
      const Matrix3& own = contacts_[i].compliance();
      const Vector3 before = impulses.segment<3>(3 * i);
      const Vector3 change = contacts_[i].solve(velocity(i) - own * before, before) - before;
      if (change.isZero(0)) continue;
      impulses.segment<3>(3 * i) += relaxation_ * change;
      push(i, Vector3(relaxation_ * change));
      sum += (own * change).squaredNorm();
    }
    // Under high friction, full steps can cycle for ever. Shorter ones break the cycle.
    stalled_sweeps_ = sum < least_ ? 0 : stalled_sweeps_ + 1;
    least_ = std::min(least_, sum);
    if (stalled_sweeps_ == 100 && relaxation_ > 0.2) {
      relaxation_ /= 2;
      least_ = INFINITY;
    }
    return std::sqrt(sum);
  }

  double relaxation() const { return relaxation_; }

 private:
  std::vector<OneContact> contacts_;
  double relaxation_;
  double least_ = INFINITY;
  int stalled_sweeps_ = 0;
};

}  // namespace slipstick
