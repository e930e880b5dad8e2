#pragma once

#include <slipstick/types.h>

#include <algorithm>
#include <array>

#include "contact/solvers/backtracking.h"

namespace slipstick {

/// Minimises by the limited-memory BFGS method (Nocedal 1980). The initial inverse Hessian is a
/// preconditioner. The line search does not test Wolfe's conditions: it only backtracks.
class Lbfgs {
 public:
  Vector point;
  Vector gradient;

  void forget() { added_ = 0; }

  /// Takes one step, or returns false if it finds no descent. `evaluate(point, gradient)` writes the
  /// gradient, and `precondition(values)` returns an estimate of the inverse Hessian times them.
  template <class Evaluate, class Precondition>
  bool step(const Evaluate& evaluate, const Precondition& precondition) {
    const Vector direction = find_direction(precondition);
    const double slope = direction.dot(gradient);
    if (!(slope < 0)) return false;
    Vector trial_gradient;
    for (Backtracking search(slope);;) {
      const double length = search.length();
      Vector place = point + length * direction;
      evaluate(place, trial_gradient);
      Vector change = trial_gradient - gradient;
      const double rise = change.dot(direction);
      if (search.accepts(rise)) {
        point.swap(place);
        gradient.swap(trial_gradient);
        // The energy may curve downwards, and such a step would spoil the estimate.
        if (rise > 0) pairs_[added_++ % depth] = {length * direction, std::move(change), length * rise};
        return true;
      }
      if (!search.shorten(rise)) return false;
    }
  }

 private:
  static constexpr std::size_t depth = 6;

  struct Pair {
    Vector step;
    Vector change;  ///< Of the gradient.
    double curvature = 0;
  };

  const Pair& pair(std::size_t age) const { return pairs_[(added_ - 1 - age) % depth]; }

  /// The two-loop recursion.
  template <class Precondition>
  Vector find_direction(const Precondition& precondition) const {
    const std::size_t count = std::min(added_, depth);
    std::array<double, depth> shares{};
    Vector direction = -gradient;
    for (std::size_t age = 0; age < count; ++age) {
      shares[age] = direction.dot(pair(age).step) / pair(age).curvature;
      direction -= shares[age] * pair(age).change;
    }
    direction = precondition(direction);
    for (std::size_t age = count; age-- > 0;)
      direction += (shares[age] - direction.dot(pair(age).change) / pair(age).curvature) * pair(age).step;
    return direction;
  }

  std::array<Pair, depth> pairs_;
  std::size_t added_ = 0;
};

}  // namespace slipstick
