#include "contact/solvers/penalty_kernels.h"

#include <cstdint>
#include <tuple>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "contact/solvers/penalty_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "geometry/simd/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

/// Replaces the relative velocities of one batch by its impulses, as in `Penalty::impulse`. Returns a bit for
/// each that is not open.
HWY_INLINE unsigned respond_batch(const PenaltyBatch& batch, Quad* values) {
  const Singles tag;
  unsigned closed = 0;
  for (std::size_t e = 0; e < PenaltyBatch::size; e += hn::MaxLanes(tag)) {
    const auto at = [&](const PenaltyBatch::Lanes& row) HWY_ATTR { return hn::Load(tag, &row[e]); };
    const Triple<Single> normal{at(batch.normal[0]), at(batch.normal[1]), at(batch.normal[2])};
    const Triple<Single> shift{at(batch.shift[0]), at(batch.shift[1]), at(batch.shift[2])};
    const Triple<Single> trial = shift - at(batch.stiffness) * load_quads(values + e);
    const Single pressure = dot(normal, trial);
    const Triple<Single> friction = trial - pressure * normal;
    const Single grip =
        hn::Min(hn::Set(tag, 1), at(batch.bound) / hn::Sqrt(dot(friction, friction) + hn::Set(tag, 1e-36F)));
    store_quads(grip * friction + hn::Max(pressure, hn::Zero(tag)) * normal, values + e);
    const auto is_open = hn::And(pressure <= hn::Zero(tag), at(batch.bound) == hn::Zero(tag));
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(tag, hn::Not(is_open), bits.data());
    closed |= (bits[0] + 256U * bits[1]) << e;
  }
  return closed;
}

template <std::size_t width>
HWY_INLINE void subtract_pushes_of(const PenaltyBatch* batches, std::size_t count, const Quad* change,
                                   Quad* gradient) {
  constexpr std::size_t size = PenaltyBatch::size;
  const std::size_t used = (count + size - 1) / size;
  alignas(64) Quad values[penalties_per_chunk];
  for (std::size_t b = 0; b < used; ++b) {
    for (std::size_t e = 0; e < size; ++e) {
      const auto& [weights, nodes] = std::tie(batches[b].weights[e], batches[b].nodes[e]);
      Quad relative = weights[0] * change[nodes[0]];
      HWY_UNROLL(3)
      for (std::size_t k = 1; k < width; ++k) relative += weights[k] * change[nodes[k]];
      values[size * b + e] = relative;
    }
  }
  std::array<unsigned, penalties_per_chunk / size> closed;
  for (std::size_t b = 0; b < used; ++b) closed[b] = respond_batch(batches[b], values + size * b);
  // Neighbouring contacts share nodes, and in this order their sums do not wait for each other.
  std::array<std::uint16_t, penalties_per_chunk> pushing;
  std::size_t found = 0;
  for (std::size_t e = 0; e < size; ++e) {
    for (std::size_t i = e; i < count; i += size) {
      pushing[found] = static_cast<std::uint16_t>(i);
      found += closed[i / size] >> e & 1U;
    }
  }
  for (std::size_t k = 0; k < found; ++k) {
    const std::size_t i = pushing[k];
    const std::array<float, 4> weights = batches[i / size].weights[i % size];
    const std::array<int, 4> nodes = batches[i / size].nodes[i % size];
    const Quad impulse = values[i];
    HWY_UNROLL(4)
    for (std::size_t corner = 0; corner < width; ++corner)
      gradient[nodes[corner]] -= weights[corner] * impulse;
  }
}

void pushes_kernel(const PenaltyBatch* batches, std::size_t count, int width, const float* change,
                   float* gradient) {
  const auto* moves = reinterpret_cast<const Quad*>(change);
  auto* sums = reinterpret_cast<Quad*>(gradient);
  if (width <= 1) return subtract_pushes_of<1>(batches, count, moves, sums);
  if (width == 2) return subtract_pushes_of<2>(batches, count, moves, sums);
  subtract_pushes_of<4>(batches, count, moves, sums);
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(pushes_kernel);

void subtract_pushes(const PenaltyBatch* batches, std::size_t count, int width, const float* change,
                     float* gradient) {
  HWY_DYNAMIC_DISPATCH(pushes_kernel)(batches, count, width, change, gradient);
}

}  // namespace slipstick
#endif
