// 3 × 3 algebra with one matrix in each SIMD lane. Highway includes this file once for each instruction set.

#if defined(SLIPSTICK_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SLIPSTICK_LANES_INL
#undef SLIPSTICK_LANES_INL
#else
#define SLIPSTICK_LANES_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <type_traits>

#include "geometry/calculus/rotation_entries.h"

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<double>;
using Real = hn::Vec<Tag>;
inline constexpr std::size_t lanes = hn::MaxLanes(Tag{});

HWY_INLINE Real splat(double value) { return hn::Set(Tag{}, value); }
HWY_INLINE Real load(const double* from) { return hn::LoadU(Tag{}, from); }
HWY_INLINE void store(Real value, double* to) { hn::StoreU(value, Tag{}, to); }

using Singles = hn::ScalableTag<float>;
using Single = hn::Vec<Singles>;

/// One node's four numbers. Highway's scalar target has no vector of that size.
using Quad [[gnu::vector_size(16), gnu::may_alias]] = float;

using WideQuad [[gnu::vector_size(32), gnu::may_alias]] = double;

template <class Lanes>
struct Triple {
  Lanes x, y, z;
};

using Vec3 = Triple<Real>;

template <class Lanes>
HWY_INLINE Triple<Lanes> operator+(const Triple<Lanes>& a, const Triple<Lanes>& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

template <class Lanes>
HWY_INLINE Triple<Lanes> operator-(const Triple<Lanes>& a, const Triple<Lanes>& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

template <class Lanes>
HWY_INLINE Triple<Lanes> operator*(Lanes s, const Triple<Lanes>& a) {
  return {s * a.x, s * a.y, s * a.z};
}

template <class Lanes>
HWY_INLINE Lanes dot(const Triple<Lanes>& a, const Triple<Lanes>& b) {
  return hn::MulAdd(a.x, b.x, hn::MulAdd(a.y, b.y, a.z * b.z));
}

/// Nodes are read and summed as quads, which take one instruction each, and transposed in registers.
template <class AnyQuad, class Lane = std::remove_cvref_t<decltype(AnyQuad{}[0])>>
HWY_INLINE auto load_quads(const AnyQuad* from) {
  const hn::ScalableTag<Lane> tag;
  Triple<hn::Vec<decltype(tag)>> v;
  hn::Vec<decltype(tag)> spare;
  hn::LoadInterleaved4(tag, reinterpret_cast<const Lane*>(from), v.x, v.y, v.z, spare);
  return v;
}

template <class Lanes, class AnyQuad>
HWY_INLINE void store_quads(const Triple<Lanes>& v, AnyQuad* to) {
  const hn::DFromV<Lanes> tag;
  hn::StoreInterleaved4(v.x, v.y, v.z, hn::Zero(tag), tag, reinterpret_cast<hn::TFromV<Lanes>*>(to));
}

template <class Lanes>
HWY_INLINE Triple<Lanes> cross(const Triple<Lanes>& a, const Triple<Lanes>& b) {
  return {hn::MulSub(a.y, b.z, a.z * b.y), hn::MulSub(a.z, b.x, a.x * b.z), hn::MulSub(a.x, b.y, a.y * b.x)};
}

/// By columns.
struct Mat3 {
  Vec3 a, b, c;
};

HWY_INLINE Mat3 operator+(const Mat3& m, const Mat3& n) { return {m.a + n.a, m.b + n.b, m.c + n.c}; }
HWY_INLINE Mat3 operator-(const Mat3& m, const Mat3& n) { return {m.a - n.a, m.b - n.b, m.c - n.c}; }
HWY_INLINE Mat3 operator*(Real s, const Mat3& m) { return {s * m.a, s * m.b, s * m.c}; }

HWY_INLINE Mat3 transpose(const Mat3& m) {
  return {{m.a.x, m.b.x, m.c.x}, {m.a.y, m.b.y, m.c.y}, {m.a.z, m.b.z, m.c.z}};
}

HWY_INLINE Vec3 operator*(const Mat3& m, const Vec3& v) {
  const Mat3 rows = transpose(m);
  return {dot(rows.a, v), dot(rows.b, v), dot(rows.c, v)};
}

HWY_INLINE Mat3 operator*(const Mat3& m, const Mat3& n) { return {m * n.a, m * n.b, m * n.c}; }
HWY_INLINE Real trace(const Mat3& m) { return m.a.x + m.b.y + m.c.z; }
HWY_INLINE Real contract(const Mat3& m, const Mat3& n) {
  return dot(m.a, n.a) + dot(m.b, n.b) + dot(m.c, n.c);
}

/// m + s I.
HWY_INLINE Mat3 plus_identity(const Mat3& m, Real s = splat(1)) {
  return {{m.a.x + s, m.a.y, m.a.z}, {m.b.x, m.b.y + s, m.b.z}, {m.c.x, m.c.y, m.c.z + s}};
}

HWY_INLINE Mat3 identity() {
  const Real zero = splat(0);
  const Real one = splat(1);
  return {{one, zero, zero}, {zero, one, zero}, {zero, zero, one}};
}

/// ∂(det m)/∂m: six times the `volume_gradient` of the tetrahedron that m's columns span.
HWY_INLINE Mat3 cofactor(const Mat3& m) { return {cross(m.b, m.c), cross(m.c, m.a), cross(m.a, m.b)}; }

HWY_INLINE Vec3 load_vector(const double* from, std::size_t stride) {
  return {load(from), load(from + stride), load(from + 2 * stride)};
}

/// Nine column-major entries that lie `stride` doubles apart.
HWY_INLINE Mat3 load_matrix(const double* from, std::size_t stride) {
  return {load_vector(from, stride), load_vector(from + 3 * stride, stride),
          load_vector(from + 6 * stride, stride)};
}

HWY_INLINE void store_vector(const Vec3& v, double* to, std::size_t stride) {
  store(v.x, to);
  store(v.y, to + stride);
  store(v.z, to + 2 * stride);
}

HWY_INLINE void store_matrix(const Mat3& m, double* to, std::size_t stride) {
  store_vector(m.a, to, stride);
  store_vector(m.b, to + 3 * stride, stride);
  store_vector(m.c, to + 6 * stride, stride);
}

/// The nearest rotation by a scalar SVD in each lane.
inline Mat3 rotation_by_svd(const Mat3& f) {
  std::array<double, 9 * lanes> entries{};
  store_matrix(f, entries.data(), lanes);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    std::array<double, 9> one{};
    for (std::size_t k = 0; k < 9; ++k) one[k] = entries[k * lanes + lane];
    one = nearest_rotation_entries(one);
    for (std::size_t k = 0; k < 9; ++k) entries[k * lanes + lane] = one[k];
  }
  return load_matrix(entries.data(), lanes);
}

/// The nearest rotation by the scaled Newton iteration of Higham (1986). That iteration would return a
/// reflection for an inverted F and loses digits on a flat one, so those go through the SVD.
HWY_INLINE Mat3 nearest_rotation(const Mat3& f) {
  const Real size = contract(f, f);
  Mat3 c = cofactor(f);
  const Real volume = dot(f.a, c.a);
  if (!hn::AllTrue(Tag{}, volume * hn::Abs(volume) > splat(1e-8) * size * size * size))
    return rotation_by_svd(f);
  // Scaling takes longer than the rest, and pays only at large strain.
  const int scaled = hn::AllTrue(Tag{}, hn::And(size<splat(4.5), volume> splat(0.5))) ? 0 : 2;
  Mat3 r = f;
  for (int iteration = 0; iteration < 20; ++iteration, c = cofactor(r)) {
    const Real half_inverse = splat(0.5) / dot(r.a, c.a);
    Real own = splat(0.5);
    Real other = half_inverse;
    if (iteration < scaled) {
      const Real scale = hn::Sqrt(splat(2) * half_inverse * hn::Sqrt(contract(c, c) / contract(r, r)));
      own = own * scale;
      other = other / scale;
    }
    const Mat3 next = own * r + other * c;
    const Mat3 change = next - r;
    r = next;
    // The error is the square of the last change.
    if (hn::AllTrue(Tag{}, contract(change, change) < splat(1e-16))) break;
  }
  return r;
}

/// A symmetric matrix on its way to V diag(values) Vᵀ. `off` holds its entries xy, yz and zx.
struct Spectrum {
  Vec3 values;
  Vec3 off;
  Mat3 vectors;
};

/// One rotation of Jacobi's method, which clears the entry xy. It then renames the axes in turn, so that
/// three calls make a sweep.
HWY_INLINE Spectrum rotated(const Spectrum& s) {
  const Real half = splat(0.5) * (s.values.y - s.values.x);
  const Real length = hn::Sqrt(half * half + s.off.x * s.off.x);
  const Real tangent = hn::IfThenElseZero(length > splat(0), s.off.x / (half + hn::CopySign(length, half)));
  const Real cosine = splat(1) / hn::Sqrt(splat(1) + tangent * tangent);
  const Real sine = tangent * cosine;
  return {
      {s.values.y + tangent * s.off.x, s.values.z, s.values.x - tangent * s.off.x},
      {sine * s.off.z + cosine * s.off.y, cosine * s.off.z - sine * s.off.y, splat(0)},
      {sine * s.vectors.a + cosine * s.vectors.b, s.vectors.c, cosine * s.vectors.a - sine * s.vectors.b}};
}

HWY_INLINE Spectrum spectrum_of(const Mat3& m) {
  // The error is squared by each sweep, and four or five reach round-off.
  constexpr int most_rotations = 24;
  Spectrum s{{m.a.x, m.b.y, m.c.z}, {m.b.x, m.c.y, m.c.x}, identity()};
  const Real negligible = splat(1e-32) * contract(m, m);
  for (int k = 0; k < most_rotations && !hn::AllFalse(Tag{}, dot(s.off, s.off) > negligible); ++k)
    s = rotated(s);
  return s;
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
