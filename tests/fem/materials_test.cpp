#include "tests/support/materials.h"

#include <gtest/gtest.h>

#include <Eigen/LU>

#include "fem/solids/solid.h"
#include "geometry/calculus/rotation.h"
#include "geometry/mesh/primitives.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

constexpr double young = 2e6;
constexpr double poisson = 0.3;

/// A unit cube whose inner vertices are out of line.
TetMesh distorted_cube() {
  TetMesh mesh = box_mesh({1, 1, 1}, {4, 4, 4});
  Random random(4);
  for (auto vertex : mesh.vertices.colwise()) {
    if (vertex.cwiseAbs().maxCoeff() < 0.49) vertex += 0.05 * random.vector();
  }
  return mesh;
}

Solid solid_of(const TetMesh& mesh, const std::string& model, bool nodal_volume = false, double damping = 0) {
  return {mesh, 0, {sample_material(model, young, poisson), damping, nodal_volume}};
}

Points gradient_of(const Solid& solid, const Points& displacement, const StrainHistory& rate = {}) {
  Points gradient = Points::Zero(3, displacement.cols());
  solid.add_gradient(displacement, rate, gradient);
  return gradient;
}

TEST(PatchTest, AUniformStrainLeavesInnerNodesInBalance) {
  const TetMesh mesh = distorted_cube();
  const Points displacement = 0.2 * Matrix3(Random(5).matrix(3, 3)) * mesh.vertices;
  for (const MaterialModel& model : material_models()) {
    for (const bool nodal_volume : {false, true}) {
      const Points gradient = gradient_of(solid_of(mesh, model.name, nodal_volume), displacement);
      ASSERT_GT(gradient.norm(), 1e3);
      for (Index node = 0; node < gradient.cols(); ++node) {
        if (mesh.vertices.col(node).cwiseAbs().maxCoeff() > 0.49) continue;
        EXPECT_LT(gradient.col(node).norm(), 1e-13 * gradient.norm()) << model.name;
      }
    }
  }
}

TEST(PatchTest, SmallStrainsObeyHookesLaw) {
  const TetMesh mesh = distorted_cube();
  const Matrix3 h = 1e-7 * Random(6).matrix(3, 3);
  const Matrix3 strain = (h + h.transpose()) / 2;
  for (const MaterialModel& model : material_models()) {
    const double swelling = model.name == "arap" ? 0 : poisson / (1 - 2 * poisson) * strain.trace();
    const Matrix3 hooke = young / (1 + poisson) * (strain + swelling * Matrix3::Identity());
    for (const ElementStress& element : solid_of(mesh, model.name).stresses(h * mesh.vertices)) {
      ASSERT_LT((element.cauchy - hooke).norm(), 1e-5 * hooke.norm()) << model.name;
    }
  }
}

TEST(Materials, NeoHookeanCauchyStressMatchesItsFormula) {
  const TetMesh mesh = box_mesh({1, 1, 1}, {1, 1, 1});
  const Matrix3 f = Matrix3::Identity() + 0.4 * Matrix3(Random(7).matrix(3, 3));
  const auto [mu, lambda] = lame_from(young, poisson);
  const double j = f.determinant();
  const Matrix3 expected = (mu * f * f.transpose() + (lambda * std::log(j) - mu) * Matrix3::Identity()) / j;
  const ElementStress found =
      solid_of(mesh, "neo-hookean").stresses(f * mesh.vertices - mesh.vertices).front();
  EXPECT_LT((found.cauchy - expected).norm(), 1e-12 * expected.norm());
  EXPECT_NEAR(found.volume_ratio, j, 1e-14);
}

TEST(Materials, ARigidTurnMeetsNeitherStiffnessNorDamping) {
  const TetMesh mesh = distorted_cube();
  for (const MaterialModel& model : material_models()) {
    if (model.name == "linear") continue;
    const Solid solid = solid_of(mesh, model.name, false, 0.1);
    const std::vector<double> unstrained(solid.strain_size());
    for (const double angle : {0.0, 1.0, 180 * degree}) {
      const Points turned = rotation_about({1, -2, 0.5}, angle) * mesh.vertices - mesh.vertices;
      EXPECT_LT(gradient_of(solid, turned, {unstrained, 0.01}).norm(), 1e-12 * young) << model.name;
    }
  }
}

TEST(Materials, AnInvertedElementPushesBackWhereTheModelAllows) {
  const TetMesh mesh = box_mesh({1, 1, 1}, {1, 1, 1});
  for (const double stretch : {0.0, -0.5}) {
    const Points pressed = Vector3(0, stretch - 1, 0).asDiagonal() * mesh.vertices;
    for (const char* model : {"stable-neo-hookean", "corotated", "arap"}) {
      EXPECT_GT(gradient_of(solid_of(mesh, model), pressed).cwiseProduct(pressed).sum(), 0.1 * young)
          << model;
    }
    EXPECT_FALSE(gradient_of(solid_of(mesh, "neo-hookean"), pressed).allFinite());
  }
}

TEST(Materials, RubberModelsAgreeWhereTheirConstantsDo) {
  const TetMesh mesh = distorted_cube();
  const Points displacement = 0.4 * Matrix3(Random(9).matrix(3, 3)) * mesh.vertices;
  const auto gradient = [&](const char* model, ModelConstants constants) {
    constants["bulk"] = {50};
    return gradient_of({mesh, 0, {material_model(model).create_from(constants)}}, displacement);
  };
  const Points mooney = gradient("mooney-rivlin", {{"c10", {3}}, {"c01", {1}}});
  EXPECT_TRUE(gradient("ogden", {{"mu", {6, 2}}, {"alpha", {2, -2}}}).isApprox(mooney, 1e-11));
  EXPECT_TRUE(
      gradient("ogden", {{"mu", {6}}, {"alpha", {2}}}).isApprox(gradient("yeoh", {{"c10", {3}}}), 1e-11));
}

TEST(Kernels, EveryInstructionSetGivesTheSameForces) {
  const TetMesh mesh = distorted_cube();
  const Points displacement = 0.02 * Random(8).matrix(3, mesh.vertices.cols());
  for (const MaterialModel& model : material_models()) {
    const Solid solid = solid_of(mesh, model.name, false, 0.01);
    const std::vector<double> base(solid.strain_size());
    const Points best = gradient_of(solid, displacement, {base, 0.01});
    on_each_instruction_set([&] {
      EXPECT_LT((gradient_of(solid, displacement, {base, 0.01}) - best).norm(), 1e-12 * best.norm())
          << model.name;
    });
  }
}

}  // namespace
}  // namespace slipstick::testing
