#include "contact/solvers/quick_penalties.h"

namespace slipstick {

QuickPenalties::QuickPenalties(std::span<const Penalty> penalties, Index nodes)
    : penalties_(penalties),
      batches_((penalties.size() + PenaltyBatch::size - 1) / PenaltyBatch::size),
      widths_(penalties.size() / penalties_per_chunk + 1, 0),
      nodes_(static_cast<int>(nodes)) {
  for_each_in_ranges(std::ssize(penalties), penalties_per_chunk, [&](std::size_t i) {
    const Penalty& penalty = penalties[i];
    PenaltyBatch& batch = batches_[i / PenaltyBatch::size];
    const std::size_t lane = i % PenaltyBatch::size;
    for (int axis = 0; axis < 3; ++axis) batch.normal[axis][lane] = static_cast<float>(penalty.normal[axis]);
    for (int k = 0; k < 4; ++k) {
      batch.weights[lane][k] = penalty.is_plain() ? static_cast<float>(penalty.weights[k]) : 0;
      batch.nodes[lane][k] = penalty.unknowns[k < penalty.count ? k : 0] / 3;
    }
    int& width = widths_[i / penalties_per_chunk];
    width = std::max({width, penalty.count, 1});
  });
  colouring_ = Colouring(penalties.size(), penalties_per_chunk, nodes, [&](std::size_t i) {
    return std::span(batches_[i / PenaltyBatch::size].nodes[i % PenaltyBatch::size])
        .first(std::max(1, penalties[i].count));
  });
  for (const Penalty& penalty : penalties) {
    if (!penalty.is_plain()) singles_.push_back({&penalty, Vector3::Zero()});
  }
}

void QuickPenalties::take_up(std::size_t i, const Vector& anchor) {
  const Penalty& penalty = penalties_[i];
  PenaltyBatch& batch = batches_[i / PenaltyBatch::size];
  const std::size_t lane = i % PenaltyBatch::size;
  const Vector3 shift = per_mass_ * penalty.trial(anchor);
  for (int axis = 0; axis < 3; ++axis) batch.shift[axis][lane] = static_cast<float>(shift[axis]);
  batch.stiffness[lane] = static_cast<float>(per_mass_ * penalty.stiffness);
  batch.bound[lane] = static_cast<float>(per_mass_ * penalty.bound);
}

void QuickPenalties::subtract_from(Quads& gradient, const Quads& change) const {
  colouring_.for_each_chunk([&](std::size_t begin, std::size_t end) {
    subtract_pushes(&batches_[begin / PenaltyBatch::size], end - begin, widths_[begin / penalties_per_chunk],
                    change.data(), gradient.data());
  });
  for (const Single& one : singles_) subtract_single(one, gradient, change);
}

void QuickPenalties::subtract_single(const Single& one, Quads& gradient, const Quads& change) const {
  const Penalty& penalty = *one.penalty;
  Eigen::Vector4f of_nodes = Eigen::Vector4f::Zero();
  for (int k = 0; k < penalty.count; ++k)
    of_nodes += static_cast<float>(penalty.weights[k]) * change.col(penalty.unknowns[k] / 3);
  Vector3 relative = of_nodes.head<3>().cast<double>();
  for (const auto& [unknown, column] : penalty.columns)
    relative += change(0, quad_of_axis(unknown, nodes_)) * column;
  const Vector3 trial = one.trial - penalty.stiffness * relative;
  if (penalty.is_open(trial)) return;
  const Vector3 impulse = per_mass_ * penalty.impulse(trial);
  for (int k = 0; k < penalty.count; ++k)
    gradient.col(penalty.unknowns[k] / 3) -= static_cast<float>(penalty.weights[k]) * quad_of(impulse);
  for (const auto& [unknown, column] : penalty.columns)
    gradient(0, quad_of_axis(unknown, nodes_)) -= static_cast<float>(column.dot(impulse));
}

}  // namespace slipstick
