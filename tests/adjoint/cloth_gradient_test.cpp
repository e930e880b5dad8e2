#include <Eigen/SparseLU>

#include "geometry/calculus/rotation.h"
#include "geometry/mesh/primitives.h"
#include "tests/adjoint/gradient_checks.h"
#include "tests/support/files.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

constexpr const char* blown_sheet = R"toml(
[parameters]
young = 1e5
rho = 200
mu = 0.4
bend = 1e-4
beta = 0.002
thick = 0.002
wind = 2
drag = 1
shift = 0.02
p = 1
[world]
wind = { velocity = ["wind * sin(9 * t)", 0.3, 0.5], drag = "drag" }
[time]
step = 0.005
duration = 0.15
[contact]
friction = "mu"
tolerance = 1e-10
[cloths.sheet]
grid = { size = [1, 1], cells = [6, 6] }
translate = ["shift", 0.26, 0.013]
thickness = "thick"
material = { young = "young", poisson = 0.3, density = "rho", bending = "bend" }
damping = { mass = 1, stiffness = "beta" }
[obstacles.ball]
sphere = { radius = 0.25 }
[probes.corner]
body = "sheet"
where = "x > 0.45 && z > 0.45"
[loss]
targets = [{ column = "corner.x", value = 0 }, { column = "sheet.z", value = 0.3 }, { column = "sheet.x", value = 0.3 }]
)toml";

TEST(Adjoint, FollowsClothUnderItsDefaultSolverAndTolerance) {
  const Overrides sheet{"solids={}",
                        "probes={}",
                        "angle=25",
                        "time.duration=0.3",
                        "loss.targets=[{ column = 'sheet.x', value = 0 }]",
                        ("cloths.sheet={ grid = { size = [0.3, 0.3], cells = [8, 8] }, thickness = 0.002, "
                         "translate = [0, 0.001, 0], material = { fabric = 'wool' } }")};
  EXPECT_EQ(simulate(block_scene, sheet).solvers.at("multipliers"), 30);
  const Gradient found = gradient_of(request_of(block_scene, "mu", sheet));
  EXPECT_NEAR(found.slopes[0] / (-2 * std::sqrt(found.loss) * g * std::cos(25 * degree) * 465e-4), 1, 1e-3);
  EXPECT_THAT(found.warnings, ::testing::Not(::testing::Contains(HasSubstr("draped"))));
}

// After DiffCloth's sphere demo, on a coarser mesh.
constexpr const char* rough_drape = R"toml(
parameters.mu = 0.5
time = { step = 0.01, duration = 2 }
contact.friction = "mu"
obstacles.ball = { sphere.radius = 2.095, translate = [0.6, -2.1, 0.2] }
loss.targets = [{ column = "sheet.x", value = 0 }, { column = "sheet.y", value = 0 }, { column = "sheet.z", value = 0 }]

[cloths.sheet]
grid = { size = [4.5, 4.5], cells = [16, 16] }
thickness = 0.01
material = { young = 15000, poisson = 0, density = 30, bending = 1e-5 }
)toml";

TEST(LongGradients, AnExplosionIsToldAndTheStabilisedOneFollowsTheTrend) {
  const auto loss_at = [](double mu) {
    return gradient_of({{{rough_drape, "scene", {}}, {fmt::format("mu={}", mu)}}}).loss;
  };
  // The loss is rough by about 0.003, which a difference over 0.02 turns into the error allowed here.
  constexpr double roughness = 0.3;
  int explosions = 0;
  for (const double mu : {0.48, 0.54, 0.6}) {
    const Gradient found = gradient_of(request_of(rough_drape, "mu", {fmt::format("mu={}", mu)}));
    EXPECT_THAT(found.warnings, ::testing::Contains(HasSubstr("amplifies")));
    EXPECT_THAT(found.warnings, ::testing::Contains(HasSubstr("draped or folded at a contact.tolerance")));
    if (found.stabilised_slopes.size() == 0) continue;
    ++explosions;
    EXPECT_NEAR(found.stabilised_slopes[0], (loss_at(mu + 0.02) - loss_at(mu - 0.02)) / 0.04, roughness)
        << mu;
  }
  EXPECT_GT(explosions, 0);
}

TEST(Adjoint, FollowsClothInWindOnEachShape) {
  expect_differences(blown_sheet, "young,rho,mu,bend,beta,thick,wind,drag,shift");
  for (const char* shape :
       {"box = { size = [0.43, 0.4, 0.47] }", "cylinder = { radius = 0.22, length = 0.42 }",
        "capsule = { radius = 0.1, length = 0.26 }"}) {
    expect_differences(blown_sheet, "young,mu,shift,p",
                       {fmt::format("obstacles.ball={{ {}, rotate = {{ axis = [1, 0, 0.3], degrees = 8 }}, "
                                    "translate = ['0.01 * p', 0, 0] }}",
                                    shape)},
                       1e-3);
  }
  expect_differences(blown_sheet, "young,mu,beta",
                     {"cloths.sheet.material={ model = 'springs', structural = 'young / 1e3', shear = 20, "
                      "bend = 1, density = 200 }"});
}

TEST(Adjoint, FollowsClothOnAMeshAndOnCloth) {
  const TempFolder folder;
  expect_differences(
      blown_sheet, "young,mu,shift,thick,p",
      {fmt::format("obstacles.ball={{ mesh = '{}', rotate = {{ axis = [1, 0, 0.3], degrees = 8 }}, motion = "
                   "{{ translate = ['0.1 * p * t', 0, 0] }} }}",
                   folder.write("box.obj", obj_text(box_surface({0.43, 0.4, 0.47}))).string())},
      1e-3);
  expect_differences(blown_sheet, "young,mu,thick,p",
                     {"cloths.patch={ grid = { size = [0.3, 0.3], cells = [2, 2] }, translate = [0.05, "
                      "0.275, 0.03], velocity = ['0.3 * p', -0.5, 0], "
                      "rotate = { axis = [0.1, 1, 0], degrees = 20 }, thickness = 0.004, material = { young "
                      "= 1e5, poisson = 0.3, density = 300 } }",
                      "loss.targets=[{ column = 'patch.x', value = 1 }]"},
                     1e-3);
}

TEST(Adjoint, FollowsALevelSheetOntoACorner) {
  const TempFolder folder;
  expect_differences(blown_sheet, "thick,cloths.sheet.translate.1",
                     {fmt::format("obstacles.ball={{ mesh = '{}', rotate = {{ axis = [1, 0, 0.3], degrees = "
                                  "8 }}, motion = {{ translate = ['0.1 * t', 0, 0] }} }}",
                                  folder.write("box.obj", obj_text(box_surface({0.43, 0.4, 0.47}))).string()),
                      "time.duration=0.07", "loss.targets=[{ column = 'sheet.x', value = 1 }]"});
}

TEST(Adjoint, FollowsAnEdgeThatLiesAlmostLevelOnABox) {
  expect_differences(
      blown_sheet, "mu,shift",
      {"world.wind.velocity=[1, 0.3, 0]", "time.step=0.01", "mu=0.3", "shift=0.013", "young=1e4", "bend=1e-6",
       "cloths.sheet.grid={ size = [0.2, 0.2], cells = [4, 4] }",
       "cloths.sheet.translate=['shift', 0.056, 0.007]", "cloths.sheet.damping={}", "probes={}",
       "obstacles.ball.box={ size = [0.11, 0.1, 0.11] }",
       "obstacles.ball.motion.rotate={ axis = [0, 1, 0], degrees = '90 * t' }",
       "loss.targets=[{ column = 'sheet.x', value = 0 }, { column = 'sheet.y', value = 0.1 }]"},
      1e-3);
}

TEST(Adjoint, FollowsSelfContact) {
  // A strip that is folded back over itself, and whose upper end is pushed onto the lower one and along it.
  TriangleMesh strip = grid_mesh({0.8, 0.2}, {9, 2});
  for (auto vertex : strip.vertices.colwise()) {
    if (vertex.x() > 0) vertex = Vector3(-1.07 * vertex.x(), 0.02, 0.9 * vertex.z() + 0.1 * vertex.x());
  }
  const TempFolder folder;
  const Overrides overrides{
      fmt::format("cloths.sheet.mesh={}", folder.write("strip.obj", obj_text(strip)).string()),
      "obstacles={}",
      "world={ gravity = [0, 0, 0] }",
      "loads.push={ body = 'sheet', where = 'y > 0.27 && x < -0.35', force = [0.02, -0.02, 0.01] }",
      "probes.corner.where=y > 0.27 && x < -0.35",
      "loss.targets=[{ column = 'corner.z', value = 1 }]",
      "contact.pairs=[{ between = ['sheet', 'sheet'], friction = '0.2 * p' }]",
      "bend=1e-3",
      "young=1e4"};
  expect_differences(blown_sheet, "p,young,rho", overrides);
}

TEST(Adjoint, AgreesWithADirectSolveAndWithRecomputedSteps) {
  GradientRequest request =
      request_of(blown_sheet, "young,mu,wind",
                 {"cloths.sheet.grid.cells=[8, 8]", "obstacles.ball={ plane = {}, translate = [0, 0.25, 0] }",
                  "cloths.sheet.velocity=[1, 0, 0]"});
  const Gradient iterative = gradient_of(request);
  EXPECT_EQ(iterative.counts.direct_solves, 0);
  EXPECT_EQ(iterative.repeated_steps, 0);
  for (const double memory : {0.01, 0.5}) {
    request.memory = memory;
    const Gradient recomputed = gradient_of(request);
    EXPECT_GT(recomputed.repeated_steps, 15);
    EXPECT_EQ(recomputed.slopes, iterative.slopes);
  }
  request.adjoint.direct = [](const SparseMatrix& matrix, const Vector& right_side) -> Vector {
    return Eigen::SparseLU<SparseMatrix>(matrix).solve(right_side);
  };
  EXPECT_LT((gradient_of(request).slopes.cwiseQuotient(iterative.slopes).array() - 1).abs().maxCoeff(), 1e-5);
}

}  // namespace
}  // namespace slipstick::testing
