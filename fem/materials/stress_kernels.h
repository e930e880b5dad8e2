#pragma once

#include <slipstick/batch.h>

#include <span>

// The SIMD half of each built-in material: its shape energy and dilation, with their first derivatives.
// `mu` is the coefficient in the model's own formula.
namespace slipstick {

using StressKernel = void(const MatrixBatch& h, double mu, bool with_energy, MaterialResponse& response);

StressKernel stable_neo_hookean_stress;
StressKernel neo_hookean_stress;
StressKernel corotated_stress;
StressKernel stvk_stress;
StressKernel linear_stress;

/// Pa.
struct PolynomialConstants {
  double c10, c01, c20, c30;
};

struct OgdenTerm {
  double mu;  ///< Pa
  double alpha;
};

void polynomial_stress(const MatrixBatch& h, const PolynomialConstants& constants, bool with_energy,
                       MaterialResponse& response);
void ogden_stress(const MatrixBatch& h, std::span<const OgdenTerm> terms, bool with_energy,
                  MaterialResponse& response);

}  // namespace slipstick
