#pragma once

#include <array>

namespace slipstick {

/// `nearest_rotation` on column-major entries, for the SIMD kernels, which must not include Eigen.
std::array<double, 9> nearest_rotation_entries(const std::array<double, 9>& f);

}  // namespace slipstick
