#include "fem/cloth/nearby_kernels.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fem/cloth/nearby_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "geometry/simd/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

using Single3 = Triple<Single>;

HWY_INLINE Single3 singles_at(const std::array<float, batch_size>* rows, std::size_t e) {
  return {hn::Load(Singles{}, &rows[0][e]), hn::Load(Singles{}, &rows[1][e]),
          hn::Load(Singles{}, &rows[2][e])};
}

void membrane_change_kernel(const QuickTriangles& triangles, const QuickShape& shape,
                            const QuickScales& scales, const float* moves, float* sums) {
  const auto* move_of = reinterpret_cast<const Quad*>(moves);
  // The changes of edges 0 and 1, and then the gradient by them.
  alignas(64) Quad first[batch_size];
  alignas(64) Quad second[batch_size];
  for (std::size_t e = 0; e < batch_size; ++e) {
    const auto& [a, b, c] = triangles.nodes[e];
    const Quad last = move_of[c];
    const Quad along_first = last - move_of[b];
    second[e] = move_of[a] - last;
    first[e] = along_first;
  }
  const Single length = hn::Set(Singles{}, scales.length);
  const Single stiffer = hn::Set(Singles{}, scales.stiffness * scales.gain);
  const Single gain = hn::Set(Singles{}, scales.gain);
  const Single half = hn::Set(Singles{}, 0.5F);
  for (std::size_t e = 0; e < batch_size; e += hn::MaxLanes(Singles{})) {
    const Single3 move0 = length * load_quads(first + e);
    const Single3 move1 = length * load_quads(second + e);
    const Single3 middle0 = singles_at(shape.edges.data(), e) + half * move0;
    const Single3 middle1 = singles_at(&shape.edges[3], e) + half * move1;
    const Single3 strain =
        stiffer * Single3{dot(middle0, move0), dot(middle1, move1), dot(middle0 + middle1, move0 + move1)};
    const Single3 own = singles_at(triangles.stiffness.data(), e);
    const Single3 shared = singles_at(&triangles.stiffness[3], e);
    const Single3 change{dot({own.x, shared.x, shared.z}, strain), dot({shared.x, own.y, shared.y}, strain),
                         dot({shared.z, shared.y, own.z}, strain)};
    // A tension T along an edge d changes by ΔT (d + δ/2) + (T + ΔT/2) δ. Edge 2 is minus the sum of the
    // others.
    const Single3 mean = gain * singles_at(shape.tension.data(), e) + half * change;
    const Single3 third = change.z * (middle0 + middle1) + mean.z * (move0 + move1);
    store_quads(change.x * middle0 + mean.x * move0 + third, first + e);
    store_quads(change.y * middle1 + mean.y * move1 + third, second + e);
  }
  auto* sum_of = reinterpret_cast<Quad*>(sums);
  // Neighbouring triangles share nodes, and in this order their sums do not wait for each other.
  for (std::size_t k = 0; k < batch_size; ++k) {
    const std::size_t e = k * 17 % batch_size;
    const auto& [a, b, c] = triangles.nodes[e];
    const Quad along_first = first[e];
    const Quad along_second = second[e];
    sum_of[a] += along_second;
    sum_of[b] -= along_first;
    sum_of[c] += along_first - along_second;
  }
}

/// The products of one group's rows. `first` and `last` bound its columns.
HWY_INLINE void multiply_group(const QuickStencil& stencil, int first, int last, const float* moves,
                               float* sums) {
  const int* const columns = stencil.columns.data();
  const auto* const weights = stencil.weights.data();
  const hn::CappedTag<float, 4 * QuickStencil::group_size> tag;
  for (std::size_t lane = 0; lane < 4 * QuickStencil::group_size; lane += hn::MaxLanes(tag)) {
    // Each row takes four lanes.
    const auto rows =
        hn::ShiftRight<2>(hn::Iota(hn::RebindToSigned<decltype(tag)>(), static_cast<int>(lane)));
    const auto add = [&](int k, auto sum) HWY_ATTR {
#if HWY_TARGET == HWY_SCALAR
      return sum +
             hn::Set(tag, weights[k][hn::GetLane(rows)] * moves[4 * std::ptrdiff_t{columns[k]} + lane % 4]);
#else
      return hn::MulAdd(
          hn::TableLookupLanes(hn::LoadDup128(tag, weights[k].data()), hn::IndicesFromVec(tag, rows)),
          hn::LoadDup128(tag, moves + 4 * std::ptrdiff_t{columns[k]}), sum);
#endif
    };
    auto even = hn::Zero(tag);
    auto odd = hn::Zero(tag);
    for (int k = first; k < last; k += 2) {
      even = add(k, even);
      odd = add(k + 1, odd);
    }
    hn::Store(even + odd, tag, sums + lane);
  }
}

void stencil_kernel(const QuickStencil& stencil, std::size_t begin, std::size_t end, float gain,
                    const float* moves, float* sums) {
  auto* sum_of = reinterpret_cast<Quad*>(sums);
  int first = begin > 0 ? stencil.groups[begin - 1].end : 0;
  for (std::size_t g = begin; g < end; ++g) {
    const QuickStencil::Group& group = stencil.groups[g];
    alignas(64) Quad products[QuickStencil::group_size];
    multiply_group(stencil, first, group.end, moves, reinterpret_cast<float*>(products));
    HWY_UNROLL(4)
    for (std::size_t k = 0; k < QuickStencil::group_size; ++k) sum_of[group.rows[k]] += gain * products[k];
    first = group.end;
  }
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(membrane_change_kernel);
HWY_EXPORT(stencil_kernel);

void add_membrane_change(const QuickTriangles& triangles, const QuickShape& shape, const QuickScales& scales,
                         const float* moves, float* sums) {
  HWY_DYNAMIC_DISPATCH(membrane_change_kernel)(triangles, shape, scales, moves, sums);
}

void add_stencil_product(const QuickStencil& stencil, std::size_t begin, std::size_t end, float gain,
                         const float* moves, float* sums) {
  HWY_DYNAMIC_DISPATCH(stencil_kernel)(stencil, begin, end, gain, moves, sums);
}

}  // namespace slipstick
#endif
