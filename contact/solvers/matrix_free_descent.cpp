// The many cheap steps run in single precision, on the change from an anchor at which g is known in full.
// Impulses are divided by a mean mass, so that all numbers are velocities.

#include "contact/problem/hooks.h"
#include "contact/solvers/conjugate_descent.h"
#include "contact/solvers/quick_penalties.h"
#include "contact/solvers/two_level.h"

namespace slipstick {
namespace {

// A descent takes between these numbers of steps, and ends once the gradient has fallen by the third.
constexpr int fewest_steps = 4;
constexpr int most_steps = 25;
constexpr float enough_gain = 4;

// A coarse factorisation serves this many steps. Beside those on a local model it costs three times as much.
constexpr int uses_of_factor = 60;
constexpr int quick_uses_of_factor = 180;

/// The local model's penalties cancel its forces in single precision, which leaves this residual at best.
constexpr double tightest_local_tolerance = 1e-6;

/// On cloth a coarse level adds half to the cost of a step. From this stiffness ratio on, it saves more than
/// that. On a solid it always does.
constexpr double least_coarse_stiffness = 1500;

// A large sheet has more smooth motions, and larger aggregates. From this many nodes on, the second ratio is
// enough.
constexpr Index large_sheet_nodes = 12000;
constexpr double least_large_coarse_stiffness = 500;

float norm_of(const Quads& quads) {
  return std::sqrt(sum_over_ranges(quads.cols(), quads_per_range, [&](Index begin, Index end) {
    return Eigen::VectorXf::Map(&quads(0, begin), 4 * (end - begin)).squaredNorm();
  }));
}

class MatrixFreeDescent final : public Descent {
 public:
  MatrixFreeDescent(const ContactProblem& problem, Vector velocity, const BlockDiagonal& diagonal,
                    std::span<const Penalty> penalties)
      : balance_(problem.balance),
        nodes_(std::ssize(diagonal.nodes)),
        axes_(diagonal.axes.size()),
        velocity_(std::move(velocity)),
        may_model_(problem.tolerance >= tightest_local_tolerance),
        penalties_(penalties, nodes_) {
    set_anchor();
    if (needs_coarse_level(problem)) inverse_.add_coarse_level(penalties);
    inverse_.set_bodies(diagonal, velocity_);
  }

  int minimise(double enough) override {
    if (nodes_ + axes_ == 0) return 0;
    if (drift_ * norm_of(search_.point) > gradient_norm_) correct();
    if (schedule_.is_due()) inverse_.set_bodies(balance_.diagonal(velocity_), velocity_);
    follow();
    const auto evaluate = [&](const Quads& change, Quads& gradient) { this->evaluate(change, gradient); };
    const auto precondition = [&](const Quads& values, Quads& product) { inverse_.apply(values, product); };
    search_.resume(evaluate, precondition);
    enough = std::max<double>(enough / unit_mass_, search_.gradient_norm() / enough_gain);
    int steps = 0;
    for (; steps < most_steps && (steps < fewest_steps || search_.gradient_norm() > enough); ++steps) {
      if (!search_.step(evaluate, precondition)) break;
    }
    schedule_.count(steps);
    gradient_norm_ = search_.gradient_norm();
    velocity_ = velocity_at(search_.point);
    return steps;
  }

  const Vector& velocity() const override { return velocity_; }
  double gradient_norm() const override { return unit_mass_ * gradient_norm_; }

  void correct() override {
    const float distance = norm_of(search_.point);
    if (distance == 0) return;
    if (!balance_.imbalance(velocity_).allFinite()) {
      gradient_norm_ = INFINITY;
      return;
    }
    Quads error = anchor_imbalance_;
    if (local_model_) local_model_(search_.point, error);
    const bool was_quick = static_cast<bool>(local_model_);
    set_anchor();
    drift_ = rounding_;
    if (!was_quick) return;
    error -= anchor_imbalance_;
    gradient_norm_ = search_.gradient_norm_without(error);
    drift_ = std::max(rounding_, error.norm() / distance);
    // Corrections that do not shrink show a stand-in that is too far off, as in a strong wind.
    const bool stalls = error.norm() > 0.7F * gradient_norm_ && error.norm() > 0.7F * latest_error_;
    stalls_ = stalls ? stalls_ + 1 : std::max(0, stalls_ - 1);
    latest_error_ = error.norm();
  }

 private:
  Quads quads_of(const Vector& impulse) const {
    Quads quads(4, nodes_ + axes_);
    for_each_in_ranges(nodes_, quads_per_range,
                       [&](Index i) { quads.col(i) = quad_of(per_mass_ * impulse.segment<3>(3 * i)); });
    quads.rightCols(axes_).setZero();
    for (Index i = 0; i < axes_; ++i)
      quads(0, nodes_ + i) = static_cast<float>(per_mass_ * impulse[3 * nodes_ + i]);
    return quads;
  }

  Vector velocity_at(const Quads& change) const {
    Vector velocity(anchor_.size());
    for_each_in_ranges(nodes_, quads_per_range, [&](Index i) {
      velocity.segment<3>(3 * i) = anchor_.segment<3>(3 * i) + change.col(i).head<3>().cast<double>();
    });
    for (Index i = 0; i < axes_; ++i)
      velocity[3 * nodes_ + i] = anchor_[3 * nodes_ + i] + change(0, nodes_ + i);
    return velocity;
  }

  void set_anchor() {
    anchor_ = velocity_;
    anchor_imbalance_ = quads_of(balance_.imbalance(anchor_));
    local_model_ = may_model_ && stalls_ < 3 ? local_model(balance_, anchor_, unit_mass_) : nullptr;
    search_.point.setZero(4, nodes_ + axes_);
  }

  /// Takes up the penalties as they are now.
  void follow() {
    penalties_.follow(anchor_, per_mass_,
                      [&](const Penalty& penalty) { inverse_.add_penalty(penalty, velocity_); });
    inverse_.invert();
    inverse_.follow_coarsely(velocity_, local_model_ ? quick_uses_of_factor : uses_of_factor);
  }

  /// The forces cancel before they are rounded, so this serves any tolerance.
  void evaluate_exactly(const Quads& change, Quads& gradient) const {
    const Vector velocity = velocity_at(change);
    Vector sum = balance_.imbalance(velocity);
    penalties_.for_each([&](const Penalty& penalty) { penalty.subtract_push(velocity, sum); });
    gradient = quads_of(sum);
  }

  void evaluate(const Quads& change, Quads& gradient) const {
    if (!local_model_) return evaluate_exactly(change, gradient);
    gradient.resizeLike(change);
    for_each_range(change.cols(), quads_per_range, [&](Index begin, Index end) {
      std::copy_n(&anchor_imbalance_(0, begin), 4 * (end - begin), &gradient(0, begin));
    });
    local_model_(change, gradient);
    penalties_.subtract_from(gradient, change);
  }

  MomentumBalance& balance_;
  Index nodes_;
  Index axes_;
  double unit_mass_ = balance_.mass().mean();
  double per_mass_ = 1 / unit_mass_;
  Vector velocity_;

  bool may_model_;
  Vector anchor_;
  Quads anchor_imbalance_;
  QuickChange local_model_;  ///< If empty, each step evaluates g itself.

  /// The error of the gradient for each unit of distance from the anchor: by rounding, and as last measured.
  float rounding_ = static_cast<float>(2e-7 * balance_.stiffness_ratio());
  float drift_ = 0;
  float latest_error_ = INFINITY;
  int stalls_ = 0;

  TwoLevelPreconditioner inverse_{balance_, per_mass_};
  QuickPenalties penalties_;
  ConjugateDescent search_;
  float gradient_norm_ = 0;
  RefreshSchedule schedule_;
};

}  // namespace

bool needs_coarse_level(const ContactProblem& problem) {
  const bool is_large = problem.velocity.size() >= 3 * large_sheet_nodes;
  return !is_short_lived(problem.inverse) ||
         problem.balance.stiffness_ratio() >
             (is_large ? least_large_coarse_stiffness : least_coarse_stiffness);
}

std::unique_ptr<Descent> descend_without_matrix(const ContactProblem& problem, Vector velocity,
                                                const BlockDiagonal& diagonal,
                                                std::span<const Penalty> penalties) {
  return std::make_unique<MatrixFreeDescent>(problem, std::move(velocity), diagonal, penalties);
}

}  // namespace slipstick
