#pragma once

#include <slipstick/batch.h>

// The SIMD half of each built-in material: its shape energy and dilation, with their first derivatives.
// `mu` is the coefficient in the model's own formula.
namespace slipstick {

using StressKernel = void(const MatrixBatch& h, double mu, bool with_energy, MaterialResponse& response);

StressKernel stable_neo_hookean_stress;
StressKernel neo_hookean_stress;
StressKernel corotated_stress;
StressKernel stvk_stress;
StressKernel linear_stress;

}  // namespace slipstick
