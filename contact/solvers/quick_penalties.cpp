#include "contact/solvers/quick_penalties.h"

namespace slipstick {

QuickPenalties::QuickPenalties(std::span<const Penalty> penalties, Index nodes)
    : penalties_(penalties),
      batches_((penalties.size() + PenaltyBatch::size - 1) / PenaltyBatch::size),
      widths_(penalties.size() / penalties_per_chunk + 1, 0) {
  for_each_in_ranges(std::ssize(penalties), penalties_per_chunk, [&](std::size_t i) {
    const Penalty& penalty = penalties[i];
    PenaltyBatch& batch = batches_[i / PenaltyBatch::size];
    const std::size_t lane = i % PenaltyBatch::size;
    for (int axis = 0; axis < 3; ++axis) batch.normal[axis][lane] = static_cast<float>(penalty.normal[axis]);
    for (int k = 0; k < 4; ++k) {
      batch.weights[lane][k] = static_cast<float>(penalty.weights[k]);
      batch.nodes[lane][k] = penalty.unknowns[k < penalty.count ? k : 0] / 3;
    }
    int& width = widths_[i / penalties_per_chunk];
    width = std::max(width, penalty.count);
  });
  colouring_ = Colouring(penalties.size(), penalties_per_chunk, nodes, [&](std::size_t i) {
    return std::span(batches_[i / PenaltyBatch::size].nodes[i % PenaltyBatch::size])
        .first(penalties[i].count);
  });
}

void QuickPenalties::take_up(std::size_t i, const Vector& anchor, double per_mass) {
  const Penalty& penalty = penalties_[i];
  PenaltyBatch& batch = batches_[i / PenaltyBatch::size];
  const std::size_t lane = i % PenaltyBatch::size;
  const Vector3 shift = per_mass * penalty.trial(anchor);
  for (int axis = 0; axis < 3; ++axis) batch.shift[axis][lane] = static_cast<float>(shift[axis]);
  batch.stiffness[lane] = static_cast<float>(per_mass * penalty.stiffness);
  batch.bound[lane] = static_cast<float>(per_mass * penalty.bound);
}

void QuickPenalties::subtract_from(Quads& gradient, const Quads& change) const {
  colouring_.for_each_chunk([&](std::size_t begin, std::size_t end) {
    subtract_pushes(&batches_[begin / PenaltyBatch::size], end - begin, widths_[begin / penalties_per_chunk],
                    change.data(), gradient.data());
  });
}

}  // namespace slipstick
