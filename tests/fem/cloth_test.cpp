#include <gtest/gtest.h>

#include <Eigen/SparseCholesky>
#include <numbers>

#include "fem/assembly/free_coordinates.h"
#include "fem/cloth/shell.h"
#include "fem/cloth/springs.h"
#include "fem/loads/surface_loads.h"
#include "fem/solids/solid.h"
#include "geometry/calculus/rotation.h"
#include "geometry/mesh/primitives.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

double elastic_energy(const ElasticTerm& term, const Points& displacement) {
  std::vector<double> strain(term.strain_size());
  return term.measure(displacement, {}, strain).elastic;
}

TEST(Stresses, ComeInTheOrderOfTheMesh) {
  // Only the part beyond x = 0 is stretched, to 1.5 times its length.
  const auto check = [](const ElasticTerm& term, const Points& vertices, const auto& elements) {
    Points displacement = Points::Zero(3, vertices.cols());
    displacement.row(0) = vertices.row(0).cwiseMax(0) / 2;
    const std::vector<ElementStress> stresses = term.stresses(displacement);
    ASSERT_EQ(stresses.size(), elements.size());
    for (std::size_t e = 0; e < elements.size(); ++e) {
      double side = 0;
      for (const int vertex : elements[e]) side += vertices(0, vertex);
      EXPECT_NEAR(stresses[e].volume_ratio, side > 0 ? 1.5 : 1, 1e-12);
    }
  };
  const TriangleMesh sheet = grid_mesh({1, 2}, {10, 12});
  check(Shell(sheet, 0, {{{isotropic_moduli(1, 0.3), Matrix3::Zero(), 1e-3}}}), sheet.vertices,
        sheet.triangles);
  const TetMesh block = box_mesh({1, 2, 3}, {4, 3, 5});
  check(Solid(block, 0, {material_models().front().create({1, 1})}), block.vertices, block.tets);
}

TEST(Shell, AWeaveStoresTheEnergyOfItsModuliOnAnyMesh) {
  const TriangleMesh mesh = irregular_grid({2, 1}, {7, 5}, 1);
  const Matrix3 axes = rotation_about(Vector3::UnitY(), 0.6);
  const Shell shell(mesh, 0, {{{sheet_moduli(900, 300, 20, 0.3), Matrix3::Zero(), 1e-3, axes.col(0)}}});
  const auto energy = [&](double warp, double weft, double shear) {
    Matrix3 strain;
    strain << warp, 0, shear, 0, 0, 0, 0, 0, weft;
    return elastic_energy(shell, 1e-7 * axes * strain * axes.transpose() * mesh.vertices) / 1e-14;
  };
  // The area is 2, so each is its modulus. A pull along one yarn narrows the other by Poisson's ratio.
  EXPECT_NEAR(energy(1, -0.3, 0), 900, 1e-3);
  EXPECT_NEAR(energy(-0.1, 1, 0), 300, 1e-3);
  EXPECT_NEAR(energy(0, 0, 1), 20, 1e-3);
}

TEST(Shell, ASimplySupportedPlateSagsAsNavierSaysOnAnyMesh) {
  for (const TriangleMesh& mesh :
       {grid_mesh({1, 1}, {16, 16}), grid_mesh({1, 1}, {32, 12}), irregular_grid({1, 1}, {16, 16}, 2)}) {
    const Index nodes = mesh.vertices.cols();
    const Shell shell(mesh, 0, {{{isotropic_moduli(1, 0.3), isotropic_moduli(1 - 0.3 * 0.3, 0.3), 1e-3}}});
    Couplings couplings(nodes);
    shell.couple(couplings);
    NodeMatrix stiffness(couplings);
    shell.add_hessian(Points::Zero(3, nodes), {}, Curvature::exact, stiffness);
    std::vector<int> rim;
    for (int node = 0; node < nodes; ++node) {
      if (mesh.vertices.col(node).cwiseAbs().maxCoeff() > 0.4999) rim.push_back(node);
    }
    const FreeCoordinates free(nodes, std::array{HeldNodes{rim, {}}});
    const Vector load = free.reduce(Points(Vector3::UnitY() * nodal_areas(mesh).transpose()));
    const Vector sag = Eigen::SimplicialLDLT<SparseMatrix>(free.reduce(stiffness)).solve(load);

    double mean_sag = 0;
    for (int m = 1; m < 40; m += 2) {
      for (int n = 1; n < 40; n += 2)
        mean_sag += 64 / (std::pow(std::numbers::pi, 8) * std::pow(m * n * (m * m + n * n), 2.0));
    }
    EXPECT_NEAR(sag.dot(load) / mean_sag, 1, 0.005);
  }
}

TEST(Shell, ACurvedSheetRestsAsItIsAndResistsBeingFlattened) {
  const TriangleMesh flat = grid_mesh({1, 0.5}, {40, 4});
  TriangleMesh curved = flat;
  constexpr double radius = 0.8;
  for (auto x : curved.vertices.colwise())
    x = Vector3(radius * std::sin(x[0] / radius), radius * std::cos(x[0] / radius), x[2]);
  const Shell shell(curved, 0, {{{Matrix3::Zero(), isotropic_moduli(3, 0), 1e-3}}});
  EXPECT_LT(elastic_energy(shell, rotation_about({1, 2, 3}, 2) * curved.vertices - curved.vertices), 1e-20);
  // D κ² A / 2, less half a cell at each free end.
  EXPECT_NEAR(elastic_energy(shell, flat.vertices - curved.vertices) / (3 / (radius * radius) * 0.5 / 2), 1,
              0.03);
}

TEST(Springs, AGridHasProvotsThreeFamilies) {
  const Springs springs(grid_mesh({1, 3}, {4, 5}), 0, {100, 10, 1, 1e-3});
  const auto count = [&](double stiffness) {
    return std::ranges::count(springs.all(), stiffness, &Springs::Spring::stiffness);
  };
  EXPECT_EQ(count(100), 4 * 6 + 5 * 5);
  EXPECT_EQ(count(10), 2 * 4 * 5);
  EXPECT_EQ(count(1), 3 * 6 + 4 * 5);
}

TEST(Wind, PressesAlongTheNormalWithTheSquareOfItsSpeed) {
  const TriangleMesh mesh = irregular_grid({2, 1}, {3, 3}, 3);
  const Points still = Points::Zero(3, 16);
  Points force = still;
  add_wind_force(mesh.vertices, still, Vector3::UnitY().replicate(1, 16), mesh.triangles, {{7, -2, 0}, 0.6},
                 force);
  EXPECT_LT((force.rowwise().sum() - Vector3(0, -0.6 * 9 * 2, 0)).norm(), 1e-12);
}

}  // namespace
}  // namespace slipstick::testing
