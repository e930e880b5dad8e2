#include "tests/adjoint/gradient_checks.h"

namespace slipstick::testing {
namespace {

constexpr const char* rigid_ground = R"toml(
parameters = { mu = 0.3, speed = 0.3, spin = 2, rho = 1000, lift = 0.01, turn = 20, p = 1, young = 1e5 }
time.duration = 0.2
contact = { friction = "mu", tolerance = 1e-11 }
obstacles.ground.plane = {}
loss.targets = [{ column = "body.x", value = 0.3 }, { column = "body.z", value = 0.3, time = 0.123 },
                { column = "body.wz", value = 1, weight = 1e-3 }, { column = "kinetic_energy", value = 0 }]
)toml";

std::string thrown_rigid(const std::string& shape) {
  return "rigids.body={ " + shape +
         ", translate = [0, '0.06 + lift', 0], rotate = { axis = [1, 0.3, 0.6], degrees = 'turn' }, "
         "velocity = ['speed', 0, 0.1], angular_velocity = [0.3, 'spin', 0.5], density = 'rho', "
         "force = ['2 * p', 0, 0], torque = [0, '0.02 * p', 0] }";
}

constexpr const char* slider_on_cloth = R"toml(
parameters.mu = 0.3
time.duration = 0.1
contact = { friction = 1, pairs = [{ between = ["body", "sheet"], friction = "mu" }] }
obstacles.ground.plane = {}
loss.targets = [{ column = "body.vx", value = 0 }]
[cloths.sheet]
grid = { size = [0.3, 0.2], cells = [12, 8] }
translate = [0, 0.0005, 0]
thickness = 0.001
material = { young = 1e6, poisson = 0.3, density = 100 }
[rigids.body]
translate = [-0.03, 0.021, 0.004]
velocity = [0.5, 0, 0]
)toml";

/// The loss is the square of the last speed, 0.5 − μ g t.
double slider_slope(double time) { return -2 * (0.5 - 0.3 * 9.81 * time) * 9.81 * time; }

TEST(Adjoint, FollowsABoxThatSlidesOnClothAndAsksForATightTolerance) {
  const auto gradient_at = [](const std::string& tolerance) {
    return gradient_of(request_of(slider_on_cloth, "mu",
                                  {"rigids.body.box.size=[0.08, 0.04, 0.06]", "rigids.body.mass=0.5",
                                   "contact.tolerance=" + tolerance}));
  };
  const Gradient tight = gradient_at("1e-8");
  EXPECT_NEAR(tight.slopes[0] / slider_slope(0.1), 1, 1e-5);
  EXPECT_THAT(tight.warnings, ::testing::IsEmpty());
  const Gradient loose = gradient_at("1e-4");
  EXPECT_NEAR(loose.slopes[0] / slider_slope(0.1), 1, 1e-2);
  EXPECT_THAT(loose.warnings, ::testing::Contains(::testing::HasSubstr("a body pressed on cloth")));
}

// The slip of the cloth's nodes has less momentum than the error that the tolerance leaves in their friction.
TEST(Adjoint, SeesThatAHeavyBallSlidesOnLightCloth) {
  for (const std::string mass : {"50", "200"}) {
    const Gradient found = gradient_of(
        request_of(slider_on_cloth, "mu",
                   {"rigids.body.sphere.radius=0.05", "rigids.body.translate=[-0.03, 0.051, 0.004]",
                    "rigids.body.free=['x', 'y']", "rigids.body.mass=" + mass, "time.duration=0.03",
                    "contact.method=multipliers"}));
    EXPECT_NEAR(found.slopes[0] / slider_slope(0.03), 1, 1e-2) << mass;
  }
}

TEST(Adjoint, FollowsRigidShapesOnHardOnes) {
  const std::string ball = thrown_rigid("sphere.radius = 0.05");
  for (const std::string integrator : {"backward-euler", "bdf2", "newmark"})
    expect_differences(rigid_ground, "mu,speed,spin,rho,lift,p", {ball, "time.integrator=" + integrator});
  expect_differences(rigid_ground, "mu,speed,spin,rho,lift,turn,p",
                     {thrown_rigid("cylinder = { radius = 0.04, length = 0.08 }"), "turn=35", "lift=0.025"});
  for (const std::string other : {"sphere.radius = 0.05", "box.size = [0.1, 0.1, 0.1], free = ['x']"})
    expect_differences(
        rigid_ground, "mu,speed,spin,rho,lift,p",
        {ball, "rigids.other={ " + other + ", translate = [0.13, 0.05, 0.02], density = 500 }"});
}

TEST(Adjoint, HasTheSameSlopesOnTwoGrids) {
  const std::string slab =
      "solids.slab={ box = { size = [0.4, 0.05, 0.3], cells = [10, 2, 8] }, translate = [0.013, -0.025, "
      "0.007], "
      "material = { young = 'young', poisson = 0.3, density = 1000 } }";
  const Overrides ball_on_slab{thrown_rigid("sphere.radius = 0.05"), slab,
                               "obstacles.ground.translate=[0, -0.05, 0]"};
  for (GradientRequest request : {request_of(thrown_block, "mu,young", {"solids.block.box.cells=[5, 8, 5]"}),
                                  request_of(rigid_ground, "mu,young", ball_on_slab)}) {
    const Gradient factored = gradient_of(request);
    EXPECT_EQ(factored.counts.two_grid_solves, 0);
    request.adjoint.two_grid_cubes = 0;
    const Gradient found = gradient_of(request);
    EXPECT_EQ(found.counts.two_grid_solves, found.counts.solves);
    EXPECT_EQ(found.counts.factorisations, 0);
    EXPECT_LT((found.slopes.cwiseQuotient(factored.slopes).array() - 1).abs().maxCoeff(), 1e-5);
  }
}

TEST(Adjoint, FollowsRigidBodiesOnSoftOnes) {
  const TempFolder folder;
  const std::string cube = folder.write("cube.obj", obj_text(box_surface({0.1, 0.1, 0.1}))).string();
  const std::string slab =
      "solids.slab={ box = { size = [0.4, 0.05, 0.3], cells = [5, 1, 4] }, translate = [0.013, "
      "-0.025, 0.007], material = { young = 'young', poisson = 0.3, density = 1000 } }";
  for (const std::string& shape : {std::string("sphere.radius = 0.05"),
                                   std::string("box.size = [0.08, 0.07, 0.09]"), "mesh = '" + cube + "'"}) {
    expect_differences(rigid_ground, "speed,rho,p",
                       {thrown_rigid(shape), "lift=0.015", "obstacles={}", slab,
                        "pins.base={ body = 'slab', where = 'y < -0.049' }"});
  }
  expect_differences(rigid_ground, "mu,speed,spin,rho,lift,p,young",
                     {thrown_rigid("sphere.radius = 0.05"), "obstacles={}",
                      "cloths.sheet={ grid = { size = [0.4, 0.4], cells = [5, 5] }, thickness = 0.002, "
                      "material = { young = 'young', poisson = 0.3, density = 300 } }",
                      "pins.rim={ body = 'sheet', where = 'abs(x) > 0.199' }"});
}

TEST(Adjoint, FollowsAPadOnADrivenRigidBody) {
  expect_differences(
      rigid_ground, "mu,p,young,rho",
      {"rigids.body={ box.size = [0.1, 0.02, 0.1], translate = [0, 0.03, 0], density = 'rho', free = ['y', "
       "'rz'], "
       "force = [0, '-20 * p', 0], motion.translate = ['0.1 * p * t', 0, 0] }",
       "solids.pad={ box = { size = [0.08, 0.02, 0.08], cells = [2, 1, 2] }, translate = [0, 0.01, 0], "
       "material = { young = 'young', poisson = 0.3, density = 1000 } }",
       "pins.glue={ body = 'pad', where = 'y > 0.019', to = 'body' }",
       "loss.targets=[{ column = 'ground.fx', value = 0 }, { column = 'body.y', value = 0, weight = 1e4 }]"});
}

}  // namespace
}  // namespace slipstick::testing
