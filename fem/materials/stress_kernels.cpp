#include "fem/materials/stress_kernels.h"

#include <limits>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fem/materials/stress_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
#include "geometry/simd/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

/// Invariants of F = I + H less their values at rest, expanded in H so that nothing cancels at small strain.
struct Invariants {
  Real stretch;   ///< tr FᵀF − 3
  Real volume;    ///< det F − 1
  Mat3 cofactor;  ///< ∂(det F)/∂F − I
};

HWY_INLINE Invariants invariants(const Mat3& h) {
  const Mat3 c = cofactor(h);

  return {splat(2) * trace(h) + contract(h, h), trace(h) + trace(c) + dot(h.a, c.a),
          plus_identity(c - transpose(h), trace(h))};
}

/// These are NaN in an element that is inside out.
struct Upright {
  Real log_volume;
  Mat3 inverse_transpose;  ///< F⁻ᵀ − I
};

HWY_INLINE Upright upright(const Invariants& i) {
  const Real undefined = splat(std::numeric_limits<double>::quiet_NaN());
  const auto is_upright = i.volume > splat(-1);
  const Real over_j = hn::IfThenElse(is_upright, splat(1) / (splat(1) + i.volume), undefined);
  return {hn::IfThenElse(is_upright, hn::Log1p(Tag{}, i.volume), undefined),
          over_j * plus_identity(i.cofactor, hn::Neg(i.volume))};
}

HWY_INLINE void put(const Mat3& shape_stress, Real dilation, const Mat3& dilation_gradient, std::size_t e,
                    MaterialResponse& response) {
  store_matrix(shape_stress, &response.shape_stress(e), batch_size);
  store(dilation, &response.dilation(e));
  store_matrix(dilation_gradient, &response.dilation_gradient(e), batch_size);
}

/// Stable neo-Hookean (Smith, de Goes and Kim 2018, equation 14), with their (J − α)² multiplied out:
/// shape = μ/2 (I_C − 3) − μ/2 ln((I_C + 1)/4) − 3μ/4 (J − 1), θ = J − 1.
void stable_neo_hookean(const MatrixBatch& batch, double mu, bool with_energy, MaterialResponse& response) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 h = load_matrix(&batch(e), batch_size);
    const Invariants i = invariants(h);
    const Real barrier = splat(mu / 4) * i.stretch / (splat(4) + i.stretch);
    put(splat(0.75 * mu) * (h - i.cofactor) + barrier * plus_identity(h), i.volume, plus_identity(i.cofactor),
        e, response);
    if (!with_energy) continue;
    const Real logarithm = hn::Log1p(Tag{}, splat(0.25) * i.stretch);
    store(splat(mu / 2) * (i.stretch - logarithm - splat(1.5) * i.volume), &response.shape_energy(e));
  }
}

/// Compressible neo-Hookean (Bonet and Wood 2008):
/// shape = μ/2 (I_C − 3) − μ ln J, θ = ln J. Undefined once an element inverts.
void neo_hookean(const MatrixBatch& batch, double mu, bool with_energy, MaterialResponse& response) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 h = load_matrix(&batch(e), batch_size);
    const Invariants i = invariants(h);
    const auto [log_j, g] = upright(i);
    put(splat(mu) * (h - g), log_j, plus_identity(g), e, response);
    if (with_energy) store(splat(mu) * (splat(0.5) * i.stretch - log_j), &response.shape_energy(e));
  }
}

/// Mooney–Rivlin and Yeoh, on Ī₁ = J^(−2/3) ‖F‖² and Ī₂ = J^(2/3) ‖F⁻ᵀ‖²:
/// shape = c10 (Ī₁ − 3) + c20 (Ī₁ − 3)² + c30 (Ī₁ − 3)³ + c01 (Ī₂ − 3), θ = J − 1.
void polynomial(const MatrixBatch& batch, const PolynomialConstants& c, bool with_energy,
                MaterialResponse& response) {
  const Real one = splat(1);
  const Real third = splat(1.0 / 3);
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 h = load_matrix(&batch(e), batch_size);
    const Invariants i = invariants(h);
    const auto [log_j, g] = upright(i);
    const Real swollen = hn::Expm1(Tag{}, splat(2.0 / 3) * log_j);
    const Real shrink = one / (one + swollen);
    const Mat3 inverse_square = g + transpose(g) + g * transpose(g);
    const Real first = (i.stretch - splat(3) * swollen) * shrink;
    const Real second = trace(inverse_square) * (one + swollen) + splat(3) * swollen;
    const Real slope = splat(c.c10) + first * (splat(2 * c.c20) + splat(3 * c.c30) * first);
    const Mat3 by_first = (h - g) - third * i.stretch * plus_identity(g);
    const Mat3 by_second =
        plus_identity(inverse_square, hn::Neg(third * trace(inverse_square))) * plus_identity(g);
    put(splat(2) * slope * shrink * by_first - splat(2 * c.c01) * (one + swollen) * by_second, i.volume,
        plus_identity(i.cofactor), e, response);
    if (!with_energy) continue;
    store(first * (splat(c.c10) + first * (splat(c.c20) + splat(c.c30) * first)) + splat(c.c01) * second,
          &response.shape_energy(e));
  }
}

/// Ogden, on the isochoric stretches λ: shape = Σ 2μ/α² (λ₁^α + λ₂^α + λ₃^α − 3), θ = J − 1.
void ogden(const MatrixBatch& batch, std::span<const OgdenTerm> terms, bool with_energy,
           MaterialResponse& response) {
  const auto less_mean = [](const Vec3& v) HWY_ATTR {
    const Real mean = splat(1.0 / 3) * (v.x + v.y + v.z);
    return Vec3{v.x - mean, v.y - mean, v.z - mean};
  };
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 h = load_matrix(&batch(e), batch_size);
    const Invariants i = invariants(h);
    const auto [squares, off, axes] = spectrum_of(h + transpose(h) + h * transpose(h));
    const Vec3 strains =
        splat(0.5) * less_mean({hn::CallLog1p(Tag{}, squares.x), hn::CallLog1p(Tag{}, squares.y),
                                hn::CallLog1p(Tag{}, squares.z)});
    Vec3 stress{splat(0), splat(0), splat(0)};
    Real energy = splat(0);
    for (const auto& [mu, alpha] : terms) {
      const Vec3 powers = splat(alpha) * strains;
      const Vec3 rises{hn::CallExpm1(Tag{}, powers.x), hn::CallExpm1(Tag{}, powers.y),
                       hn::CallExpm1(Tag{}, powers.z)};
      stress = stress + splat(2 * mu / alpha) * rises;
      energy = energy + splat(2 * mu / (alpha * alpha)) * (rises.x + rises.y + rises.z);
    }
    stress = less_mean(stress);
    const Mat3 kirchhoff = Mat3{stress.x * axes.a, stress.y * axes.b, stress.z * axes.c} * transpose(axes);
    const Mat3 inverse_transpose = plus_identity(upright(i).inverse_transpose);
    put(kirchhoff * inverse_transpose, i.volume, plus_identity(i.cofactor), e, response);
    if (with_energy)
      store(hn::IfThenElse(i.volume > splat(-1), energy, inverse_transpose.a.x), &response.shape_energy(e));
  }
}

/// Corotated elasticity (Chao, Pinkall, Sanan and Schröder 2010), which is as-rigid-as-possible if k = 0:
/// shape = μ ‖F − R‖², θ = tr RᵀF − 3, with R the rotation nearest to F.
void corotated(const MatrixBatch& batch, double mu, bool with_energy, MaterialResponse& response) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 f = plus_identity(load_matrix(&batch(e), batch_size));
    const Mat3 r = nearest_rotation(f);
    const Mat3 stretch = f - r;
    put(splat(2 * mu) * stretch, contract(r, stretch), r, e, response);
    if (with_energy) store(splat(mu) * contract(stretch, stretch), &response.shape_energy(e));
  }
}

/// St Venant–Kirchhoff (Bonet and Wood 2008):
/// shape = μ ‖E‖², θ = tr E, with E Green's strain.
void stvk(const MatrixBatch& batch, double mu, bool with_energy, MaterialResponse& response) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 h = load_matrix(&batch(e), batch_size);
    const Mat3 f = plus_identity(h);
    const Mat3 strain = splat(0.5) * (h + transpose(h) + transpose(h) * h);
    put(splat(2 * mu) * (f * strain), trace(strain), f, e, response);
    if (with_energy) store(splat(mu) * contract(strain, strain), &response.shape_energy(e));
  }
}

/// Linear elasticity (Sifakis and Barbič 2012):
/// shape = μ ‖ε‖², θ = tr ε, with ε the small strain.
void linear(const MatrixBatch& batch, double mu, bool with_energy, MaterialResponse& response) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 h = load_matrix(&batch(e), batch_size);
    const Mat3 strain = splat(0.5) * (h + transpose(h));
    put(splat(2 * mu) * strain, trace(strain), identity(), e, response);
    if (with_energy) store(splat(mu) * contract(strain, strain), &response.shape_energy(e));
  }
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(stable_neo_hookean);
HWY_EXPORT(neo_hookean);
HWY_EXPORT(corotated);
HWY_EXPORT(stvk);
HWY_EXPORT(linear);
HWY_EXPORT(polynomial);
HWY_EXPORT(ogden);

void polynomial_stress(const MatrixBatch& h, const PolynomialConstants& constants, bool with_energy,
                       MaterialResponse& response) {
  HWY_DYNAMIC_DISPATCH(polynomial)(h, constants, with_energy, response);
}

void ogden_stress(const MatrixBatch& h, std::span<const OgdenTerm> terms, bool with_energy,
                  MaterialResponse& response) {
  HWY_DYNAMIC_DISPATCH(ogden)(h, terms, with_energy, response);
}

void stable_neo_hookean_stress(const MatrixBatch& h, double mu, bool with_energy,
                               MaterialResponse& response) {
  HWY_DYNAMIC_DISPATCH(stable_neo_hookean)(h, mu, with_energy, response);
}

void neo_hookean_stress(const MatrixBatch& h, double mu, bool with_energy, MaterialResponse& response) {
  HWY_DYNAMIC_DISPATCH(neo_hookean)(h, mu, with_energy, response);
}

void corotated_stress(const MatrixBatch& h, double mu, bool with_energy, MaterialResponse& response) {
  HWY_DYNAMIC_DISPATCH(corotated)(h, mu, with_energy, response);
}

void stvk_stress(const MatrixBatch& h, double mu, bool with_energy, MaterialResponse& response) {
  HWY_DYNAMIC_DISPATCH(stvk)(h, mu, with_energy, response);
}

void linear_stress(const MatrixBatch& h, double mu, bool with_energy, MaterialResponse& response) {
  HWY_DYNAMIC_DISPATCH(linear)(h, mu, with_energy, response);
}

}  // namespace slipstick
#endif
