#include <numbers>

#include "geometry/calculus/rotation.h"
#include "src/diagnostics/observables.h"
#include "tests/support/files.h"
#include "tests/support/history.h"
#include "tests/support/random.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

constexpr const char* rigid_scene = R"toml(
parameters = { angle = 20, mu = 0.5 }
world.gravity = ["9.81 * sin(angle * deg)", "-9.81 * cos(angle * deg)", 0]
time = { step = 0.005, duration = 0.3 }
contact.friction = "mu"
rigids.body = { sphere = { radius = 0.1 }, translate = [0, 0.1, 0], density = 1000 }
obstacles.ground.plane = {}
)toml";

constexpr const char* soft_slab =
    "solids.slab={ box = { size = [0.6, 0.1, 0.4], cells = [6, 1, 4] }, translate = [0, -0.05, 0], "
    "material = { young = 1e7, poisson = 0, density = 1000 }, damping.stiffness = 0.01 }";
constexpr const char* slab_base = "pins.base={ body = 'slab', where = 'y < -0.099' }";
constexpr const char* upright_box = "box = { size = [0.1, 0.2, 0.1] }";
constexpr const char* lying = "rotate = { axis = [1, 0, 0], degrees = 90 }";
constexpr std::array integrator_names{"backward-euler", "bdf2", "newmark"};

std::string rigid_body(const std::string& keys, const std::string& name = "body",
                       const std::string& at = "0, 0.1, 0") {
  return fmt::format("rigids.{}={{ {}, translate = [{}], density = 1000 }}", name, keys, at);
}

std::string by(const char* integrator) { return fmt::format("time.integrator='{}'", integrator); }

/// A box as a closed mesh in a file.
struct BoxFile {
  explicit BoxFile(const Vector3& size, const Vector3& shift = Vector3::Zero()) {
    TriangleMesh mesh = box_surface(size);
    mesh.vertices.colwise() += shift;
    key = fmt::format("mesh = '{}'", folder.write("box.obj", obj_text(mesh)).string());
  }

  TempFolder folder;
  std::string key;
};

Vector3 last_vector(const History& run, const std::string& stem) {
  return {run.last(stem + "x"), run.last(stem + "y"), run.last(stem + "z")};
}

TEST(RigidBodies, HaveTheInertiaOfTheirShapes) {
  const BoxFile brick({0.1, 0.2, 0.3}, {1, 0, 0});
  const double capsule_mass = 1000 * std::numbers::pi * 0.01 * (0.3 + 0.4 / 3);
  const double shaft_share = 0.3 / (0.3 + 0.4 / 3);
  const double capsule_across =
      shaft_share * (0.01 / 4 + 0.09 / 12) + (1 - shaft_share) * (0.004 + 0.09 / 4 + 0.09 / 8);
  for (const auto& [shape, mass, across, along] :
       {std::tuple<std::string, double, double, double>("sphere.radius = 0.1", 4 * std::numbers::pi / 3,
                                                        0.004, 0.004),
        {"box.size = [0.1, 0.2, 0.3]", 6, 0.13 / 12, 0.1 / 12},
        {brick.key, 6, 0.13 / 12, 0.1 / 12},
        {"cylinder = { radius = 0.1, length = 0.3 }", 3 * std::numbers::pi, 0.01, 0.005},
        {"capsule = { radius = 0.1, length = 0.3 }", capsule_mass, capsule_across,
         shaft_share * 0.005 + (1 - shaft_share) * 0.004}}) {
    const History run = simulate(rigid_scene, {rigid_body(shape, "body", "0, 1, 0"), "time.duration=0"});
    const Body& body = run.end.mesh->bodies[0];
    const Matrix3 inertia = Spin(*run.end.mesh, body, run.end.displacement, run.end.velocity).inertia;
    EXPECT_NEAR(body.mass / mass, 1, 1e-6) << shape;
    EXPECT_NEAR(inertia(0, 0) / mass / across, 1, 1e-6) << shape;
    EXPECT_NEAR(inertia(1, 1) / mass / along, 1, 1e-6) << shape;
  }
}

TEST(RigidBodies, RoundOnesRollExactlyAtAnyTurnInAStep) {
  for (const char* integrator : integrator_names) {
    for (const auto& [shape, inertia] :
         {std::pair<std::string, double>("sphere.radius = 0.001", 0.4),
          {fmt::format("cylinder = {{ radius = 0.001, length = 0.003 }}, {}", lying), 0.5}}) {
      const History run = simulate(rigid_scene, {rigid_body(shape, "body", "0, 0.001, 0"), by(integrator)});
      ASSERT_TRUE(run.converged());
      EXPECT_NEAR(run.late_rate("body.vx"), g * std::sin(20 * degree) / (1 + inertia), 1e-6)
          << shape << integrator;
      EXPECT_GT(-run.last("body.wz") * 0.005, std::numbers::pi);
      EXPECT_NEAR(run.last("body.wz") * 0.001, -run.last("body.vx"), 1e-8);
      EXPECT_LT(run.last("body.slip"), 1e-8) << shape << integrator;
      EXPECT_NEAR(run.last("body.roll") * degree * 0.001 / run.last("body.x"), 1, 1e-3);
      EXPECT_EQ(run.outcome, "roll");
    }
  }
}

TEST(RigidBodies, ABoxSlidesAtCoulombsRateOnEveryKindOfFloor) {
  const BoxFile floor({2, 0.2, 2});
  const BoxFile box({0.1, 0.2, 0.1});
  const std::string seam =
      "obstacles={ a = { box.size = [1, 1, 1], translate = [-0.44, -0.5, 0] }, "
      "b = { box.size = [1, 1, 1], translate = [0.56, -0.5, 0] } }";
  for (const std::string& body :
       {std::string(upright_box), box.key, std::string("cylinder = { radius = 0.05, length = 0.2 }")}) {
    for (const std::string& ground :
         {std::string("obstacles.ground={ plane = {} }"), seam,
          fmt::format("obstacles.ground={{ {}, translate = [0, -0.1, 0] }}", floor.key)}) {
      const History run = simulate(rigid_scene, {rigid_body(body), ground, "mu=0.2"});
      ASSERT_TRUE(run.converged());
      EXPECT_NEAR(run.last("body.vx"), 0.3 * g * (std::sin(20 * degree) - 0.2 * std::cos(20 * degree)), 1e-6)
          << body << ground;
      EXPECT_EQ(run.outcome, "slide");
    }
  }
}

TEST(RigidBodies, EveryExactMethodGivesASkiddingBallItsSpin) {
  for (const char* method : {"newton", "multipliers", "lcp", "staggered", "gauss-seidel", "admm", "pd"}) {
    const History run = simulate(rigid_scene, {"mu=0.05", fmt::format("contact.method='{}'", method)});
    ASSERT_TRUE(run.converged()) << method;
    EXPECT_NEAR(run.late_rate("body.wz"), -2.5 * 0.05 * g * std::cos(20 * degree) / 0.1, 1e-4) << method;
  }
  for (const char* method : {"geometric", "volume"})
    EXPECT_THAT(refusal([&] { simulate(rigid_scene, {fmt::format("contact.method='{}'", method)}); }),
                AllOf(HasSubstr("rigids.body"), HasSubstr(method)));
}

TEST(RigidBodies, ABoxAndACylinderTipAtTheAngleOfTheirBase) {
  const double tipping = std::atan(0.5) / degree;
  for (const char* shape :
       {upright_box,
        "cylinder = { radius = 0.05, length = 0.2 }, rotate = { axis = [0, 1, 0], degrees = 20 }"}) {
    // A level rim is a polygon that holds at least 99.5% of the circle's moment, which is 0.11° here.
    for (const double excess : {shape == upright_box ? -0.05 : -0.12, 0.05}) {
      const History run = simulate(
          rigid_scene,
          {rigid_body(shape), "mu=1", fmt::format("angle={}", tipping + excess), "time.duration=1.2"});
      EXPECT_EQ(run["body.tilt"].maxCoeff() > 10, excess > 0) << shape;
    }
  }
}

TEST(RigidBodies, ATumblingBrickKeepsItsMomentumAndUnderNewmarkItsEnergy) {
  const std::string brick =
      rigid_body("box.size = [0.1, 0.2, 0.3], angular_velocity = [1, 40, 2]", "body", "0, 5, 0");
  const Vector3 momentum = 0.5 * Vector3(0.13 * 1, 0.1 * 40, 0.05 * 2);
  for (const char* integrator : integrator_names) {
    const History run =
        simulate(rigid_scene, {brick, "world.gravity=[0, 0, 0]", by(integrator), "time.duration=0.5"});
    const Spin spin(*run.end.mesh, run.end.mesh->bodies[0], run.end.displacement, run.end.velocity);
    EXPECT_LT((spin.inertia * spin.angular_velocity - momentum).norm(), 1e-6) << integrator;
    EXPECT_GT(run["body.tilt"].maxCoeff(), 120);
    const double kept = run.last("kinetic_energy") / run["kinetic_energy"][0];
    if (integrator == integrator_names.front()) {
      EXPECT_LT(kept, 1);
      EXPECT_THAT(run.warnings, ::testing::Contains(HasSubstr("from the spin")));
    } else {
      EXPECT_NEAR(kept, 1, integrator == integrator_names.back() ? 1e-7 : 0.02) << integrator;
    }
  }
}

// A symmetric top's axis goes round its angular momentum at the rate L over its transverse inertia.
TEST(RigidBodies, AFreeTopPrecessesToTheOrderOfItsIntegrator) {
  const std::string top = rigid_body(
      "cylinder = { radius = 0.1, length = 0.3 }, angular_velocity = [3, 10, 0]", "body", "0, 5, 0");
  const Vector3 exact = rotation_by(0.4 * Vector3(3, 5, 0)) * Vector3::UnitY();
  for (const char* integrator : integrator_names) {
    Vector2 errors;
    for (int level = 0; level < 2; ++level) {
      const History run =
          simulate(rigid_scene, {top, "world.gravity=[0, 0, 0]", by(integrator), "time.duration=0.4",
                                 fmt::format("time.step={}", 0.004 / (1 + level))});
      errors[level] = (run.end.mesh->rigids[0]->pose(run.end.displacement).rotation.col(1) - exact).norm();
    }
    EXPECT_NEAR(std::log2(errors[0] / errors[1]), integrator == integrator_names.front() ? 1 : 2, 0.1)
        << integrator;
  }
}

TEST(RigidBodies, ABoxThatPivotsOnAnEdgeNeitherSlipsNorGainsEnergy) {
  for (const char* integrator : integrator_names) {
    const History run = simulate(rigid_scene, {rigid_body(upright_box), "mu=2", "angle=30", by(integrator)});
    const double turn = run.last("body.tilt") * degree;
    const double lean = 30 * degree - std::atan(0.5);
    const double released = 2 * g * std::hypot(0.05, 0.1) * (std::cos(lean) - std::cos(lean + turn));
    EXPECT_GT(turn, 5 * degree);
    EXPECT_NEAR(run.last("kinetic_energy") / released, 1,
                integrator == integrator_names.front() ? 0.05 : 0.005)
        << integrator;
    EXPECT_LT(run.last("body.slip"), 1e-3 * 0.1 * turn) << integrator;
  }
}

TEST(RigidBodies, AxesFollowTheirMotionAndTheOthersTheirLoads) {
  const std::string dragged =
      "rigids.body={ box.size = [0.1, 0.2, 0.1], translate = [0, 0.1, 0], mass = 2, free = ['y'], "
      "force = [0, -10, 0], motion.translate = ['0.5 * t', 0, 0] }";
  const std::string wheel =
      "rigids.wheel={ cylinder = { radius = 0.1, length = 0.1 }, translate = [0, 1, 0], mass = 4, "
      "free = ['ry'], torque = [0, 0.06, 0] }";
  const History run = simulate(rigid_scene, {"angle=0", "mu=0.3", by("newmark"), dragged, wheel});
  const double friction = 0.3 * (10 + 2 * g);
  EXPECT_NEAR(run.last("body.x"), 0.15, 1e-12);
  EXPECT_NEAR(run.last("body.fx"), friction, 1e-6);
  EXPECT_NEAR(run.last("body.tz") + run.last("ground.tz"), (0.15 - 0.00125) * (10 + 2 * g) + 0.1 * friction,
              1e-5);
  EXPECT_NEAR(run.last("wheel.wy"), 0.3 * 0.06 / 0.02, 1e-9);
  EXPECT_NEAR(run.last("wheel.fy"), 4 * g, 1e-9);
  EXPECT_NEAR(run.last("friction_loss"), 0.15 * friction, 1e-6);
  EXPECT_NEAR(run.last("numerical_loss"), 0, 1e-6);
}

TEST(RigidBodies, BallsCollideByNewtonsLaw) {
  for (const char* integrator : integrator_names) {
    for (const double restitution : {0.0, 0.6, 1.0}) {
      // They meet at 30° to the path.
      const History run = simulate(
          rigid_scene,
          {"world.gravity=[0, 0, 0]", "mu=0", by(integrator),
           rigid_body("sphere.radius = 0.1, velocity = [2, 0, 0]", "body", "0, 1, 0"),
           rigid_body("sphere.radius = 0.1", "other", "0.4, 1, 0.1"),
           fmt::format("contact.pairs=[{{ between = ['body', 'other'], restitution = {} }}]", restitution)});
      const Vector3 expected =
          (1 + restitution) * std::cos(30 * degree) * Vector3(std::cos(30 * degree), 0, 0.5);
      EXPECT_LT((last_vector(run, "other.v") - expected).norm(), restitution > 0 ? 1e-3 : 0.1)
          << restitution << integrator;
      EXPECT_NEAR(run.last("body.vx") + run.last("other.vx"), 2, 1e-7);
      EXPECT_LT(last_vector(run, "other.w").norm(), 1e-7);
    }
  }
}

TEST(RigidBodies, ABouncingBallRisesByTheSquareOfItsRestitutionAndComesToRest) {
  const History run =
      simulate(rigid_scene, {"angle=0", by("newmark"), "time.step=0.002", "time.duration=1.6",
                             "rigids.body.translate.1=0.6",
                             "contact.pairs=[{ between = ['body', 'ground'], restitution = 0.5 }]"});
  EXPECT_NEAR(run["body.y"].segment(180, 150).maxCoeff() - 0.1, 0.25 * 0.5, 0.006);
  EXPECT_NEAR(run.last("body.vy"), 0, 1e-7);
  EXPECT_NEAR(run.last("impact_loss") / run.last("external_work"), 1, 1e-3);
}

TEST(RigidBodies, AFastOnePassesThroughNothing) {
  const BoxFile wall({0.002, 1, 1});
  for (const char* shape : {"sphere.radius = 0.01", "box.size = [0.02, 0.02, 0.02]",
                            "capsule = { radius = 0.01, length = 0.02 }"}) {
    for (const std::string& target :
         {std::string("obstacles.wall={ box.size = [0.002, 1, 1], translate = [0.3, 1, 0] }"),
          fmt::format("obstacles.wall={{ {}, translate = [0.3, 1, 0] }}", wall.key),
          rigid_body("box.size = [0.002, 1, 1], free = []", "wall", "0.3, 1, 0"),
          rigid_body(wall.key + ", free = []", "wall", "0.3, 1, 0")}) {
      const History run = simulate(
          rigid_scene, {rigid_body(fmt::format("{}, velocity = [100, 0, 0]", shape), "body", "0, 1.03, 0.01"),
                        target, "time.duration=0.02"});
      EXPECT_TRUE(run.converged()) << shape << target;
      EXPECT_NEAR(run.last("body.x"), 0.289, 1e-3) << shape << target;
    }
  }
}

TEST(RigidBodies, ABoxRidesOnATurntableWithoutSlip) {
  const std::string table =
      "cylinder = { radius = 0.5, length = 0.1 }, motion.rotate = { axis = [0, 1, 0], degrees = '60 * t^2' }";
  for (const std::string& support :
       {fmt::format("obstacles.ground={{ {}, translate = [0, -0.05, 0] }}", table),
        rigid_body(table + ", free = []", "table", "0, -0.05, 0")}) {
    const History run =
        simulate(rigid_scene, {"angle=0", "obstacles={}", support, "time.duration=1",
                               rigid_body("box.size = [0.1, 0.1, 0.1]", "body", "0.2, 0.05, 0")});
    EXPECT_NEAR(run.last("body.z"), -0.2 * std::sin(60 * degree), 1e-4) << support;
    EXPECT_EQ(run["sliding"].maxCoeff(), 0) << support;
    EXPECT_EQ(run.outcome, "stick");
  }
}

TEST(RigidBodies, ASoftSlabBearsEachKind) {
  const BoxFile box({0.1, 0.2, 0.1});
  for (const std::string& shape : {std::string(upright_box), box.key, std::string("sphere.radius = 0.1"),
                                   fmt::format("capsule = {{ radius = 0.1, length = 0.1 }}, {}", lying)}) {
    const History run =
        simulate(rigid_scene, {"angle=0", "obstacles={}", soft_slab, slab_base, rigid_body(shape)});
    ASSERT_TRUE(run.converged()) << shape;
    EXPECT_NEAR(run.last("base.fy") / (g * (24 + run.end.mesh->bodies[1].mass)), 1, 1e-5) << shape;
    EXPECT_NEAR(run.last("body.y"), 0.1, 2e-4) << shape;
  }
}

TEST(RigidBodies, AFlatPunchCompressesALayerInStatics) {
  const History run = simulate(
      rigid_scene, {"world.gravity=[0, 0, 0]", "obstacles={}", soft_slab, slab_base, by("static"),
                    "time.step=0.1", rigid_body("box.size = [1, 0.2, 1], force = [0, '-1000 * t', 0]")});
  ASSERT_TRUE(run.converged());
  EXPECT_NEAR((0.1 - run.last("body.y")) / (300 * 0.1 / (1e7 * 0.24)), 1, 1e-3);
}

// A ladder on a frictionless wall stands while the floor's friction is at least half the tangent of its lean.
TEST(RigidBodies, ALadderStandsInStaticsAboveItsLeastFriction) {
  const auto ladder = [](double mu) {
    return simulate(
        rigid_scene,
        {"angle=0", fmt::format("mu={}", mu), by("static"), "time.step=0.3",
         rigid_body("capsule = { radius = 1e-4, length = 2 }, free = ['x', 'y', 'rz'], rotate.degrees = 30",
                    "body", "'0.5 + 1e-4', 'cos(30 * deg) + 1e-4', 0"),
         "obstacles.wall.plane.normal=[1, 0, 0]",
         "contact.pairs=[{ between = ['body', 'wall'], friction = 0 }]"});
  };
  const History stands = ladder(0.292);
  EXPECT_NEAR(stands.last("wall.fx") / stands.last("ground.fy"), std::tan(30 * degree) / 2, 1e-4);
  EXPECT_LT(stands.last("body.tilt"), 1e-4);
  EXPECT_GT(ladder(0.286).last("body.tilt"), 50);
}

TEST(RigidBodies, APinnedPadMovesAndWeighsWithItsCarrier) {
  const std::string pad =
      "solids.pad={ box = { size = [0.1, 0.1, 0.1], cells = [1, 1, 1] }, translate = [0.1, 1, 0], "
      "material = { young = 1e7, poisson = 0.3, density = 1000 } }";
  const std::string glue = "pins.glue={ body = 'pad', where = 'x < 0.051', to = 'body' }";
  const History thrown =
      simulate(rigid_scene, {"world.gravity=[0, 0, 0]", by("newmark"), pad, glue,
                             rigid_body("box.size = [0.1, 0.1, 0.1], force = [0, 0, 2]", "body", "0, 1, 0")});
  ASSERT_TRUE(thrown.converged());
  EXPECT_NEAR(thrown.last("body.vz") + thrown.last("pad.vz"), 0.6, 1e-7);
  EXPECT_GT(thrown.last("body.wy"), 1);
  EXPECT_NEAR(thrown.last("numerical_loss") / thrown.last("external_work"), 0, 1e-5);

  const History held =
      simulate(rigid_scene, {"angle=0", by("static"), "time.step=0.3", pad, glue,
                             rigid_body("box.size = [0.1, 0.1, 0.1], free = []", "body", "0, 1, 0")});
  EXPECT_NEAR(held.last("glue.fy"), g, 1e-6);
  EXPECT_NEAR(held.last("body.fy"), 2 * g, 1e-6);
  EXPECT_NEAR(held.last("body.tz"), 0.1 * g, 1e-4);
}

TEST(RigidBodies, ASheetCatchesABall) {
  const std::string sheet =
      "cloths.sheet={ grid = { size = [0.4, 0.4], cells = [6, 6] }, thickness = 0.002, damping.mass = 20, "
      "material = { young = 1e6, poisson = 0.3, density = 200 } }";
  const History run = simulate(
      rigid_scene,
      {"angle=0", "obstacles={}", "time.duration=1", "time.step=0.01",
       "rigids.body={ sphere.radius = 0.05, translate = [0.01, 0.1, 0], mass = 0.2, damping.mass = 5 }",
       sheet, "pins.hem={ body = 'sheet', where = 'max(abs(x), abs(z)) > 0.199' }"});
  ASSERT_TRUE(run.converged());
  EXPECT_NEAR(run.last("hem.fy") / (g * (0.2 + 0.064)), 1, 0.01);
  EXPECT_LT(run["penetration"].maxCoeff(), 1e-3);
}

TEST(RigidBodies, AFlatFaceHasTheMeanPressureForALawOfFriction) {
  const History run =
      simulate(rigid_scene, {rigid_body(upright_box), "contact.friction='300 / contact_pressure'",
                             "contact.pairs=[{ between = ['body', 'ground'] }]"});
  EXPECT_NEAR(run.late_rate("body.vx"), g * std::sin(20 * degree) - 300 * 0.01 / 2, 1e-5);
  EXPECT_NEAR(run.last("body.ground.area"), 0.01, 1e-9);
}

TEST(RigidBodies, ATwistingFaceIsWarnedOf) {
  const History run = simulate(
      rigid_scene,
      {"angle=0", rigid_body("cylinder = { radius = 0.1, length = 0.2 }, angular_velocity = [0, 50, 0]")});
  EXPECT_NEAR(run.late_rate("body.wy"), -0.5 * g * 0.1 / 0.005, 1e-5);
  EXPECT_THAT(run.warnings, ::testing::Contains(HasSubstr("flat face of 'body' twisted")));
}

TEST(RigidBodies, ABoxDoesNotTripOnTheEdgesWithinAFlatFace) {
  const BoxFile floor({1, 0.1, 0.3});
  const std::string stiff =
      "solids.slab={ box = { size = [1, 0.1, 0.3], cells = [10, 1, 3] }, translate = [0.3, -0.05, 0], "
      "material = { young = 1e9, poisson = 0.3, density = 1000 } }";
  for (Overrides support : {Overrides{stiff, slab_base},
                            Overrides{rigid_body(floor.key + ", free = []", "floor", "0.3, -0.05, 0")}}) {
    support.insert(support.end(), {"obstacles={}", "mu=0", "angle=0", "time.step=0.01", "time.duration=1",
                                   rigid_body("box.size = [0.07, 0.1, 0.07], velocity = [0.3, 0, 0]", "body",
                                              "0, 0.05, 0.013")});
    const History run = simulate(rigid_scene, support);
    EXPECT_NEAR(run.last("body.vx"), 0.3, 1e-4);
    EXPECT_THAT(run.warnings, ::testing::Not(::testing::Contains(HasSubstr("twisted"))));
  }
}

TEST(RigidBodies, ATileLandsOnOneOfItsOwnOutline) {
  const BoxFile tile({0.1, 0.002, 0.1});
  const std::string soft =
      "solids.tile={ box = { size = [0.1, 0.002, 0.1], cells = [1, 1, 1] }, translate = [0, 0.001, 0], "
      "material = { young = 1e9, poisson = 0.3, density = 1000 } }";
  for (const std::string& lower : {rigid_body(tile.key, "tile", "0, 0.001, 0"), soft}) {
    const History run =
        simulate(rigid_scene, {lower, "angle=0", "time.step=0.01", "time.duration=0.4",
                               rigid_body("box.size = [0.1, 0.002, 0.1]", "body", "0, 0.2, 0")});
    EXPECT_NEAR(run.last("body.y"), 0.003, 1e-5) << lower;
  }
}

TEST(RigidBodies, ShapesAndMeshesThatTumbleStayOutOfEachOther) {
  const BoxFile brick({0.1, 0.03, 0.1});
  Random random(3);
  for (int trial = 0; trial < 12; ++trial) {
    Overrides bodies{"angle=0", "time.step=0.01", "time.duration=0.8", by(integrator_names[trial % 3])};
    const std::array<std::string, 4> kinds{"box.size = [0.14, 0.02, 0.1]", brick.key, "sphere.radius = 0.05",
                                           brick.key};
    for (int k = 0; k < 4; ++k) {
      const Vector3 axis = random.vector();
      bodies.push_back(rigid_body(fmt::format("{}, rotate = {{ axis = [{}, {}, {}], degrees = 70 }}",
                                              kinds[(k + trial) % 4], axis.x(), axis.y(), axis.z()),
                                  fmt::format("b{}", k),
                                  fmt::format("{}, {}, 0", 0.02 * axis.x(), 0.4 + 0.2 * k)));
    }
    EXPECT_LT(simulate(rigid_scene, bodies)["penetration"].maxCoeff(), 3e-4) << trial;
  }
}

TEST(RigidBodies, BouncesNeverGainHeightAndNeedNoSpeedAcrossGravity) {
  for (const char* integrator : integrator_names) {
    const History run = simulate(
        rigid_scene, {by(integrator), "angle=0", "time.duration=3", "rigids.body.translate=[0, 0.2, 0]",
                      "contact.pairs=[{ between = ['body', 'ground'], restitution = 1 }]"});
    EXPECT_LT(run["body.y"].maxCoeff(), 0.2 + 1e-4) << integrator;
    EXPECT_GT(run["body.y"].tail(100).maxCoeff(), 0.19) << integrator;
  }
  const History slow =
      simulate(rigid_scene, {"angle=0", "mu=0", "rigids.body.velocity=[0.05, 0, 0]",
                             rigid_body("sphere.radius = 0.1", "other", "0.21, 0.1, 0"),
                             "contact.pairs=[{ between = ['body', 'other'], restitution = 0.9 }]"});
  EXPECT_NEAR(slow.last("other.vx"), 0.05 * 1.9 / 2, 1e-6);
}

TEST(RigidBodies, ALawOfPressureAtAPointIsWarnedOf) {
  EXPECT_THAT(simulate(rigid_scene, {"contact.friction='0.2 + 1e-7 * contact_pressure'"}).warnings,
              ::testing::Contains(HasSubstr("nearly infinite pressure")));
  EXPECT_THAT(simulate(rigid_scene, {"contact.friction='0.5 + 0.1 * slip_speed'"}).warnings,
              ::testing::IsEmpty());
}

TEST(RigidBodies, ManyAtALooseToleranceSlideAsCoulombSays) {
  Overrides boxes{"rigids={}", "mu=0.2", "contact.tolerance=1e-5", "time.duration=0.1"};
  for (int k = 0; k < 16; ++k)
    boxes.push_back(rigid_body("box.size = [0.2, 0.1, 0.2]", fmt::format("b{}", k),
                               fmt::format("0, {}, {}", 0.05 + 0.1 * (k % 2), 0.15 * (k - k % 2))));
  const History run = simulate(rigid_scene, boxes);
  EXPECT_TRUE(run.converged());
  EXPECT_NEAR(run.last("b7.vx") / (0.1 * g * (std::sin(20 * degree) - 0.2 * std::cos(20 * degree))), 1, 1e-3);
}

TEST(RigidBodies, FaultsAreNamed) {
  const auto refusal_of = [](const Overrides& changes) {
    return refusal([&] { simulate(rigid_scene, changes); });
  };
  EXPECT_THAT(refusal_of({"rigids.body.mass=1"}), HasSubstr("both `mass` and `density`"));
  EXPECT_THAT(refusal_of({"rigids.body.translate.1=0.09"}), HasSubstr("0.01 m inside 'ground'"));
  EXPECT_THAT(refusal_of({rigid_body("box.size = [0.1, 0.1, 0.1]", "other", "0.1, 0.1, 0")}),
              HasSubstr("inside 'other'"));
  EXPECT_THAT(refusal_of({"rigids.body.motion.translate=['t', 0, 0]"}), HasSubstr("in x, which is free"));
  EXPECT_THAT(refusal_of({"rigids.body.free=['y']", "rigids.body.torque=[0, 0, 1]"}),
              HasSubstr("in rz, which is not free"));
  EXPECT_THAT(refusal_of({"pins.p={ body = 'body', where = 'y > 0' }"}), HasSubstr("is the rigid body"));
  EXPECT_THAT(refusal_of({"obstacles={}", soft_slab,
                          "contact.pairs=[{ between = ['body', 'slab'], restitution = 0.5 }]"}),
              HasSubstr("applies only between a rigid body"));
}

}  // namespace
}  // namespace slipstick::testing
