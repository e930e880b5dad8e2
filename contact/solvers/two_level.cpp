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

/// Single precision cannot invert a block whose stiffnesses differ by more than the inverse of this.
constexpr float least_stiffness_share = 1e-3F;

}  // namespace

void TwoLevelPreconditioner::add_coarse_level(std::span<const Penalty> penalties) {
  const Aggregates* aggregates = aggregates_of(balance_);
  if (aggregates == nullptr || aggregates->count() == 0) return;
  const auto nodes = static_cast<int>(aggregates->of_node.size());
  std::vector<Aggregates::Link> couplings;
  std::vector<int> places;
  for (const Penalty& penalty : penalties) {
    places.clear();
    for (int k = 0; k < penalty.count; ++k) places.push_back(penalty.unknowns[k] / 3);
    for (const auto& [unknown, column] : penalty.columns) places.push_back(quad_of_axis(unknown, nodes));
    for (std::size_t a = 0; a < places.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) couplings.push_back({places[a], places[b]});
    }
  }
  coarse_penalties_ = penalties;
  coarse_.emplace(*aggregates, couplings, balance_.mass().size() - 3 * Index{nodes});
}

void TwoLevelPreconditioner::set_bodies(const BlockDiagonal& diagonal, const Vector& velocity) {
  const auto add = [&](const Matrix3& block) {
    diagonal_.push_back({quad_of(block.col(0)), quad_of(block.col(1)), quad_of(block.col(2))});
  };
  nodes_ = static_cast<int>(diagonal.nodes.size());
  diagonal_.clear();
  for (const Matrix3& block : diagonal.nodes) add(per_mass_ * block);
  for (const double entry : diagonal.axes) add(per_mass_ * entry * Matrix3::Identity());
  penalty_sums_.resize(diagonal_.size());
  inverse_.resize(diagonal_.size());
  entries_.assign(diagonal_.size(), Entry::outdated);
  if (!coarse_) return;
  coarse_->set_bodies(free_node_places(balance_, velocity), diagonal.nodes,
                      balance_.mass()(Eigen::seqN(0, std::ssize(diagonal.nodes), 3)), diagonal.axes);
  uses_left_ = 0;
}

void TwoLevelPreconditioner::add_penalty(const Penalty& penalty, const Vector& velocity) {
  const Vector3 trial = penalty.trial(velocity);
  if (penalty.is_open(trial)) return;
  const auto grip = static_cast<float>(penalty.grip(trial));
  const Quad normal = quad_of(penalty.normal);
  const Quad along = (1 - grip) * normal;
  const Block block{grip * Quad::UnitX() + normal[0] * along, grip * Quad::UnitY() + normal[1] * along,
                    grip * Quad::UnitZ() + normal[2] * along};
  for (int k = 0; k < penalty.count; ++k) {
    // With the square of a small weight, the blocks would miss how far that node is dragged by the others.
    const auto weight = static_cast<float>(per_mass_ * penalty.stiffness * std::abs(penalty.weights[k]));
    const int node = penalty.unknowns[k] / 3;
    entries_[node] = Entry::lacks_penalties;
    Block& sum = penalty_sums_[node];
    sum.x += weight * block.x;
    sum.y += weight * block.y;
    sum.z += weight * block.z;
  }
  for (const auto& [unknown, column] : penalty.columns) {
    const double across = penalty.normal.dot(column);
    const auto entry = static_cast<float>(per_mass_ * penalty.stiffness *
                                          (grip * column.squaredNorm() + (1 - grip) * across * across));
    const int axis = quad_of_axis(unknown, nodes_);
    entries_[axis] = Entry::lacks_penalties;
    Block& sum = penalty_sums_[axis];
    sum.x[0] = sum.y[1] = sum.z[2] += entry;
  }
}

void TwoLevelPreconditioner::invert() {
  for_each_in_ranges(std::ssize(inverse_), quads_per_range, [&](Index i) {
    if (entries_[i] == Entry::inverse_without_penalties) return;
    entries_[i] = entries_[i] == Entry::lacks_penalties ? Entry::outdated : Entry::inverse_without_penalties;
    auto [x, y, z] = std::exchange(penalty_sums_[i], {});
    x += diagonal_[i].x;
    y += diagonal_[i].y;
    z += diagonal_[i].z;
    const float shift = least_stiffness_share * (x[0] + y[1] + z[2]);
    x += shift * Quad::UnitX();
    y += shift * Quad::UnitY();
    z += shift * Quad::UnitZ();
    const Quad first = y.cross3(z);
    const float scale = 1 / x.dot(first);
    inverse_[i] = {scale * first, scale * z.cross3(x), scale * x.cross3(y)};
  });
}

void TwoLevelPreconditioner::follow_coarsely(const Vector& velocity, int uses) {
  if (!coarse_ || uses_left_ > 0) return;
  coarse_->clear_contacts();
  for (const Penalty& penalty : coarse_penalties_) {
    const Vector3 trial = penalty.trial(velocity);
    if (penalty.is_open(trial)) continue;
    std::array<int, 4> nodes{};
    std::ranges::transform(penalty.unknowns, nodes.begin(), [](int unknown) { return unknown / 3; });
    coarse_->add_contact({std::span(nodes).first(penalty.count), penalty.weights, penalty.columns},
                         penalty.block(penalty.grip(trial)));
  }
  is_factored_ = coarse_->factor();
  uses_left_ = uses;
}

void TwoLevelPreconditioner::apply(const Quads& values, Quads& product) {
  product.resizeLike(values);
  for_each_range(values.cols(), quads_per_range, [&](Index begin, Index end) {
    apply_blocks(end - begin, inverse_[begin].x.data(), &values(0, begin), &product(0, begin));
  });
  if (is_factored_)
    coarse_->add_motion(coarse_weight / per_mass_ * coarse_->solve(coarse_->restricted(values)), product);
  --uses_left_;
}

}  // namespace slipstick
