#include "fem/solids/tet_kernels.h"

#include "geometry/mesh/quadratic_tables.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fem/solids/tet_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "geometry/simd/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

/// From the first of six rows in the order of StrainBatch.
HWY_INLINE Mat3 load_symmetric(const double* from, double shear_factor = 1) {
  const Vec3 normal = load_vector(from, batch_size);
  const Vec3 shear = splat(shear_factor) * load_vector(from + 3 * batch_size, batch_size);
  return {{normal.x, shear.x, shear.z}, {shear.x, normal.y, shear.y}, {shear.z, shear.y, normal.z}};
}

/// By point: a vector for each of the corners 1 to 3.
using ByCorner = WideQuad[3][batch_size];

HWY_INLINE void gather_linear(const TetBatch& tets, const WideQuad* nodes, ByCorner& edges) {
  for (std::size_t e = 0; e < batch_size; ++e) {
    const std::uint8_t* own = &tets.places[4 * e];
    // The rows of a batch are too short for the processor to fetch ahead by itself.
    __builtin_prefetch(&tets.inverse_edges.values[9 * e]);
    const WideQuad origin = nodes[own[0]];
    edges[0][e] = nodes[own[1]] - origin;
    edges[1][e] = nodes[own[2]] - origin;
    edges[2][e] = nodes[own[3]] - origin;
  }
}

/// Edge k of a tangent tetrahedron is a mean of the control net's four edges in that direction.
HWY_INLINE void gather_quadratic(const TetBatch& tets, const WideQuad* nodes, ByCorner& edges) {
  for (std::size_t first = 0; first < batch_size; first += gauss_points) {
    const std::uint8_t* own = &tets.places[first / gauss_points * 10];
#pragma GCC unroll 3
    for (std::size_t k = 0; k < 3; ++k) {
      WideQuad net[gauss_points];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < gauss_points; ++j)
        net[j] = nodes[own[node_between[k + 1][j]]] - nodes[own[node_between[0][j]]];
      const WideQuad common = gauss_least * ((net[0] + net[1]) + (net[2] + net[3]));
#pragma GCC unroll 4
      for (std::size_t j = 0; j < gauss_points; ++j) edges[k][first + j] = common + gauss_excess * net[j];
    }
  }
}

void gradient_kernel(const TetBatch& tets, const double* displacement, TetResponse& response) {
  alignas(64) WideQuad nodes[4 * batch_size];
  WideQuad* next = nodes;
  for (const int node : tets.nodes) {
    const double* own = displacement + std::ptrdiff_t{3} * node;
    *next++ = WideQuad{own[0], own[1], own[2], 0};
  }
  alignas(64) ByCorner edges;
  tets.is_quadratic ? gather_quadratic(tets, nodes, edges) : gather_linear(tets, nodes, edges);
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 moved{load_quads(&edges[0][e]), load_quads(&edges[1][e]), load_quads(&edges[2][e])};
    store_matrix(moved * load_matrix(&tets.inverse_edges(e), batch_size), &response.h(e), batch_size);
  }
}

void strain_kernel(bool finite_strain, const double* base, TetResponse& response) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 h = load_matrix(&response.h(e), batch_size);
    Mat3 twice = h + transpose(h);
    if (finite_strain) twice = twice + transpose(h) * h;
    const Mat3 strain = splat(0.5) * twice;
    Vec3 normal{strain.a.x, strain.b.y, strain.c.z};
    Vec3 shear{strain.b.x, strain.c.y, strain.c.x};
    store_vector(normal, &response.strain(e, 0), batch_size);
    store_vector(shear, &response.strain(e, 3), batch_size);
    if (base != nullptr) {
      normal = normal - load_vector(base + e, batch_size);
      shear = shear - load_vector(base + 3 * batch_size + e, batch_size);
    }
    store_vector(normal, &response.strain_change(e, 0), batch_size);
    store_vector(shear, &response.strain_change(e, 3), batch_size);
    store(normal.x + normal.y + normal.z, &response.swelling(e));
  }
}

void unstrain_kernel(bool finite_strain, const double* strain, TetResponse& response) {
  const Real one = splat(1);
  const Real zero = splat(0);
  // √(1 + x) − 1, without the loss of digits.
  const auto root_less_one = [&](Real x) HWY_ATTR { return x / (one + hn::Sqrt(one + x)); };
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    Mat3 h = load_symmetric(strain + e);
    if (finite_strain) {
      const Mat3 c = splat(2) * h;
      const Real xx = root_less_one(c.a.x);
      const Real xy = c.b.x / (one + xx);
      const Real xz = c.c.x / (one + xx);
      const Real yy = root_less_one(c.b.y - xy * xy);
      const Real yz = (c.c.y - xy * xz) / (one + yy);
      h = {{xx, zero, zero}, {xy, yy, zero}, {xz, yz, root_less_one(c.c.z - xz * xz - yz * yz)}};
    }
    store_matrix(h, &response.h(e), batch_size);
  }
}

HWY_INLINE Mat3 elastic_piola(const TetResponse& response, std::size_t e) {
  return load_matrix(&response.material.shape_stress(e), batch_size) +
         load(&response.tension(e)) * load_matrix(&response.material.dilation_gradient(e), batch_size);
}

HWY_INLINE Mat3 viscous_stress(const TetResponse& response, const Viscosity& viscosity, std::size_t e) {
  return plus_identity(splat(2 * viscosity.moduli.mu) * load_symmetric(&response.strain_change(e)),
                       splat(viscosity.moduli.lambda) * load(&response.swelling(e)));
}

void conjugate_kernel(const ScalarBatch& volumes, const TetResponse& response, const Viscosity& viscosity,
                      double* stress) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    Mat3 s = elastic_piola(response, e);
    if (viscosity.finite_strain) {
      const Mat3 f = plus_identity(load_matrix(&response.h(e), batch_size));
      const Mat3 cofactors = cofactor(f);
      s = (splat(1) / dot(f.a, cofactors.a)) * (transpose(cofactors) * s);
    }
    if (viscosity.moduli.mu > 0) s = s + viscous_stress(response, viscosity, e);
    s = load(&volumes(e)) * s;
    store_vector({s.a.x, s.b.y, s.c.z}, stress + e, batch_size);
    store_vector({s.b.x + s.a.y, s.c.y + s.b.z, s.c.x + s.a.z}, stress + 3 * batch_size + e, batch_size);
  }
}

void relaxation_kernel(double kept, bool finite_strain, const StrainBatch& relaxed, TetResponse& response) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    Mat3 piola = load_symmetric(&relaxed(e), 0.5);
    if (finite_strain) piola = piola + load_matrix(&response.h(e), batch_size) * piola;
    double* const stress = &response.material.shape_stress(e);
    store_matrix(splat(kept) * load_matrix(stress, batch_size) - piola, stress, batch_size);
  }
}

HWY_INLINE void store_corners(const Mat3& far, std::size_t e, ByCorner& by_corner) {
  store_quads(far.a, &by_corner[0][e]);
  store_quads(far.b, &by_corner[1][e]);
  store_quads(far.c, &by_corner[2][e]);
}

// Neighbouring elements share nodes, and in this order their sums do not wait for each other.
constexpr std::size_t scatter_stride = 27;

HWY_INLINE void scatter_linear(const TetBatch& tets, const ByCorner& by_corner, WideQuad* sums) {
  for (std::size_t k = 0; k < batch_size; ++k) {
    const std::size_t e = k * scatter_stride % batch_size;
    const auto [a, b, c, d] = std::array{tets.places[4 * e], tets.places[4 * e + 1], tets.places[4 * e + 2],
                                         tets.places[4 * e + 3]};
    const WideQuad first = by_corner[0][e];
    const WideQuad second = by_corner[1][e];
    const WideQuad third = by_corner[2][e];
    sums[a] -= first + second + third;
    sums[b] += first;
    sums[c] += second;
    sums[d] += third;
  }
}

HWY_INLINE void scatter_quadratic(const TetBatch& tets, const ByCorner& by_corner, WideQuad* sums) {
  constexpr std::size_t elements = batch_size / gauss_points;
  for (std::size_t turn = 0; turn < elements; ++turn) {
    const std::size_t element = turn * scatter_stride % elements;
    WideQuad own[10] = {};
#pragma GCC unroll 3
    for (std::size_t k = 0; k < 3; ++k) {
      const WideQuad* at = &by_corner[k][element * gauss_points];
      const WideQuad common = gauss_least * ((at[0] + at[1]) + (at[2] + at[3]));
#pragma GCC unroll 4
      for (std::size_t j = 0; j < gauss_points; ++j) {
        const WideQuad on_net = common + gauss_excess * at[j];
        own[node_between[k + 1][j]] += on_net;
        own[node_between[0][j]] -= on_net;
      }
    }
#pragma GCC unroll 10
    for (std::size_t node = 0; node < 10; ++node) sums[tets.places[10 * element + node]] += own[node];
  }
}

/// The gradient at corner 0 is minus the sum of the others. The padding has no volume, and so adds nothing.
HWY_INLINE void add_to_nodes(const TetBatch& tets, const ByCorner& by_corner, double* gradient) {
  alignas(64) WideQuad sums[4 * batch_size];
  const std::size_t nodes = tets.nodes.size();
  for (std::size_t node = 0; node < nodes; ++node) sums[node] = WideQuad{};
  tets.is_quadratic ? scatter_quadratic(tets, by_corner, sums) : scatter_linear(tets, by_corner, sums);
  for (std::size_t k = 0; k < nodes; ++k) {
    double* own = gradient + std::ptrdiff_t{3} * tets.nodes[k];
    const WideQuad sum = sums[k];
    own[0] += sum[0];
    own[1] += sum[1];
    own[2] += sum[2];
  }
}

constexpr std::size_t cache_line = 64;  ///< Bytes.

/// Fetches the share of some bytes that falls to the lanes from point `e` on. A burst would stall.
HWY_INLINE void fetch_share(const void* data, std::size_t bytes, std::size_t e) {
  const std::size_t lines = (bytes + cache_line - 1) / cache_line;
  for (std::size_t k = lines * e / batch_size; k < lines * (e + lanes) / batch_size; ++k)
    __builtin_prefetch(static_cast<const char*>(data) + k * cache_line);
}

void force_kernel(const TetBatch& tets, const TetResponse& response, const Viscosity& viscosity,
                  const NextBatch& next, double* gradient) {
  alignas(64) ByCorner by_corner;
  __builtin_prefetch(&next.tets.nodes);
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    fetch_share(&next.tets, sizeof(TetBatch), e);
    if (next.base_strain != nullptr) fetch_share(next.base_strain, sizeof(StrainBatch), e);
    Mat3 piola = elastic_piola(response, e);
    if (viscosity.moduli.mu > 0) {
      const Mat3 viscous = viscous_stress(response, viscosity, e);
      piola = piola + viscous;
      if (viscosity.finite_strain) piola = piola + load_matrix(&response.h(e), batch_size) * viscous;
    }
    store_corners(
        load(&tets.volume(e)) * (piola * transpose(load_matrix(&tets.inverse_edges(e), batch_size))), e,
        by_corner);
  }
  for (std::size_t k = 0; k < next.tets.nodes.size(); k += cache_line / sizeof(int))
    __builtin_prefetch(&next.tets.nodes[k]);
  add_to_nodes(tets, by_corner, gradient);
}

void stress_force_kernel(const TetBatch& tets, const TetResponse& response, bool finite_strain,
                         const double* stress, double* gradient) {
  alignas(64) ByCorner by_corner;
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    Mat3 piola = load_symmetric(stress + e, 0.5);
    if (finite_strain) piola = piola + load_matrix(&response.h(e), batch_size) * piola;
    store_corners(piola * transpose(load_matrix(&tets.inverse_edges(e), batch_size)), e, by_corner);
  }
  add_to_nodes(tets, by_corner, gradient);
}

void viscous_kernel(const TetResponse& response, const Viscosity& viscosity, MatrixBatch& stress) {
  for (std::size_t e = 0; e < batch_size; e += lanes)
    store_matrix(viscous_stress(response, viscosity, e), &stress(e), batch_size);
}

/// The change of stress when one axis of a corner moves, whose shape function has this gradient.
HWY_INLINE Mat3 stress_change(const TangentBatch& tangents, std::size_t e, std::size_t axis,
                              const Vec3& gradient) {
  const auto entry = [&](std::size_t row) HWY_ATTR {
    const auto at = [&](std::size_t j)
                        HWY_ATTR { return load(&tangents(e, symmetric_entry(row, axis + 3 * j))); };
    return dot(Vec3{at(0), at(1), at(2)}, gradient);
  };
  return {{entry(0), entry(1), entry(2)}, {entry(3), entry(4), entry(5)}, {entry(6), entry(7), entry(8)}};
}

void stiffness_kernel(const TetBatch& tets, const TangentBatch& tangents, StiffnessBatch& stiffness) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 far = transpose(load_matrix(&tets.inverse_edges(e), batch_size));
    const Vec3 gradients[]{splat(-1) * (far.a + far.b + far.c), far.a, far.b, far.c};
#pragma GCC unroll 12
    for (std::size_t column = 0; column < 12; ++column) {
      const Mat3 change =
          stress_change(tangents, e, column % 3, load(&tets.volume(e)) * gradients[column / 3]);
#pragma GCC unroll 4
      for (std::size_t corner = column / 3; corner < 4; ++corner) {
        const Vec3 force = change * gradients[corner];
        store(force.x, &stiffness(e, symmetric_entry(3 * corner, column)));
        store(force.y, &stiffness(e, symmetric_entry(3 * corner + 1, column)));
        store(force.z, &stiffness(e, symmetric_entry(3 * corner + 2, column)));
      }
    }
  }
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(gradient_kernel);
HWY_EXPORT(strain_kernel);
HWY_EXPORT(unstrain_kernel);
HWY_EXPORT(conjugate_kernel);
HWY_EXPORT(relaxation_kernel);
HWY_EXPORT(force_kernel);
HWY_EXPORT(stress_force_kernel);
HWY_EXPORT(viscous_kernel);
HWY_EXPORT(stiffness_kernel);

void displacement_gradient(const TetBatch& tets, const double* displacement, TetResponse& response) {
  HWY_DYNAMIC_DISPATCH(gradient_kernel)(tets, displacement, response);
}

void measure_strain(bool finite_strain, const double* base, TetResponse& response) {
  HWY_DYNAMIC_DISPATCH(strain_kernel)(finite_strain, base, response);
}

void deform_to_strain(bool finite_strain, const double* strain, TetResponse& response) {
  HWY_DYNAMIC_DISPATCH(unstrain_kernel)(finite_strain, strain, response);
}

void write_conjugate_stress(const ScalarBatch& volumes, const TetResponse& response,
                            const Viscosity& viscosity, double* stress) {
  HWY_DYNAMIC_DISPATCH(conjugate_kernel)(volumes, response, viscosity, stress);
}

void relax_shape_stress(double kept, bool finite_strain, const StrainBatch& relaxed, TetResponse& response) {
  HWY_DYNAMIC_DISPATCH(relaxation_kernel)(kept, finite_strain, relaxed, response);
}

void add_gradient_of_stress(const TetBatch& tets, const TetResponse& response, bool finite_strain,
                            const double* stress, double* gradient) {
  HWY_DYNAMIC_DISPATCH(stress_force_kernel)(tets, response, finite_strain, stress, gradient);
}

void add_nodal_gradient(const TetBatch& tets, const TetResponse& response, const Viscosity& viscosity,
                        const NextBatch& next, double* gradient) {
  HWY_DYNAMIC_DISPATCH(force_kernel)(tets, response, viscosity, next, gradient);
}

void write_viscous_stress(const TetResponse& response, const Viscosity& viscosity, MatrixBatch& stress) {
  HWY_DYNAMIC_DISPATCH(viscous_kernel)(response, viscosity, stress);
}

void write_stiffness(const TetBatch& tets, const TangentBatch& tangents, StiffnessBatch& stiffness) {
  HWY_DYNAMIC_DISPATCH(stiffness_kernel)(tets, tangents, stiffness);
}

}  // namespace slipstick
#endif
