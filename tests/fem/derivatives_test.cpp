// One finite-difference suite for both Jacobians, every material, cloth and the pressure load.

#include <gtest/gtest.h>

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>

#include "fem/cloth/shell.h"
#include "fem/cloth/springs.h"
#include "fem/cloth/strain_limits.h"
#include "fem/loads/surface_loads.h"
#include "fem/solids/solid.h"
#include "geometry/calculus/rotation.h"
#include "geometry/mesh/primitives.h"
#include "geometry/mesh/raise_order.h"
#include "tests/support/differences.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/materials.h"
#include "tests/support/random.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

Points as_points(const Vector& flat) { return flat.reshaped(3, flat.size() / 3); }

Matrix dense(const NodeMatrix& matrix, Index nodes) {
  Matrix whole = Matrix::Zero(3 * nodes, 3 * nodes);
  matrix.for_each_block(
      [&](int row, int column, const Matrix3& block) { whole.block<3, 3>(3 * row, 3 * column) = block; });
  return whole;
}

NodeMatrix pattern_of(const ElasticTerm& term, Index nodes) {
  Couplings couplings(nodes);
  term.couple(couplings);
  NodeMatrix matrix(couplings);
  matrix.set_zero();
  return matrix;
}

TEST(Jacobians, CrossMatrixGivesTheCrossProduct) {
  EXPECT_EQ(cross_matrix({1, 2, 3}) * Vector3(4, 5, 6), Vector3(-3, 6, -3));
}

TEST(Jacobians, CrossJacobianMatchesDifferences) {
  Random random(1);
  const Eigen::Matrix<double, 3, 5> a = random.matrix(3, 5);
  const Eigen::Matrix<double, 3, 5> b = random.matrix(3, 5);
  const auto f = [&](const Vector& x) { return Vector3((a * x).array().sin()); };
  const auto g = [&](const Vector& x) { return Vector3((b * x).array().exp()); };
  const Vector x = random.matrix(5, 1);
  const Matrix jacobian =
      cross_jacobian<5>(f(x), Vector3((a * x).array().cos()).asDiagonal() * a, g(x), g(x).asDiagonal() * b);
  EXPECT_LT(derivative_error([&](const Vector& y) { return Vector(f(y).cross(g(y))); }, x, jacobian), 1e-8);
}

TEST(Jacobians, VolumeDerivativesMatchDifferences) {
  TetVertices corner;
  corner << Vector3::Zero(), Matrix3::Identity();
  EXPECT_DOUBLE_EQ(signed_volume(corner), 1.0 / 6);
  for (unsigned seed = 0; seed < 10; ++seed) {
    const Vector x = Random(seed).matrix(12, 1);
    const auto volume = [](const Vector& y) { return Vector::Constant(1, signed_volume(as_points(y))); };
    const auto gradient = [](const Vector& y) { return Vector(volume_gradient(as_points(y)).reshaped()); };
    EXPECT_LT(derivative_error(volume, x, gradient(x).transpose()), 1e-9);
    EXPECT_LT(derivative_error(gradient, x, volume_hessian(as_points(x))), 1e-9);
  }
}

void expect_consistent_derivatives(const ElasticTerm& term, const Points& displacement,
                                   const StrainHistory& history) {
  const Index nodes = displacement.cols();
  const auto energy = [&](const Vector& x) {
    std::vector<double> strain(term.strain_size());
    const Potentials potentials = term.measure(as_points(x), history, strain);
    return Vector::Constant(1, potentials.elastic + potentials.viscous + potentials.penalty);
  };
  const auto gradient = [&](const Vector& x) {
    Points sum = Points::Zero(3, nodes);
    term.add_gradient(as_points(x), history, sum);
    return Vector(sum.reshaped());
  };
  const auto hessian = [&](Curvature curvature) {
    NodeMatrix matrix = pattern_of(term, nodes);
    term.add_hessian(displacement, history, curvature, matrix);
    return dense(matrix, nodes);
  };
  const Vector x = displacement.reshaped();
  EXPECT_LT(derivative_error(energy, x, gradient(x).transpose()), 1e-7);
  EXPECT_LT(derivative_error(gradient, x, hessian(Curvature::exact)), 1e-7);
  const Vector curvatures = Eigen::SelfAdjointEigenSolver<Matrix>(hessian(Curvature::positive)).eigenvalues();
  EXPECT_GT(curvatures.minCoeff(), -1e-10 * curvatures.maxCoeff());
}

TEST(Materials, ForcesAndStiffnessesMatchDifferences) {
  const TetMesh mesh = box_mesh({2, 1, 1}, {2, 1, 1});
  const Matrix3 turn = rotation_about({1, 2, 3}, 2);
  Random random(2);
  for (const MaterialModel& model : material_models()) {
    for (const bool nodal_volume : {false, true}) {
      for (const double damping : {0.0, 0.02}) {
        // Stretched, squashed, and turned inside out.
        for (const double stretch : {1.6, 0.4, -0.45}) {
          if (stretch < 0 && (model.name == "neo-hookean" || !model.create)) continue;
          SCOPED_TRACE(model.name + (nodal_volume ? " nodal " : " ") + std::to_string(damping) + " " +
                       std::to_string(stretch));
          const Solid solid(mesh, 0, {sample_material(model.name, 1e5, 0.35), damping, nodal_volume});
          std::vector<double> base(solid.strain_size());
          solid.measure(0.1 * random.matrix(3, 12), {}, base);
          const Points shape =
              turn * Vector3(1.1, stretch, 0.9).asDiagonal() * mesh.vertices + 0.05 * random.matrix(3, 12);
          expect_consistent_derivatives(solid, shape - mesh.vertices, {base, 0.01});
        }
      }
    }
  }
}

TEST(Materials, CurvedQuadraticElementsAndPronySeriesMatchDifferences) {
  const TetMesh linear = box_mesh({1, 1, 1}, {1, 1, 1});
  TetMesh quadratic = linear;
  raise_order(linear, quadratic);
  Random random(8);
  quadratic.vertices += 0.02 * random.matrix(3, 27);
  for (const MaterialModel& model : material_models()) {
    for (const bool is_quadratic : {false, true}) {
      SCOPED_TRACE(model.name + (is_quadratic ? " quadratic" : " linear"));
      const TetMesh& mesh = is_quadratic ? quadratic : linear;
      const Solid solid(mesh, 0,
                        {sample_material(model.name, 1e5, 0.45), 0.02, true, {{0.3, 0.02}, {0.2, 1}}},
                        is_quadratic ? EdgeNodes(mesh.tets, 27) : EdgeNodes());
      const auto noise = [&] { return Points(0.03 * random.matrix(3, mesh.vertices.cols())); };
      InternalVariables internal{.memory = Vector::Zero(solid.memory_size()), .elapsed = 0.01};
      solid.remember(noise(), Solid::StepEnd::start, internal);
      std::vector<double> base(solid.strain_size());
      solid.measure(noise(), {}, base);
      const Points shape = rotation_about({1, 2, 3}, 2) * Vector3(1.1, 1.4, 0.7).asDiagonal() * mesh.vertices;
      expect_consistent_derivatives(solid, shape + noise() - mesh.vertices, {base, 0.01, &internal});
    }
  }
}

TEST(Materials, ClothsForcesAndStiffnessesMatchDifferences) {
  Random random(4);
  TriangleMesh curved = irregular_grid({3, 3}, {3, 3}, 5);
  curved.vertices.row(1) = 0.3 * random.matrix(1, 16);
  const TriangleMesh flat = grid_mesh({3, 3}, {3, 3});
  const auto check = [&](const ElasticTerm& term, const Points& rest) {
    std::vector<double> base(term.strain_size());
    term.measure(0.1 * random.matrix(3, 16), {}, base);
    for (const double stretch : {1.4, 0.6}) {
      const Points shape = stretch * rotation_about({1, 2, 3}, 2) * rest + 0.2 * random.matrix(3, 16);
      expect_consistent_derivatives(term, shape - rest, {base, 0.01});
    }
  };
  for (const double damping : {0.0, 0.02}) {
    check(Shell(curved, 0, {{{sheet_moduli(9, 4, 1, 0.3), sheet_moduli(5, 2, 1, 0.2), 1e-3}}, {}, damping}),
          curved.vertices);
    check(Springs(flat, 0, {9, 3, 1, 1e-3, damping}), flat.vertices);
  }
}

TEST(Materials, FoldsPanelsAndStrainLimitsMatchDifferences) {
  Random random(7);
  const TriangleMesh mesh = irregular_grid({3, 3}, {3, 3}, 5);
  const SheetMaterial material{sheet_moduli(9, 4, 1, 0.3), sheet_moduli(5, 2, 1, 0.2), 1e-3};
  std::vector<Chart> charts = charts_of(mesh, [&](std::size_t) -> const SheetMaterial& { return material; });
  for (Chart& chart : charts) chart.row(0) *= 1.1;
  const InternalVariables internal{0.3 * random.matrix(3, 18), 0.5 * random.matrix(3, 18), 2};
  const Points displacement = 0.2 * random.matrix(3, 16);
  const StrainHistory history{{}, 0.01, &internal};
  expect_consistent_derivatives(Shell(mesh, 0, {{material}, {}, 0, charts, true}), displacement, history);
  const StrainLimits limits(mesh, charts, std::vector(18, 1e-3), 0, {0.95, 1.05}, 3);
  expect_consistent_derivatives(limits, displacement, history);

  const Points move = 1e-3 * random.matrix(3, 16);
  Points change = Points::Zero(3, 16);
  limits.add_gradient(displacement, history, change);
  change *= -1;
  limits.add_gradient(displacement + move, history, change);
  Quads velocity = Quads::Zero(4, 16);
  Quads quick = velocity;
  velocity.topRows<3>() = (move / history.span).cast<float>();
  limits.nearby(displacement, history, 7)(velocity, quick);
  EXPECT_LT((quick.topRows<3>().cast<double>() / 7 - change).norm(), 1e-5 * change.norm());
}

TEST(Materials, AShellsQuickStandInFollowsItsForces) {
  Random random(6);
  const TriangleMesh mesh = irregular_grid({3, 3}, {9, 9}, 5);
  const auto error_of = [&](double bending, const Points& shape, const Points& move) {
    const Shell shell(mesh, 0,
                      {{{sheet_moduli(9, 4, 1, 0.3), bending * sheet_moduli(5, 2, 1, 0.2), 1e-3}}, {}, 0.02});
    const std::vector<double> base(shell.strain_size(), 0);
    const StrainHistory history{base, 0.01};
    Points change = Points::Zero(3, shape.cols());
    shell.add_gradient(shape, history, change);
    change *= -1;
    shell.add_gradient(shape + move, history, change);
    Quads velocity = Quads::Zero(4, shape.cols());
    Quads quick = velocity;
    velocity.topRows<3>() = (move / history.span).cast<float>();
    shell.nearby(shape, history, 7)(velocity, quick);
    return (quick.topRows<3>().cast<double>() / 7 - change).norm() / change.norm();
  };
  // The membrane for any move, and bending for a small deflection from flat.
  on_each_instruction_set([&] {
    EXPECT_LT(error_of(0, 0.1 * random.matrix(3, 100), 0.2 * random.matrix(3, 100)), 1e-6);
    EXPECT_LT(error_of(1, Points::Zero(3, 100), 1e-7 * Vector3::UnitY() * random.matrix(1, 100)), 1e-5);
  });
}

TEST(Pressure, StiffnessMatchesDifferencesOnAClosedSurface) {
  const TetMesh mesh = box_mesh({1, 1, 1}, {1, 1, 1});
  const std::vector<Triangle> faces = boundary(mesh.tets);
  const Vector x = 0.2 * Random(3).matrix(24, 1);
  NodeMatrix stiffness = pattern_of(Solid(mesh, 0, {material_models().front().create({1, 1})}), 8);
  add_pressure_stiffness(mesh.vertices, as_points(x), {faces}, 7, stiffness);
  const auto resistance = [&](const Vector& y) {
    Points force = Points::Zero(3, 8);
    add_pressure_force(mesh.vertices, as_points(y), {faces}, 7, force);
    return Vector(-force.reshaped());
  };
  EXPECT_LT(derivative_error(resistance, x, dense(stiffness, 8)), 1e-8);
}

}  // namespace
}  // namespace slipstick::testing
