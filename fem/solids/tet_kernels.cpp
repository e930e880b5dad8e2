#include "fem/solids/tet_kernels.h"

#include <algorithm>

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
  MatrixBatch& edges = response.h;
  for (std::size_t e = 0; e < batch_size; ++e) {
    const double* origin = displacement + std::ptrdiff_t{3} * tets.nodes[tets.corners[e][0]];
    const double x = origin[0];
    const double y = origin[1];
    const double z = origin[2];
    for (std::size_t edge = 0; edge < 3; ++edge) {
      const double* end = displacement + std::ptrdiff_t{3} * tets.nodes[tets.corners[e][edge + 1]];
      edges(e, 3 * edge) = end[0] - x;
      edges(e, 3 * edge + 1) = end[1] - y;
      edges(e, 3 * edge + 2) = end[2] - z;
    }
  }
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 h = load_matrix(&edges(e), batch_size) * load_matrix(&tets.inverse_edges(e), batch_size);
    store_matrix(h, &response.h(e), batch_size);
  }
}

void strain_kernel(bool finite_strain, const double* base, TetResponse& response) {
  for (std::size_t e = 0; e < batch_size; e += lanes) {
    const Mat3 h = load_matrix(&response.h(e), batch_size);
    Mat3 twice = h + transpose(h);
    if (finite_strain) twice = twice + transpose(h) * h;
    const Mat3 strain = splat(0.5) * twice;
    store_vector({strain.a.x, strain.b.y, strain.c.z}, &response.strain(e, 0), batch_size);
    store_vector({strain.b.x, strain.c.y, strain.c.x}, &response.strain(e, 3), batch_size);
    for (std::size_t entry = 0; entry < 6; ++entry) {
      const Real from = base != nullptr ? load(base + entry * batch_size + e) : splat(0);
      store(load(&response.strain(e, entry)) - from, &response.strain_change(e, entry));
    }
    store(trace(load_symmetric(response.strain_change, e)), &response.swelling(e));
  }
}

void force_kernel(const TetBatch& tets, const TetResponse& response, const Viscosity& viscosity,
                  double* gradient) {
  Batch<12> by_corner;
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
    store_vector(splat(-1) * (far.a + far.b + far.c), &by_corner(e, 0), batch_size);
    store_matrix(far, &by_corner(e, 3), batch_size);
  }
  std::fill_n(gradient, 3 * tets.nodes.size(), 0.0);
  for (std::size_t e = 0; e < tets.count; ++e) {
    for (std::size_t corner = 0; corner < 4; ++corner) {
      double* node = gradient + std::ptrdiff_t{3} * tets.corners[e][corner];
      node[0] += by_corner(e, 3 * corner);
      node[1] += by_corner(e, 3 * corner + 1);
      node[2] += by_corner(e, 3 * corner + 2);
    }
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

void nodal_gradient(const TetBatch& tets, const TetResponse& response, const Viscosity& viscosity,
                    double* gradient) {
  HWY_DYNAMIC_DISPATCH(force_kernel)(tets, response, viscosity, gradient);
}

}  // namespace slipstick
#endif
