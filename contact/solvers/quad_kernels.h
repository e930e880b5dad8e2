#pragma once

#include <cstddef>

// Vector work in single precision, on four numbers for each node.
namespace slipstick {

/// Sets `sum` = a x + b y, and returns its dot product with `z`. Any of the four may be the same array.
float combine_quads(std::size_t nodes, float* sum, float a, const float* x, float b, const float* y,
                    const float* z);

/// Multiplies each node's values by its symmetric block of three columns. Returns zᵀ B z.
float apply_blocks(std::size_t nodes, const float* blocks, float* values, const float* z);

}  // namespace slipstick
