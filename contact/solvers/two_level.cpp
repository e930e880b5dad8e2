#include "contact/solvers/two_level.h"

#include <Eigen/Geometry>
#include <utility>

#include "contact/problem/hooks.h"
#include "contact/solvers/quad_kernels.h"
#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

/// Both levels answer a smooth motion that mass dominates, so the coarse one counts for this much.
constexpr double coarse_weight = 0.5;

/// A coarse factorisation costs about five iterations, and serves this many.
constexpr int uses_of_factor = 60;

/// Single precision cannot invert a block whose stiffnesses differ by more than the inverse of this.
constexpr float least_stiffness_share = 1e-3F;

}  // namespace

void TwoLevelPreconditioner::add_coarse_level(std::span<const QuickPenalty> penalties) {
  const Aggregates* aggregates = aggregates_of(balance_);
  if (aggregates == nullptr || aggregates->count() == 0) return;
  std::vector<Aggregates::Link> couplings;
  for (const QuickPenalty& penalty : penalties) {
    for (int a = 0; a < penalty.count; ++a) {
      for (int b = 0; b < a; ++b) couplings.push_back({penalty.nodes[a], penalty.nodes[b]});
    }
  }
  coarse_.emplace(*aggregates, couplings);
}

void TwoLevelPreconditioner::set_bodies(const BlockDiagonal& diagonal, const Vector& velocity) {
  const auto add = [&](const Matrix3& block) {
    diagonal_.push_back({quad_of(block.col(0)), quad_of(block.col(1)), quad_of(block.col(2))});
  };
  diagonal_.clear();
  for (const Matrix3& block : diagonal.nodes) add(per_mass_ * block);
  for (const double entry : diagonal.axes) add(per_mass_ * entry * Matrix3::Identity());
  inverse_.resize(diagonal_.size());
  entries_.assign(diagonal_.size(), Entry::outdated);
  if (!coarse_) return;
  coarse_->set_bodies(free_node_places(balance_, velocity), diagonal.nodes,
                      balance_.mass()(Eigen::seqN(0, std::ssize(diagonal.nodes), 3)));
  uses_left_ = 0;
}

void TwoLevelPreconditioner::add_penalty(const QuickPenalty& penalty, float grip) {
  const Quad along = (1 - grip) * penalty.normal;
  const Block block{grip * Quad::UnitX() + penalty.normal[0] * along,
                    grip * Quad::UnitY() + penalty.normal[1] * along,
                    grip * Quad::UnitZ() + penalty.normal[2] * along};
  for (int k = 0; k < penalty.count; ++k) {
    const float weight = penalty.stiffness * penalty.weights[k] * penalty.weights[k];
    const int node = penalty.nodes[k];
    const bool has_sum =
        std::exchange(entries_[node], Entry::sum_with_penalties) == Entry::sum_with_penalties;
    const Block& sum = has_sum ? inverse_[node] : diagonal_[node];
    inverse_[node] = {sum.x + weight * block.x, sum.y + weight * block.y, sum.z + weight * block.z};
  }
}

void TwoLevelPreconditioner::invert() {
  for_each_in_ranges(std::ssize(inverse_), quads_per_range, [&](Index i) {
    if (entries_[i] == Entry::inverse_without_penalties) return;
    const bool has_sum = entries_[i] == Entry::sum_with_penalties;
    entries_[i] = has_sum ? Entry::outdated : Entry::inverse_without_penalties;
    auto [x, y, z] = has_sum ? inverse_[i] : diagonal_[i];
    const float shift = least_stiffness_share * (x[0] + y[1] + z[2]);
    x += shift * Quad::UnitX();
    y += shift * Quad::UnitY();
    z += shift * Quad::UnitZ();
    const Quad first = y.cross3(z);
    const float scale = 1 / x.dot(first);
    inverse_[i] = {scale * first, scale * z.cross3(x), scale * x.cross3(y)};
  });
}

void TwoLevelPreconditioner::follow_coarsely(std::span<const std::vector<QuickPenalty>> awake,
                                             const Quads& change) {
  if (!coarse_ || uses_left_ > 0) return;
  coarse_->clear_contacts();
  for (const std::vector<QuickPenalty>& chunk : awake) {
    for (const QuickPenalty& penalty : chunk) {
      penalty.respond(change, [&](const Quad& /*impulse*/, float grip) {
        coarse_->add_contact({std::span(penalty.nodes).first(penalty.count), penalty.weights},
                             penalty.exact->block(grip));
      });
    }
  }
  is_factored_ = coarse_->factor();
  uses_left_ = uses_of_factor;
}

float TwoLevelPreconditioner::apply(Quads& values, const Quads& other) {
  Vector motions;
  double form = 0;
  if (is_factored_) {
    const double weight = coarse_weight / per_mass_;
    const Vector loads = coarse_->restricted(other);
    form = weight * coarse_->compliance(loads);
    motions = weight * coarse_->solve(coarse_->restricted(values));
  }
  form += sum_over_ranges(values.cols(), quads_per_range, [&](Index begin, Index end) {
    return apply_blocks(end - begin, inverse_[begin].x.data(), &values(0, begin), &other(0, begin));
  });
  if (is_factored_) coarse_->add_motion(motions, values);
  --uses_left_;
  return static_cast<float>(form);
}

}  // namespace slipstick
