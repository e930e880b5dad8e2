#include "geometry/collision/leaf_kernels.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geometry/collision/leaf_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::uint64_t meetings_kernel(const LeafBoxes& one, const LeafBoxes& other) {
  const hn::CappedTag<float, leaf_size> tag;
  std::uint64_t bits = 0;
  for (std::size_t j = 0; j < leaf_size; j += hn::MaxLanes(tag)) {
    for (std::size_t i = 0; i < leaf_size; ++i) {
      auto apart = hn::FirstN(tag, 0);
      HWY_UNROLL(3)
      for (std::size_t start = 0; start < 3; ++start) {
        const std::size_t end = start + 3;
        const auto above = hn::And(hn::Set(tag, one.low[start][i]) > hn::Load(tag, &other.high[start][j]),
                                   hn::Set(tag, one.low[end][i]) > hn::Load(tag, &other.high[end][j]));
        const auto below = hn::And(hn::Set(tag, one.high[start][i]) < hn::Load(tag, &other.low[start][j]),
                                   hn::Set(tag, one.high[end][i]) < hn::Load(tag, &other.low[end][j]));
        apart = hn::Or(apart, hn::Or(above, below));
      }
      std::array<std::uint8_t, 8> row{};
      hn::StoreMaskBits(tag, hn::Not(apart), row.data());
      bits |= std::uint64_t{row[0]} << (leaf_size * i + j);
    }
  }
  return bits;
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(meetings_kernel);

std::uint64_t leaf_meetings(const LeafBoxes& one, const LeafBoxes& other) {
  constexpr std::uint64_t above_diagonal = 0x0080c0e0f0f8fcfe;
  const std::uint64_t bits = HWY_DYNAMIC_DISPATCH(meetings_kernel)(one, other);
  return &one == &other ? bits & above_diagonal : bits;
}

}  // namespace slipstick
#endif
