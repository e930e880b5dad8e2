#pragma once

#include <cmath>

#include "contact/solvers/backtracking.h"
#include "contact/solvers/quad_kernels.h"
#include "fem/assembly/quads.h"
#include "geometry/simd/parallel.h"

namespace slipstick {

/// Minimises by the memoryless BFGS method (Shanno 1978): preconditioned conjugate gradients that need no
/// exact line search. A step evaluates the gradient once, and applies the preconditioner H once.
///
/// `evaluate(point, gradient)` writes the gradient, and `precondition(values, product)` writes H times
/// values.
class ConjugateDescent {
 public:
  Quads point;

  float gradient_norm() const { return std::sqrt(products_.gradient_gradient); }

  /// Call it first, and whenever the function or H has changed. The latest step still guides the next.
  template <class Evaluate, class Precondition>
  void resume(const Evaluate& evaluate, const Precondition& precondition) {
    evaluate(point, gradient_);
    precondition(gradient_, scaled_);
    if (step_.cols() != point.cols()) step_ = scaled_change_ = Quads::Zero(4, point.cols());
    const auto sum = [&](Index begin, Index end) {
      const auto with_gradient = [&](const Quads& values) {
        return flat(values, begin, end).dot(flat(gradient_, begin, end));
      };
      return StepProducts{.gradient_gradient = with_gradient(gradient_),
                          .gradient_scaled = with_gradient(scaled_),
                          .gradient_step = with_gradient(step_),
                          .gradient_scaled_change = with_gradient(scaled_change_)};
    };
    products_ = sum_over_ranges(point.cols(), quads_per_range, sum);
  }

  /// The gradient's norm if `error` were taken from it.
  float gradient_norm_without(const Quads& error) const { return (gradient_ - error).norm(); }

  /// Takes one step, or returns false if it finds no descent. It may then only be resumed.
  template <class Evaluate, class Precondition>
  bool step(const Evaluate& evaluate, const Precondition& precondition) {
    Direction direction = conjugate_direction();
    // The latest step may have been made under another H.
    if (!(slope_along(direction) < 0)) direction = {-scale_, 0, 0};
    const float slope = slope_along(direction);
    if (!(slope < 0)) return false;
    for (Backtracking search(slope);;) {
      move_along(direction);
      evaluate(trial_, trial_gradient_);
      precondition(trial_gradient_, trial_scaled_);
      const StepProducts products = compare_with_trial();
      const double length = search.length();
      const double rise = products.change_step / length;
      if (search.accepts(rise)) {
        accept(products);
        return true;
      }
      if (!search.shorten(rise)) break;
      direction = {0, 0, static_cast<float>(search.length() / length)};
    }
    curvature_ = 0;
    step_.resize(4, 0);
    return false;
  }

 private:
  static Eigen::Map<const Eigen::VectorXf> flat(const Quads& values, Index begin, Index end) {
    return {values.data() + 4 * begin, 4 * (end - begin)};
  }

  Direction conjugate_direction() const {
    if (!(curvature_ > 0)) return {-scale_, 0, 0};
    const float along = products_.gradient_step / curvature_;
    return {-scale_, scale_ * along, scale_ * products_.gradient_scaled_change / curvature_ - 2 * along};
  }

  float slope_along(const Direction& direction) const {
    return direction.scaled * products_.gradient_scaled +
           direction.scaled_change * products_.gradient_scaled_change +
           direction.step * products_.gradient_step;
  }

  void move_along(const Direction& direction) {
    trial_.resizeLike(point);
    for_each_range(point.cols(), quads_per_range, [&](Index begin, Index end) {
      const Index at = 4 * begin;
      take_step(end - begin, direction,
                {&scaled_(at), &scaled_change_(at), &step_(at), &point(at), &trial_(at)});
    });
  }

  StepProducts compare_with_trial() {
    return sum_over_ranges(point.cols(), quads_per_range, [&](Index begin, Index end) {
      const Index at = 4 * begin;
      return measure_step(end - begin, {&gradient_(at), &scaled_(at)},
                          {&trial_gradient_(at), &trial_scaled_(at)}, &step_(at), &scaled_change_(at));
    });
  }

  void accept(const StepProducts& products) {
    point.swap(trial_);
    gradient_.swap(trial_gradient_);
    scaled_.swap(trial_scaled_);
    products_ = products;
    // The energy may curve downwards. The next step then starts afresh.
    curvature_ = products.change_scaled_change > 0 ? products.change_step : 0;
    if (curvature_ > 0) scale_ = curvature_ / products.change_scaled_change;
  }

  Quads gradient_;
  Quads scaled_;         ///< H times the gradient.
  Quads step_;           ///< The latest, s.
  Quads scaled_change_;  ///< H y, where y is the change of the gradient in that step.
  Quads trial_;
  Quads trial_gradient_;
  Quads trial_scaled_;
  StepProducts products_;
  float curvature_ = 0;  ///< s · y
  float scale_ = 0.5F;   ///< Of H. Blocks alone overshoot by about two.
};

}  // namespace slipstick
