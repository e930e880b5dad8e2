#include "fem/solids/tet_kernels.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fem/solids/tet_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "geometry/simd/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace slipstick::HWY_NAMESPACE {

HWY_INLINE Mat3 load_symmetric(const StrainBatch& s, std::size_t e) {
  const Real xy = load(&s(e, 3));
  const Real yz = load(&s(e, 4));
  const Real xz = load(&s(e, 5));
  return {{load(&s(e, 0)), xy, xz}, {xy, load(&s(e, 1)), yz}, {xz, yz, load(&s(e, 2))}};
}

void gradient_kernel(const TetBatch& tets, const double* displacement, TetResponse& response) {
  alignas(64) WideQuad nodes[4 * batch_size];
  WideQuad* next = nodes;
  for (const int node : tets.nodes) {
    const double* own = displacement + std::ptrdiff_t{3} * node;
    *next++ = WideQuad{own[0], own[1], own[2], 0};
  }
  alignas(64) WideQuad edges[3][batch_size];
  for (std::size_t e = 0; e < batch_size; ++e) {
    const auto [a, b, c, d] = tets.corners[e];
    // The rows of a batch are too short for the processor to fetch ahead by itself.
    __builtin_prefetch(&tets.inverse_edges.values[9 * e]);
    const WideQuad origin = nodes[a];
    edges[0][e] = nodes[b] - origin;
    edges[1][e] = nodes[c] - origin;
    edges[2][e] = nodes[d] - origin;
  }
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

void force_kernel(const TetBatch& tets, const TetResponse& response, const Viscosity& viscosity,
                  double* gradient) {
  alignas(64) WideQuad by_corner[3][batch_size];
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    Mat3 piola =
        load_matrix(&response.material.shape_stress(e), batch_size) +
        load(&response.tension(e)) * load_matrix(&response.material.dilation_gradient(e), batch_size);
    if (viscosity.moduli.mu > 0) {
      const Mat3 viscous =
          plus_identity(splat(2 * viscosity.moduli.mu) * load_symmetric(response.strain_change, e),
                        splat(viscosity.moduli.lambda) * load(&response.swelling(e)));
      piola = piola + viscous;
      if (viscosity.finite_strain) piola = piola + load_matrix(&response.h(e), batch_size) * viscous;
    }
    const Mat3 far =
        load(&tets.volume(e)) * (piola * transpose(load_matrix(&tets.inverse_edges(e), batch_size)));
    store_quads(far.a, &by_corner[0][e]);
    store_quads(far.b, &by_corner[1][e]);
    store_quads(far.c, &by_corner[2][e]);
  }
  alignas(64) WideQuad sums[4 * batch_size];
  const std::size_t nodes = tets.nodes.size();
  for (std::size_t node = 0; node < nodes; ++node) sums[node] = WideQuad{};
  // Neighbouring elements share nodes, and in this order their sums do not wait for each other. The padding
  // has no volume.
  for (std::size_t k = 0; k < batch_size; ++k) {
    const std::size_t e = k * 27 % batch_size;
    const auto [a, b, c, d] = tets.corners[e];
    const WideQuad first = by_corner[0][e];
    const WideQuad second = by_corner[1][e];
    const WideQuad third = by_corner[2][e];
    sums[a] -= first + second + third;
    sums[b] += first;
    sums[c] += second;
    sums[d] += third;
  }
  for (std::size_t k = 0; k < nodes; ++k) {
    double* own = gradient + std::ptrdiff_t{3} * tets.nodes[k];
    const WideQuad sum = sums[k];
    own[0] += sum[0];
    own[1] += sum[1];
    own[2] += sum[2];
  }
}

}  // namespace slipstick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slipstick {

HWY_EXPORT(gradient_kernel);
HWY_EXPORT(strain_kernel);
HWY_EXPORT(force_kernel);

void displacement_gradient(const TetBatch& tets, const double* displacement, TetResponse& response) {
  HWY_DYNAMIC_DISPATCH(gradient_kernel)(tets, displacement, response);
}

void measure_strain(bool finite_strain, const double* base, TetResponse& response) {
  HWY_DYNAMIC_DISPATCH(strain_kernel)(finite_strain, base, response);
}

void add_nodal_gradient(const TetBatch& tets, const TetResponse& response, const Viscosity& viscosity,
                        double* gradient) {
  HWY_DYNAMIC_DISPATCH(force_kernel)(tets, response, viscosity, gradient);
}

}  // namespace slipstick
#endif
