// The many cheap steps run in single precision, on the change from an anchor at which g is known in full.
// Impulses are divided by a mean mass, so that all numbers are velocities.

#include <Eigen/Geometry>

#include "contact/problem/hooks.h"
#include "contact/solvers/lbfgs.h"
#include "contact/solvers/penalty.h"
#include "fem/assembly/quads.h"
#include "geometry/simd/colouring.h"

namespace slipstick {
namespace {

using Quad = Eigen::Vector4f;

Quad quad_of(const Vector3& v) {
  return {static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2]), 0};
}

constexpr std::size_t penalties_per_chunk = 512;

float norm_of(const Quads& quads) {
  return std::sqrt(sum_over_ranges(quads.cols(), quads_per_range, [&](Index begin, Index end) {
    return Eigen::VectorXf::Map(&quads(0, begin), 4 * (end - begin)).squaredNorm();
  }));
}

/// A symmetric 3 × 3 matrix.
struct QuadBlock {
  Quad x, y, z;

  static QuadBlock of(const Matrix3& m) { return {quad_of(m.col(0)), quad_of(m.col(1)), quad_of(m.col(2))}; }
  Quad operator*(const Quad& v) const { return v[0] * x + v[1] * y + v[2] * z; }

  QuadBlock inverse() const {
    const Quad first = y.cross3(z);
    const float scale = 1 / x.dot(first);
    return {scale * first, scale * z.cross3(x), scale * x.cross3(y)};
  }
};

/// A Penalty about the anchor.
struct QuickPenalty {
  Quad shift;
  Quad normal;
  std::array<float, 4> weights;
  std::array<int, 4> nodes;
  int count;
  float stiffness;
  float bound;

  /// Calls `visit(impulse, grip)` unless it is open. Returns the normal part of the trial impulse.
  template <class Visit>
  [[gnu::always_inline]] float respond(const Quads& change, const Visit& visit) const {
    Quad relative = weights[0] * change.col(nodes[0]);
    for (int k = 1; k < count; ++k) relative += weights[k] * change.col(nodes[k]);
    const Quad trial = shift - stiffness * relative;
    const float pressure = normal.dot(trial);
    if (bound == 0 && pressure <= 0) return pressure;
    const Quad friction = trial - pressure * normal;
    const float grip = std::min(1.0F, bound / std::sqrt(friction.squaredNorm() + 1e-36F));
    visit(grip * friction + std::max(pressure, 0.0F) * normal, grip);
    return pressure;
  }
};

class DiagonalDescent final : public Descent {
 public:
  DiagonalDescent(MomentumBalance& balance, Vector velocity, const BlockDiagonal& diagonal)
      : balance_(balance),
        nodes_(std::ssize(diagonal.nodes)),
        axes_(diagonal.axes.size()),
        velocity_(std::move(velocity)) {
    set_diagonal(diagonal);
    set_anchor();
  }

  int minimise(std::span<const Penalty> penalties, double enough) override {
    if (diagonal_.empty()) return 0;
    if (drift_ * norm_of(search_.point) > gradient_norm_) correct();
    if (schedule_.is_due()) set_diagonal(balance_.diagonal(velocity_));
    follow(penalties);
    const auto evaluate = [&](const Quads& change, Quads& gradient) { this->evaluate(change, gradient); };
    const auto precondition = [&](Quads& values, const Quads& change, float curvature) {
      const float spread = sum_over_ranges(values.cols(), quads_per_range, [&](Index begin, Index end) {
        return apply_blocks(end - begin, inverse_[begin].x.data(), &values(0, begin), &change(0, begin));
      });
      return curvature > 0 ? curvature / spread : 0.5F;
    };
    evaluate(search_.point, search_.gradient);
    gradient_norm_ = norm_of(search_.gradient);
    enough = std::max<double>(enough / unit_mass_, gradient_norm_ / 4);
    const Quads start = search_.point;
    int steps = 0;
    for (; steps < 25 && (steps < 4 || norm_of(search_.gradient) > enough); ++steps) {
      if (!search_.step(evaluate, precondition)) break;
    }
    schedule_.count(steps);
    reach_ = (search_.point - start).cwiseAbs().maxCoeff();
    gradient_norm_ = norm_of(search_.gradient);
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
    search_.gradient -= error;
    gradient_norm_ = norm_of(search_.gradient);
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
    local_model_ = stalls_ < 3 ? local_model(balance_, anchor_, unit_mass_) : nullptr;
    search_.point.setZero(4, nodes_ + axes_);
  }

  void set_diagonal(const BlockDiagonal& diagonal) {
    diagonal_.clear();
    for (const Matrix3& block : diagonal.nodes) diagonal_.push_back(QuadBlock::of(per_mass_ * block));
    for (const double entry : diagonal.axes)
      diagonal_.push_back(QuadBlock::of(per_mass_ * entry * Matrix3::Identity()));
  }

  /// What stays the same through a solve.
  void meet(std::span<const Penalty> penalties) {
    penalties_.resize(penalties.size());
    for_each_in_ranges(std::ssize(penalties), quads_per_range, [&](Index i) {
      QuickPenalty& quick = penalties_[i];
      quick.normal = quad_of(penalties[i].normal);
      for (; quick.count < penalties[i].count; ++quick.count) {
        quick.weights[quick.count] = static_cast<float>(penalties[i].weights[quick.count]);
        quick.nodes[quick.count] = penalties[i].unknowns[quick.count] / 3;
      }
    });
    colouring_ = Colouring(penalties.size(), penalties_per_chunk, nodes_, [&](std::size_t i) {
      return std::span(penalties_[i].nodes).first(penalties_[i].count);
    });
    awake_.resize(penalties.size() / penalties_per_chunk + 1);
  }

  /// Adds it to the diagonal. False if this round cannot close it.
  bool take_up(const Penalty& penalty, QuickPenalty& quick) {
    quick.shift = quad_of(per_mass_ * penalty.trial(anchor_));
    quick.stiffness = static_cast<float>(per_mass_ * penalty.stiffness);
    quick.bound = static_cast<float>(per_mass_ * penalty.bound);
    const float pressure = quick.respond(search_.point, [&](const Quad& /*impulse*/, float grip) {
      const Quad along = (1 - grip) * quick.normal;
      const QuadBlock block{grip * Quad::UnitX() + quick.normal[0] * along,
                            grip * Quad::UnitY() + quick.normal[1] * along,
                            grip * Quad::UnitZ() + quick.normal[2] * along};
      for (int k = 0; k < quick.count; ++k) {
        const float weight = quick.stiffness * quick.weights[k] * quick.weights[k];
        QuadBlock& sum = inverse_[quick.nodes[k]];
        sum = {sum.x + weight * block.x, sum.y + weight * block.y, sum.z + weight * block.z};
      }
    });
    return quick.bound > 0 || pressure > -2 * quick.stiffness * reach_;
  }

  /// Takes up the penalties, and inverts the diagonal with them.
  void follow(std::span<const Penalty> penalties) {
    if (awake_.empty()) meet(penalties);
    inverse_.resize(diagonal_.size());
    for_each_in_ranges(nodes_ + axes_, quads_per_range, [&](Index i) { inverse_[i] = diagonal_[i]; });
    colouring_.for_each_chunk([&](std::size_t begin, std::size_t end) {
      std::vector<QuickPenalty>& awake = awake_[begin / penalties_per_chunk];
      awake.clear();
      for (std::size_t i = begin; i < end; ++i) {
        if (take_up(penalties[i], penalties_[i])) awake.push_back(penalties_[i]);
      }
    });
    for_each_in_ranges(nodes_ + axes_, quads_per_range, [&](Index i) {
      // Single precision cannot invert a block whose stiffnesses differ by more than this allows.
      const auto [x, y, z] = inverse_[i];
      const float shift = 1e-3F * (x[0] + y[1] + z[2]);
      inverse_[i] = QuadBlock{x + shift * Quad::UnitX(), y + shift * Quad::UnitY(), z + shift * Quad::UnitZ()}
                        .inverse();
    });
  }

  void evaluate(const Quads& change, Quads& gradient) const {
    if (local_model_) {
      gradient.resizeLike(change);
      for_each_range(change.cols(), quads_per_range, [&](Index begin, Index end) {
        std::copy_n(&anchor_imbalance_(0, begin), 4 * (end - begin), &gradient(0, begin));
      });
      local_model_(change, gradient);
    } else {
      gradient = quads_of(balance_.imbalance(velocity_at(change)));
    }
    colouring_.for_each_chunk([&](std::size_t begin, std::size_t /*end*/) {
      for (const QuickPenalty& penalty : awake_[begin / penalties_per_chunk]) {
        penalty.respond(change, [&](const Quad& impulse, float /*grip*/) {
          for (int k = 0; k < penalty.count; ++k)
            gradient.col(penalty.nodes[k]) -= penalty.weights[k] * impulse;
        });
      }
    });
  }

  MomentumBalance& balance_;
  Index nodes_;
  Index axes_;
  double unit_mass_ = balance_.mass().mean();
  double per_mass_ = 1 / unit_mass_;
  Vector velocity_;

  Vector anchor_;
  Quads anchor_imbalance_;
  QuickChange local_model_;  ///< If empty, each step evaluates g itself.

  /// The error of the gradient for each unit of distance from the anchor: by rounding, and as last measured.
  float rounding_ = static_cast<float>(2e-7 * balance_.stiffness_ratio());
  float drift_ = 0;
  float latest_error_ = INFINITY;
  int stalls_ = 0;

  std::vector<QuadBlock> diagonal_;
  std::vector<QuadBlock> inverse_;
  std::vector<QuickPenalty> penalties_;
  Colouring colouring_;
  std::vector<std::vector<QuickPenalty>> awake_;  ///< By chunk: those that this round may close.
  float reach_ = INFINITY;                        ///< The greatest change of a velocity in the latest round.
  Lbfgs<Quads, 2> search_;
  float gradient_norm_ = 0;
  RefreshSchedule schedule_;
};

}  // namespace

std::unique_ptr<Descent> descend_by_diagonal(MomentumBalance& balance, Vector velocity,
                                             const BlockDiagonal& diagonal) {
  return std::make_unique<DiagonalDescent>(balance, std::move(velocity), diagonal);
}

}  // namespace slipstick
