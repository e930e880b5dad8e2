#include "fem/solids/prony.h"

#include <slipstick/types.h>

#include <cmath>

namespace slipstick {
namespace {

using Stresses = Eigen::Array<double, 6 * batch_size, 1>;
using Intercepts = Eigen::Array<double, batch_size, 1>;
constexpr std::size_t planes_size = sizeof(PronySeries::Planes) / sizeof(double);

/// The mean over a step of what is left at its end, for a stress that arose at some time within it.
double mean_survival(const PronyTerm& term, double elapsed) {
  return elapsed > 0 ? -std::expm1(-elapsed / term.time) * term.time / elapsed : 1;
}

void blend(double kept, double gain, const PronySeries::Planes& tangent, double* planes) {
  auto stress = Stresses::Map(planes);
  auto intercept = Intercepts::Map(planes + stress.size());
  stress = kept * stress + gain * Stresses::Map(&tangent.stress(0));
  intercept = kept * intercept + gain * Intercepts::Map(&tangent.intercept(0));
}

}  // namespace

double PronySeries::relaxed_within(double elapsed) const {
  double sum = 0;
  for (const PronyTerm& term : terms_) sum += term.share * (1 - mean_survival(term, elapsed));
  return sum;
}

PronySeries::Planes PronySeries::recall(const double* memory) const {
  Planes sum{};
  for (std::size_t t = 0; t < terms_.size(); ++t, memory += planes_size) {
    Stresses::Map(&sum.stress(0)) += Stresses::Map(memory);
    Intercepts::Map(&sum.intercept(0)) += Intercepts::Map(memory + Stresses::SizeAtCompileTime);
  }
  return sum;
}

void PronySeries::begin_step(double elapsed, const Planes& tangent, double* memory) const {
  for (const PronyTerm& term : terms_) {
    const double kept = std::exp(-elapsed / term.time);
    blend(kept, term.share * (mean_survival(term, elapsed) - kept), tangent, memory);
    memory += planes_size;
  }
}

void PronySeries::end_step(double elapsed, const Planes& tangent, double* memory) const {
  for (const PronyTerm& term : terms_) {
    blend(1, term.share * (1 - mean_survival(term, elapsed)), tangent, memory);
    memory += planes_size;
  }
}

}  // namespace slipstick
