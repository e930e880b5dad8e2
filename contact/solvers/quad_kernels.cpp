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

float combine_kernel(std::size_t nodes, float* sum, float a, const float* x, float b, const float* y,
                     const float* z) {
  const Singles tag;
  const std::size_t width = hn::MaxLanes(tag);
  const auto combine_at = [=](std::size_t i, Single product) HWY_ATTR {
    const Single value =
        hn::MulAdd(hn::Set(tag, a), hn::LoadU(tag, x + i), hn::Set(tag, b) * hn::LoadU(tag, y + i));
    hn::StoreU(value, tag, sum + i);
    return hn::MulAdd(value, hn::LoadU(tag, z + i), product);
  };
  Single even = hn::Zero(tag);
  Single odd = hn::Zero(tag);
  std::size_t i = 0;
  for (; i + 2 * width <= 4 * nodes; i += 2 * width) {
    even = combine_at(i, even);
    odd = combine_at(i + width, odd);
  }
  float product = hn::GetLane(hn::SumOfLanes(tag, even + odd));
  for (; i < 4 * nodes; ++i) {
    sum[i] = a * x[i] + b * y[i];
    product += sum[i] * z[i];
  }
  return product;
}

float blocks_kernel(std::size_t nodes, const float* blocks, float* values, const float* z) {
  const auto* column = reinterpret_cast<const Quad*>(blocks);
  Quad product{};
  for (const float* const end = z + 4 * nodes; z != end; column += 3, values += 4, z += 4) {
    const Quad first = column[0];
    const Quad second = column[1];
    const Quad third = column[2];
    product += *reinterpret_cast<const Quad*>(z) * (z[0] * first + z[1] * second + z[2] * third);
    *reinterpret_cast<Quad*>(values) = values[0] * first + values[1] * second + values[2] * third;
  }
  return product[0] + product[1] + product[2];
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(combine_kernel);
HWY_EXPORT(blocks_kernel);

float combine_quads(std::size_t nodes, float* sum, float a, const float* x, float b, const float* y,
                    const float* z) {
  return HWY_DYNAMIC_DISPATCH(combine_kernel)(nodes, sum, a, x, b, y, z);
}

float apply_blocks(std::size_t nodes, const float* blocks, float* values, const float* z) {
  return HWY_DYNAMIC_DISPATCH(blocks_kernel)(nodes, blocks, values, z);
}

}  // namespace slipstick
#endif
