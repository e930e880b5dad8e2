#pragma once

#include <cstddef>

// The vector work of `ConjugateDescent`, in single precision and on four numbers for each node.
namespace slipstick {

/// The multiples of H g, of H y and of the latest step that make the next.
struct Direction {
  float scaled;
  float scaled_change;
  float step;
};

struct StepArrays {
  const float* scaled;
  const float* scaled_change;
  float* step;
  const float* point;
  float* trial;
};

/// Replaces the step, and writes the point that it leads to. A zero multiple of H y leaves that unread.
void take_step(std::size_t nodes, const Direction& direction, const StepArrays& arrays);

/// Dot products among a step s, the gradient g at its end, that one's change y, and those two times H.
struct StepProducts {
  float gradient_gradient = 0;
  float gradient_scaled = 0;
  float gradient_step = 0;
  float gradient_scaled_change = 0;
  float change_step = 0;
  float change_scaled_change = 0;

  StepProducts operator+(const StepProducts& other) const {
    return {gradient_gradient + other.gradient_gradient,
            gradient_scaled + other.gradient_scaled,
            gradient_step + other.gradient_step,
            gradient_scaled_change + other.gradient_scaled_change,
            change_step + other.change_step,
            change_scaled_change + other.change_scaled_change};
  }
};

struct GradientArrays {
  const float* gradient;
  const float* scaled;
};

/// It also writes H y.
StepProducts measure_step(std::size_t nodes, GradientArrays before, GradientArrays after, const float* step,
                          float* scaled_change);

/// Multiplies each node's values by its symmetric block of three columns.
void apply_blocks(std::size_t nodes, const float* blocks, const float* values, float* product);

}  // namespace slipstick
