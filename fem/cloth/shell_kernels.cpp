#include "fem/cloth/shell_kernels.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fem/cloth/shell_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/cache_control.h>
#include <hwy/contrib/math/math-inl.h>
#include "geometry/simd/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

/// Keeps the quotients finite on a triangle that has collapsed.
constexpr double tiny = 1e-150;

template <std::size_t n>
HWY_INLINE Vec3 vector_at(const Batch<n>& batch, std::size_t e, std::size_t first = 0) {
  return {load(&batch(e, first)), load(&batch(e, first + 1)), load(&batch(e, first + 2))};
}

/// Fetches part `e` of a batch ahead of its use. The processor does not follow so many rows by itself.
template <std::size_t n>
HWY_INLINE void fetch(const Batch<n>& batch, std::size_t e) {
  hwy::Prefetch(&batch.values[e * n]);
  if constexpr (n > 8) hwy::Prefetch(&batch.values[e * n + n / 2]);
}

HWY_INLINE Real inverse_length(const Vec3& v) { return splat(1) / hn::Sqrt(dot(v, v) + splat(tiny)); }

void stretch_kernel(const TriangleBatch& triangles, const double* displacement, const Batch<3>* placed,
                    const double* base, double viscosity, TriangleResponse& response, double* strains) {
  Batch<6> moves;
  for (std::size_t e = 0; e < batch_size; ++e) {
    fetch(triangles.rest_edges, e);
    fetch(triangles.stiffness, e);
    fetch(response.edges, e);
    fetch(response.normal, e);
    fetch(response.tension, e);
    const double* u0 = displacement + std::ptrdiff_t{3} * triangles.nodes[e][0];
    const double* u1 = displacement + std::ptrdiff_t{3} * triangles.nodes[e][1];
    const double* u2 = displacement + std::ptrdiff_t{3} * triangles.nodes[e][2];
    HWY_UNROLL(3)
    for (std::size_t axis = 0; axis < 3; ++axis) {
      moves(e, axis) = u2[axis] - u1[axis];
      moves(e, 3 + axis) = u0[axis] - u2[axis];
    }
  }
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Vec3 rest0 = vector_at(triangles.rest_edges, e);
    const Vec3 rest1 = vector_at(triangles.rest_edges, e, 3);
    const Vec3 move0 = vector_at(moves, e);
    const Vec3 move1 = vector_at(moves, e, 3);
    const Vec3 edge0 = rest0 + move0;
    const Vec3 edge1 = rest1 + move1;

    store_matrix({edge0, edge1, splat(-1) * (edge0 + edge1)}, &response.edges(e), batch_size);

    const Vec3 middle0 = rest0 + splat(0.5) * move0;
    const Vec3 middle1 = rest1 + splat(0.5) * move1;
    Vec3 strain{dot(middle0, move0), dot(middle1, move1), dot(middle0 + middle1, move0 + move1)};
    if (placed != nullptr) strain = strain + vector_at(*placed, e);
    if (strains != nullptr) store_vector(strain, strains + e, batch_size);
    if (base != nullptr) {
      const Vec3 before{load(base + e), load(base + batch_size + e), load(base + 2 * batch_size + e)};
      strain = strain + splat(viscosity) * (strain - before);
    }
    const Vec3 own = vector_at(triangles.stiffness, e);
    const Vec3 shared = vector_at(triangles.stiffness, e, 3);
    const Mat3 stiffness{
        {own.x, shared.x, shared.z}, {shared.x, own.y, shared.y}, {shared.z, shared.y, own.z}};
    store_vector(stiffness * strain, &response.tension(e), batch_size);
  }
  // Roots and quotients are slow, and in a short loop of their own they overlap.
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Vec3 normal = cross(vector_at(response.edges, e), vector_at(response.edges, e, 3));
    store_vector(inverse_length(normal) * normal, &response.normal(e), batch_size);
  }
}

void angle_kernel(const HingeBatch& hinges, const TriangleResponse* responses, double* angles,
                  double* inverse_lengths) {
  Batch<9> gathered;
  for (std::size_t e = 0; e < batch_size; ++e) {
    const auto first = static_cast<std::size_t>(hinges.faces[e][0]);
    const auto second = static_cast<std::size_t>(hinges.faces[e][1]);
    const TriangleResponse& own = responses[first / batch_size];
    const double* normal = &own.normal(first % batch_size);
    const double* other = &responses[second / batch_size].normal(second % batch_size);
    const double* edge = &own.edges(first % batch_size, 3 * static_cast<std::size_t>(hinges.side[e]));
    HWY_UNROLL(3)
    for (std::size_t axis = 0; axis < 3; ++axis) {
      gathered(e, axis) = normal[axis * batch_size];
      gathered(e, 3 + axis) = other[axis * batch_size];
      gathered(e, 6 + axis) = edge[axis * batch_size];
    }
  }
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    // The tangent of half the angle is |n₁ − n₀| / |n₁ + n₀|.
    const Vec3 normal = vector_at(gathered, e);
    const Vec3 other = vector_at(gathered, e, 3);
    const Vec3 apart = other - normal;
    const Vec3 sum = other + normal;
    const Real tangent = hn::Sqrt(dot(apart, apart) / (dot(sum, sum) + splat(tiny)));
    store(hn::CopySign(tangent, dot(cross(apart, normal), vector_at(gathered, e, 6))), angles + e);
  }
  for (std::size_t e = 0; e < batch_size; e += lanes)
    store(inverse_length(vector_at(gathered, e, 6)), inverse_lengths + e);
  for (std::size_t e = 0; e < batch_size; e += lanes)
    store(splat(2) * hn::Atan(Tag{}, load(angles + e)), angles + e);
}

void corner_kernel(const TriangleBatch& triangles, const double* moments, TriangleResponse& response) {
  Batch<3> weights;
  for (std::size_t e = 0; e < batch_size; ++e) {
    fetch(response.edges, e);
    fetch(response.tension, e);
    HWY_UNROLL(3)
    for (std::size_t k = 0; k < 3; ++k) weights(e, k) = moments[triangles.edges[e][k]];
  }
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const auto [a, b, c] = load_matrix(&response.edges(e), batch_size);
    const Vec3 moment = vector_at(weights, e);
    const Vec3 torque = moment.x * a + moment.y * b + moment.z * c;
    const Vec3 area = cross(a, b);
    const Vec3 lever = (splat(1) / (dot(area, area) + splat(tiny))) * area;
    const Vec3 tension = vector_at(response.tension, e);
    const Vec3 pull0 = tension.x * a;
    const Vec3 pull1 = tension.y * b;
    const Vec3 pull2 = tension.z * c;
    store_matrix({pull1 - pull2 + dot(a, torque) * lever, pull2 - pull0 + dot(b, torque) * lever,
                  pull0 - pull1 + dot(c, torque) * lever},
                 &response.edges(e), batch_size);
  }
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(stretch_kernel);
HWY_EXPORT(angle_kernel);
HWY_EXPORT(corner_kernel);

void stretch_triangles(const TriangleBatch& triangles, const double* displacement, const Batch<3>* placed,
                       const double* base, double viscosity, TriangleResponse& response, double* strains) {
  HWY_DYNAMIC_DISPATCH(stretch_kernel)(triangles, displacement, placed, base, viscosity, response, strains);
}

void hinge_angles(const HingeBatch& hinges, const TriangleResponse* responses, double* angles,
                  double* inverse_lengths) {
  HWY_DYNAMIC_DISPATCH(angle_kernel)(hinges, responses, angles, inverse_lengths);
}

void corner_gradients(const TriangleBatch& triangles, const double* moments, TriangleResponse& response) {
  HWY_DYNAMIC_DISPATCH(corner_kernel)(triangles, moments, response);
}

}  // namespace slipstick
#endif
