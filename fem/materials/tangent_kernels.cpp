// The energies and their sources are in stress_kernels.cpp.

#include "fem/materials/tangent_kernels.h"

#include <numbers>
#include <utility>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fem/materials/tangent_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "geometry/simd/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

/// A 3 × 3 matrix by columns.
struct Flat {
  Real entries[9];

  HWY_INLINE explicit Flat(const Mat3& m)
      : entries{m.a.x, m.a.y, m.a.z, m.b.x, m.b.y, m.b.z, m.c.x, m.c.y, m.c.z} {}
  HWY_INLINE Real operator[](std::size_t entry) const { return entries[entry]; }
  HWY_INLINE Real operator()(std::size_t row, std::size_t column) const { return entries[row + 3 * column]; }
};

/// Replaces each entry of the lower triangle by `value(row, column, entry)`, in the lanes from point `e` on.
template <class Value>
HWY_INLINE void update(TangentBatch& tangents, std::size_t e, const Value& value) {
#pragma GCC unroll 9
  for (std::size_t row = 0; row < 9; ++row) {
#pragma GCC unroll 9
    for (std::size_t column = 0; column <= row; ++column) {
      double* const entry = &tangents(e, symmetric_entry(row, column));
      store(value(row, column, load(entry)), entry);
    }
  }
}

/// Writes a I + b vec(g) vec(g)ᵀ + ∂²(det F)/∂F², where the last is linear in F and is taken at `f`.
HWY_INLINE void put_invariant_form(Real a, Real b, const Flat& g, const Flat& f, std::size_t e,
                                   TangentBatch& tangents) {
  update(tangents, e, [&](std::size_t row, std::size_t column, Real /*old*/) HWY_ATTR {
    const auto [i, j, k, l] = std::array{row % 3, row / 3, column % 3, column / 3};
    const Real square = b * g[row] * g[column];
    if (row == column) return square + a;
    if (i == k || j == l) return square;
    const Real third = f(3 - i - k, 3 - j - l);
    return ((i + 1) % 3 == k) == ((j + 1) % 3 == l) ? square + third : square - third;
  });
}

void stable_neo_hookean_kernel(const MatrixBatch& h, double mu, const ScalarBatch& tension,
                               TangentBatch& tangents) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 f = plus_identity(load_matrix(&h(e), batch_size));
    const Real softening = splat(1) / (contract(f, f) + splat(1));
    put_invariant_form(splat(mu) * (splat(1) - softening), splat(2 * mu) * softening * softening, Flat(f),
                       Flat((load(&tension(e)) - splat(0.75 * mu)) * f), e, tangents);
  }
}

void neo_hookean_kernel(const MatrixBatch& h, double mu, const ScalarBatch& tension, TangentBatch& tangents) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 f = plus_identity(load_matrix(&h(e), batch_size));
    const Mat3 cofactors = cofactor(f);
    const Real over_j = splat(1) / dot(f.a, cofactors.a);
    const Real slope = load(&tension(e)) - splat(mu);
    put_invariant_form(splat(mu), hn::Neg(slope), Flat(over_j * cofactors), Flat(slope * over_j * f), e,
                       tangents);
  }
}

void corotated_kernel(const MatrixBatch& h, double mu, const ScalarBatch& tension, TangentBatch& tangents) {
  // With F = R S, a change of F turns R by (tr S − S)⁻¹ times its twist. R jumps where two singular values
  // sum to zero; this floor keeps the matrix finite there.
  const Real floor = splat(1e-6);
  const Vec3 zero{splat(0), splat(0), splat(0)};
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 f = plus_identity(load_matrix(&h(e), batch_size));
    const Mat3 r = nearest_rotation(f);
    const Mat3 stretch = transpose(r) * f;
    Mat3 resistance = plus_identity(splat(-1) * stretch, trace(stretch));
    const Real volume = dot(resistance.a, cross(resistance.b, resistance.c));
    resistance = plus_identity(resistance, hn::IfThenElseZero(volume < floor, floor));
    const Mat3 cofactors = cofactor(resistance);
    const Mat3 w = ((load(&tension(e)) - splat(2 * mu)) / dot(resistance.a, cofactors.a)) * cofactors;
    const auto twist = [&](const Vec3& axis) HWY_ATTR {
      return Flat({axis.z * r.b - axis.y * r.c, axis.x * r.c - axis.z * r.a, axis.y * r.a - axis.x * r.b});
    };
    const Flat left[]{Flat({zero, r.c, zero - r.b}), Flat({zero - r.c, zero, r.a}),
                      Flat({r.b, zero - r.a, zero})};
    const Flat right[]{twist(w.a), twist(w.b), twist(w.c)};
    update(tangents, e, [&](std::size_t row, std::size_t column, Real /*old*/) HWY_ATTR {
      const Real turn = dot(Vec3{left[0][row], left[1][row], left[2][row]},
                            Vec3{right[0][column], right[1][column], right[2][column]});
      return row == column ? turn + splat(2 * mu) : turn;
    });
  }
}

HWY_INLINE void add_green(const Mat3& deformation, const Mat3& second_piola, double mu, std::size_t e,
                          TangentBatch& tangents) {
  const Flat f(deformation);
  const Flat scaled(splat(mu) * deformation);
  const Flat left_stretch(splat(mu) * deformation * transpose(deformation));
  const Flat stress(second_piola);
  update(tangents, e, [&](std::size_t row, std::size_t column, Real old) HWY_ATTR {
    const auto [i, j, k, l] = std::array{row % 3, row / 3, column % 3, column / 3};
    Real sum = hn::MulAdd(scaled(i, l), f(k, j), old);
    if (i == k) sum = sum + stress(j, l);
    return j == l ? sum + left_stretch(i, k) : sum;
  });
}

void green_kernel(const MatrixBatch& f, const MatrixBatch& second_piola, double mu, TangentBatch& tangents) {
  for (std::size_t e = 0; e < batch_size; e += lanes)
    add_green(load_matrix(&f(e), batch_size), load_matrix(&second_piola(e), batch_size), mu, e, tangents);
}

void stvk_kernel(const MatrixBatch& h, double mu, const ScalarBatch& tension, TangentBatch& tangents) {
  tangents = {};
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 f = plus_identity(load_matrix(&h(e), batch_size));
    add_green(f, plus_identity(splat(mu) * (transpose(f) * f), load(&tension(e)) - splat(mu)), mu, e,
              tangents);
  }
}

void linear_kernel(double mu, TangentBatch& tangents) {
  tangents = {};
  for (std::size_t e = 0; e < batch_size; e += lanes)
    add_green(identity(), splat(0) * identity(), mu, e, tangents);
}

HWY_INLINE void add_square(Real weight, const Mat3& m, std::size_t e, TangentBatch& tangents) {
  const Flat left(weight * m);
  const Flat right(m);
  update(tangents, e, [&](std::size_t row, std::size_t column, Real old) HWY_ATTR {
    return hn::MulAdd(left[row], right[column], old);
  });
}

void square_kernel(double weight, const MatrixBatch& m, TangentBatch& tangents) {
  for (std::size_t e = 0; e < batch_size; e += lanes)
    add_square(splat(weight), load_matrix(&m(e), batch_size), e, tangents);
}

void positive_kernel(MatrixBatch& symmetric) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const auto [values, off, v] = spectrum_of(load_matrix(&symmetric(e), batch_size));
    const Mat3 scaled{hn::Max(values.x, splat(0)) * v.a, hn::Max(values.y, splat(0)) * v.b,
                      hn::Max(values.z, splat(0)) * v.c};
    store_matrix(scaled * transpose(v), &symmetric(e), batch_size);
  }
}

HWY_NOINLINE Mat3 image_of(const TangentBatch& tangents, std::size_t e, const Mat3& m) {
  const Flat given(m);
  const auto row = [&](std::size_t i) HWY_ATTR {
    Real sum = splat(0);
#pragma GCC unroll 9
    for (std::size_t k = 0; k < 9; ++k)
      sum = hn::MulAdd(load(&tangents(e, symmetric_entry(i, k))), given[k], sum);
    return sum;
  };
  return {{row(0), row(1), row(2)}, {row(3), row(4), row(5)}, {row(6), row(7), row(8)}};
}

HWY_INLINE Mat3 dyad(const Vec3& u, const Vec3& v) { return {v.x * u, v.y * u, v.z * u}; }

/// With F = U Σ Vᵀ, the tangent of an isotropic energy has three twists and three flips for eigenvectors, and
/// three more among the stretches uₖvₖᵀ (Smith, de Goes and Kim 2019).
struct Modes {
  Mat3 vectors[9];
  Real values[9];
  Real misfit;  ///< The most that the tangent maps a twist or a flip off itself, squared.
  Real size;    ///< The sum of the squares of the values.
};

HWY_INLINE Modes isotropic_modes(const Mat3& f, const TangentBatch& tangents, std::size_t e) {
  const Mat3 rotation = nearest_rotation(f);
  const Mat3 right = spectrum_of(transpose(rotation) * f).vectors;
  const Vec3 v[]{right.a, right.b, right.c};
  const Vec3 u[]{rotation * right.a, rotation * right.b, rotation * right.c};
  Modes modes;
  modes.misfit = modes.size = splat(0);
  for (std::size_t k = 0; k < 6; ++k) {
    const auto [i, j] = std::pair(k % 3, (k + 1) % 3);
    const Mat3& mode = modes.vectors[k] =
        splat(std::numbers::sqrt2 / 2) * (dyad(u[i], v[j]) + splat(k < 3 ? 1 : -1) * dyad(u[j], v[i]));
    const Mat3 image = image_of(tangents, e, mode);
    modes.values[k] = contract(mode, image);
    const Mat3 error = image - modes.values[k] * mode;
    modes.misfit = hn::Max(modes.misfit, contract(error, error));
  }
  const Mat3 stretches[]{dyad(u[0], v[0]), dyad(u[1], v[1]), dyad(u[2], v[2])};
  const auto column = [&](std::size_t k) HWY_ATTR {
    const Mat3 image = image_of(tangents, e, stretches[k]);
    return Vec3{contract(stretches[0], image), contract(stretches[1], image), contract(stretches[2], image)};
  };
  const auto [values, off, mixes] = spectrum_of({column(0), column(1), column(2)});
  const auto put = [&](std::size_t k, Real value, const Vec3& mix) HWY_ATTR {
    modes.values[k] = value;
    modes.vectors[k] = mix.x * stretches[0] + mix.y * stretches[1] + mix.z * stretches[2];
  };
  put(6, values.x, mixes.a);
  put(7, values.y, mixes.b);
  put(8, values.z, mixes.c);
  for (const Real& value : modes.values) modes.size = hn::MulAdd(value, value, modes.size);
  return modes;
}

void isotropic_kernel(const MatrixBatch& h, TangentBatch& tangents, ScalarBatch& misfits) {
  // A tangent counts as isotropic if it maps the modes to themselves, to this part of its norm.
  constexpr double tolerance = 1e-6;
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Modes modes = isotropic_modes(plus_identity(load_matrix(&h(e), batch_size)), tangents, e);
    const auto is_isotropic = modes.misfit <= splat(tolerance * tolerance) * modes.size;
    store(hn::IfThenZeroElse(is_isotropic, splat(1)), &misfits(e));
    for (std::size_t k = 0; k < 9; ++k) {
      const auto is_clamped = hn::And(is_isotropic, modes.values[k] < splat(0));
      if (!hn::AllFalse(Tag{}, is_clamped))
        add_square(hn::IfThenElseZero(is_clamped, hn::Neg(modes.values[k])), modes.vectors[k], e, tangents);
    }
  }
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(stable_neo_hookean_kernel);
HWY_EXPORT(neo_hookean_kernel);
HWY_EXPORT(corotated_kernel);
HWY_EXPORT(stvk_kernel);
HWY_EXPORT(linear_kernel);
HWY_EXPORT(green_kernel);
HWY_EXPORT(square_kernel);
HWY_EXPORT(positive_kernel);
HWY_EXPORT(isotropic_kernel);

void stable_neo_hookean_tangent(const MatrixBatch& h, double mu, const ScalarBatch& tension,
                                TangentBatch& tangents) {
  HWY_DYNAMIC_DISPATCH(stable_neo_hookean_kernel)(h, mu, tension, tangents);
}

void neo_hookean_tangent(const MatrixBatch& h, double mu, const ScalarBatch& tension,
                         TangentBatch& tangents) {
  HWY_DYNAMIC_DISPATCH(neo_hookean_kernel)(h, mu, tension, tangents);
}

void corotated_tangent(const MatrixBatch& h, double mu, const ScalarBatch& tension, TangentBatch& tangents) {
  HWY_DYNAMIC_DISPATCH(corotated_kernel)(h, mu, tension, tangents);
}

void stvk_tangent(const MatrixBatch& h, double mu, const ScalarBatch& tension, TangentBatch& tangents) {
  HWY_DYNAMIC_DISPATCH(stvk_kernel)(h, mu, tension, tangents);
}

void linear_tangent(const MatrixBatch& /*h*/, double mu, const ScalarBatch& /*tension*/,
                    TangentBatch& tangents) {
  HWY_DYNAMIC_DISPATCH(linear_kernel)(mu, tangents);
}

void add_outer_square(double weight, const MatrixBatch& m, TangentBatch& tangents) {
  HWY_DYNAMIC_DISPATCH(square_kernel)(weight, m, tangents);
}

void add_green_tangent(const MatrixBatch& f, const MatrixBatch& second_piola, double mu,
                       TangentBatch& tangents) {
  HWY_DYNAMIC_DISPATCH(green_kernel)(f, second_piola, mu, tangents);
}

void keep_positive_part(MatrixBatch& symmetric) { HWY_DYNAMIC_DISPATCH(positive_kernel)(symmetric); }

std::bitset<batch_size> keep_positive_part_if_isotropic(const MatrixBatch& h, TangentBatch& tangents) {
  ScalarBatch misfits;
  HWY_DYNAMIC_DISPATCH(isotropic_kernel)(h, tangents, misfits);
  std::bitset<batch_size> others;
  for (std::size_t e = 0; e < batch_size; ++e) others[e] = misfits(e) != 0;
  return others;
}

}  // namespace slipstick
#endif
