#include "contact/solvers/quad_kernels.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "contact/solvers/quad_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "geometry/simd/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

/// For the nodes that are left over from whole vectors.
using NodeLanes = hn::CappedTag<float, 4>;

/// How many of the numbers of these nodes fill whole vectors.
HWY_INLINE std::size_t in_whole_vectors(std::size_t nodes) {
  return 4 * nodes - 4 * nodes % hn::MaxLanes(Singles{});
}

template <class Lanes>
HWY_INLINE void step_between(std::size_t begin, std::size_t end, Direction direction, StepArrays arrays) {
  const Lanes tag;
  for (std::size_t i = begin; i < end; i += hn::MaxLanes(tag)) {
    auto step = hn::MulAdd(hn::Set(tag, direction.scaled), hn::LoadU(tag, arrays.scaled + i),
                           hn::Set(tag, direction.step) * hn::LoadU(tag, arrays.step + i));
    if (direction.scaled_change != 0)
      step =
          hn::MulAdd(hn::Set(tag, direction.scaled_change), hn::LoadU(tag, arrays.scaled_change + i), step);
    hn::StoreU(step, tag, arrays.step + i);
    hn::StoreU(hn::LoadU(tag, arrays.point + i) + step, tag, arrays.trial + i);
  }
}

void step_kernel(std::size_t nodes, const Direction& direction, const StepArrays& arrays) {
  step_between<Singles>(0, in_whole_vectors(nodes), direction, arrays);
  step_between<NodeLanes>(in_whole_vectors(nodes), 4 * nodes, direction, arrays);
}

template <class Lanes>
HWY_INLINE StepProducts measure_between(std::size_t begin, std::size_t end, GradientArrays before,
                                        GradientArrays after, const float* steps, float* scaled_changes) {
  const Lanes tag;
  auto gradient_gradient = hn::Zero(tag);
  auto gradient_scaled = hn::Zero(tag);
  auto gradient_step = hn::Zero(tag);
  auto gradient_scaled_change = hn::Zero(tag);
  auto change_step = hn::Zero(tag);
  auto change_scaled_change = hn::Zero(tag);
  for (std::size_t i = begin; i < end; i += hn::MaxLanes(tag)) {
    const auto gradient = hn::LoadU(tag, after.gradient + i);
    const auto scaled = hn::LoadU(tag, after.scaled + i);
    const auto step = hn::LoadU(tag, steps + i);
    const auto change = gradient - hn::LoadU(tag, before.gradient + i);
    const auto scaled_change = scaled - hn::LoadU(tag, before.scaled + i);
    hn::StoreU(scaled_change, tag, scaled_changes + i);
    gradient_gradient = hn::MulAdd(gradient, gradient, gradient_gradient);
    gradient_scaled = hn::MulAdd(gradient, scaled, gradient_scaled);
    gradient_step = hn::MulAdd(gradient, step, gradient_step);
    gradient_scaled_change = hn::MulAdd(gradient, scaled_change, gradient_scaled_change);
    change_step = hn::MulAdd(change, step, change_step);
    change_scaled_change = hn::MulAdd(change, scaled_change, change_scaled_change);
  }
  const auto total = [&](auto sums) HWY_ATTR { return hn::GetLane(hn::SumOfLanes(tag, sums)); };
  return {total(gradient_gradient),      total(gradient_scaled), total(gradient_step),
          total(gradient_scaled_change), total(change_step),     total(change_scaled_change)};
}

StepProducts measure_kernel(std::size_t nodes, GradientArrays before, GradientArrays after, const float* step,
                            float* scaled_change) {
  const std::size_t whole = in_whole_vectors(nodes);
  return measure_between<Singles>(0, whole, before, after, step, scaled_change) +
         measure_between<NodeLanes>(whole, 4 * nodes, before, after, step, scaled_change);
}

void blocks_kernel(std::size_t nodes, const float* blocks, const float* values, float* product) {
  const auto* column = reinterpret_cast<const Quad*>(blocks);
  for (std::size_t i = 0; i < nodes; ++i, column += 3, values += 4)
    reinterpret_cast<Quad*>(product)[i] =
        values[0] * column[0] + values[1] * column[1] + values[2] * column[2];
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(step_kernel);
HWY_EXPORT(measure_kernel);
HWY_EXPORT(blocks_kernel);

void take_step(std::size_t nodes, const Direction& direction, const StepArrays& arrays) {
  HWY_DYNAMIC_DISPATCH(step_kernel)(nodes, direction, arrays);
}

StepProducts measure_step(std::size_t nodes, GradientArrays before, GradientArrays after, const float* step,
                          float* scaled_change) {
  return HWY_DYNAMIC_DISPATCH(measure_kernel)(nodes, before, after, step, scaled_change);
}

void apply_blocks(std::size_t nodes, const float* blocks, const float* values, float* product) {
  HWY_DYNAMIC_DISPATCH(blocks_kernel)(nodes, blocks, values, product);
}

}  // namespace slipstick
#endif
