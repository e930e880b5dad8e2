#include <gtest/gtest.h>

#include <cmath>

#include "geometry/calculus/rotation.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"
#include "tests/support/history.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

/// 0.3 m square and 36 g, just touching the plane y = 0.
constexpr const char* net_scene = R"toml(
time = { step = 0.01, duration = 0.5 }
realtime = {}
contact.self = false

[cloths.net]
grid = { size = [0.3, 0.3], cells = [6, 6] }
translate = [0, 0.001, 0]
thickness = 0.002
material = { model = "springs", density = 200, structural = 50, shear = 10, bend = 1 }
)toml";

constexpr double net_mass = 0.036;

class Realtime : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (is_unavailable(GetParam())) GTEST_SKIP();
  }

  static Overrides on_device(Overrides overrides) {
    overrides.push_back("realtime.device=" + GetParam());
    return overrides;
  }

  static History run_net(const Overrides& overrides) { return simulate(net_scene, on_device(overrides)); }
};

TEST_P(Realtime, FallsAsItsSubstepsSayAndReachesItsTerminalSpeed) {
  const History fall = run_net({});
  EXPECT_NEAR(fall.last("net.vy"), -g * 0.5, 2e-4);
  EXPECT_NEAR(fall.last("net.y") - 0.001, -g * 0.5 * (0.5 + 0.01 / 50) / 2, 1e-4);
  EXPECT_NEAR(run_net({"world.wind={ drag = 2, velocity = [0, 1, 0] }", "time.duration=1.5"}).last("net.vy"),
              1 - std::sqrt(0.4 * g / 1.225), 1e-3);
}

TEST_P(Realtime, HangsByItsSpringsAtAnyCountOfIterations) {
  for (const int iterations : {10, 50, 200}) {
    const History run =
        run_net({"world.gravity=[9.81, 0, 0]", "time.duration=1.5", "cloths.net.damping.mass=30",
                 "cloths.net.material.shear=0", "cloths.net.material.bend=0",
                 "pins.rail={ body = 'net', where = 'x < -0.149' }",
                 "probes.hem={ body = 'net', where = 'x > 0.149' }",
                 "loads.pull={ body = 'net', where = 'x > 0.149', force = [0.2, 0, 0] }",
                 fmt::format("realtime.iterations={}", iterations)});
    // Seven chains of six springs carry the pull, and half the weight on average.
    EXPECT_NEAR((run.last("hem.x") - 0.15) / ((net_mass * g / 2 + 0.2) * 6 / (7 * 50)), 1, 0.005)
        << iterations;
    EXPECT_NEAR(run.last("rail.fx") / -(net_mass * g + 0.2), 1, 0.005) << iterations;
  }
}

TEST_P(Realtime, SticksAndSlidesByCoulombAtAnyHeading) {
  for (const double heading : {0.0, 30.0, 135.0}) {
    const auto on_slope = [&](double pull) {
      const Vector3 gravity(pull * std::cos(heading * degree), -8, pull * std::sin(heading * degree));
      return run_net({"obstacles.ground.plane={}", "contact.friction={ static = 0.5, kinetic = 0.25 }",
                      "world.gravity=" + toml(gravity)});
    };
    const History held = on_slope(3.9);
    EXPECT_LT(std::hypot(held.last("net.x"), held.last("net.z")), 1e-6) << heading;
    EXPECT_EQ(held.outcome, "stick");
    EXPECT_NEAR(held.last("ground.fy"), 8 * net_mass, 1e-5);

    const History slid = on_slope(4.1);
    EXPECT_NEAR(slid.late_rate("net.vx"), (4.1 - 0.25 * 8) * std::cos(heading * degree), 2e-3);
    EXPECT_NEAR(slid.late_rate("net.vz"), (4.1 - 0.25 * 8) * std::sin(heading * degree), 2e-3);
    EXPECT_EQ(slid.outcome, "slide");
    const double way = std::hypot(slid.last("net.x"), slid.last("net.z"));
    EXPECT_NEAR(slid.last("net.slip") / way, 1, 2e-3);
    EXPECT_NEAR(slid.last("friction_loss") / (0.25 * 8 * net_mass * way), 1, 2e-3);
    EXPECT_NEAR(slid.last("numerical_loss") / slid.last("external_work"), 0, 2e-3);
  }
}

// Threads book such a sheet in several ranges of particles and of springs.
TEST_P(Realtime, BooksEveryParticleOfAFineSheet) {
  constexpr int cells = 130;
  const Overrides fine{fmt::format("cloths.net.grid.cells=[{0}, {0}]", cells),
                       "time.duration=0.03",
                       "realtime.iterations=20",
                       "cloths.net.material.structural=1",
                       "cloths.net.material.shear=0",
                       "cloths.net.material.bend=0"};
  const auto run_fine = [&](Overrides more) {
    more.insert(more.end(), fine.begin(), fine.end());
    return run_net(more);
  };
  const History slid =
      run_fine({"obstacles.ground.plane={}", "contact.friction=0.25", "world.gravity=[5, -8, 0]"});
  const double speed = (5 - 0.25 * 8) * 0.03;
  EXPECT_EQ(slid.last("contacts"), (cells + 1) * (cells + 1));
  EXPECT_NEAR(slid.last("ground.fy") / (8 * net_mass), 1, 1e-4);
  EXPECT_NEAR(slid.last("net.vx") / speed, 1, 1e-4);
  EXPECT_NEAR(slid.last("kinetic_energy") / (net_mass * speed * speed / 2), 1, 1e-3);
  EXPECT_NEAR(slid.last("external_work") / (5 * net_mass * slid.last("net.x")), 1, 1e-4);

  // Each half moves as a whole, so the springs across the middle alone are stretched.
  const History parted =
      run_fine({"pins.left={ body = 'net', where = 'x < 0.001' }",
                "pins.right={ body = 'net', where = 'x > 0.001', motion.translate = ['t', 0, 0] }"});
  EXPECT_NEAR(parted.last("elastic_energy") / ((cells + 1) * 0.03 * 0.03 / 2), 1, 1e-4);

  const History turned =
      run_fine({"pins.all={ body = 'net', where = 'x < 1', motion.rotate = { axis = [0, 1, 0], degrees = "
                "'1000 * t', pivot = [0, 0, 0] } }"});
  EXPECT_NEAR(turned.last("net.wy") / (1000 * degree), 1, 1e-3);
  EXPECT_NEAR(turned.last("net.qy"), std::sin(15 * degree), 1e-5);
}

TEST_P(Realtime, AMovingBeltTakesItAlongAndAMovingPinLeadsIt) {
  const History belt =
      run_net({"obstacles.belt={ plane = {}, motion.translate = ['t', 0, 0] }", "contact.friction=0.3"});
  EXPECT_NEAR(belt["net.vx"][20], 0.3 * g * 0.2, 1e-3);
  EXPECT_NEAR(belt.last("net.vx"), 1, 1e-4);

  const History turned =
      run_net({"pins.rail={ body = 'net', where = 'x < -0.149', motion = { translate = [0, 't', 0], rotate = "
               "{ axis = [0, 1, 0], degrees = '180 * t', pivot = [0, 0, 0] } } }"});
  EXPECT_NEAR(turned.last("rail.x"), 0, 1e-6);
  EXPECT_NEAR(turned.last("rail.y"), 0.501, 1e-6);
  EXPECT_NEAR(turned.last("rail.z"), 0.15, 1e-6);
}

TEST_P(Realtime, RestsOnEveryShapeWithItsWeight) {
  for (const std::string shape :
       {"sphere.radius = 0.1", "box.size = [0.15, 0.2, 0.15]", "cylinder = { radius = 0.1, length = 0.2 }",
        "capsule = { radius = 0.08, length = 0.04 }"}) {
    const History run =
        run_net({"obstacles.stand={ translate = [0, -0.1, 0], " + shape + " }", "contact.friction=1",
                 "time.duration=1.5", "cloths.net.damping.mass=15", "cloths.net.grid.cells=[16, 16]"});
    EXPECT_NEAR(run.last("stand.fy") / (net_mass * g), 1, 0.01) << shape;
    EXPECT_LT(run["penetration"].maxCoeff(), 1e-5) << shape;
  }
}

TEST_P(Realtime, TethersBoundTheStretchThatTooFewIterationsAllow) {
  Overrides hanging{"world.gravity=[9.81, 0, 0]",
                    "time.duration=2",
                    "cloths.net.damping.mass=10",
                    "realtime.iterations=1",
                    "pins.rail={ body = 'net', where = 'x < -0.149' }",
                    "probes.hem={ body = 'net', where = 'x > 0.149' }"};
  EXPECT_GT(run_net(hanging).last("hem.x") + 0.15, 0.3 * 1.1);
  hanging.emplace_back("realtime.tethers=1.02");
  const History tethered = run_net(hanging);
  EXPECT_NEAR(tethered.last("hem.x") + 0.15, 0.3 * 1.02, 1e-4);
  EXPECT_NEAR(tethered.last("rail.fx") / -(net_mass * g), 1, 0.02);
  hanging.emplace_back("pins.peg={ body = 'net', where = 'abs(x) < 0.01', until = 0.2 }");
  EXPECT_NEAR(run_net(hanging).last("hem.x") + 0.15, 0.3 * 1.02, 1e-4);
}

constexpr const char* patch_on_net =
    "cloths.patch={ grid = { size = [0.1, 0.1], cells = [3, 3] }, translate = [-0.07, 0.003, 0.02], "
    "thickness = 0.002, "
    "material = { model = 'springs', density = 200, structural = 50, shear = 10, bend = 1 } }";

TEST_P(Realtime, OneSheetSlidesOverAnotherByCoulomb) {
  const auto on_slope = [&](double pull, int iterations) {
    return run_net({patch_on_net, fmt::format("realtime.iterations={}", iterations),
                    "pins.all={ body = 'net', where = 'y < 1' }", "contact.friction=0.25",
                    "time.duration=0.3", fmt::format("world.gravity=[{}, -8, 0]", pull)});
  };
  for (const int iterations : {30, 300}) {
    const History slid = on_slope(4, iterations);
    EXPECT_NEAR(slid.last("patch.vx") / 0.3, 4 - 0.25 * 8, 0.04) << iterations;
    EXPECT_NEAR(slid.last("patch.slip"), 0.09, 0.002);
    EXPECT_NEAR(slid.last("friction_loss") / (0.25 * 8 * 0.004 * 0.09), 1, 0.03);
    EXPECT_EQ(slid.outcome, "slide");
    EXPECT_EQ(on_slope(1, iterations).outcome, "stick");
    EXPECT_NEAR(slid.last("patch.y"), 0.003, 1e-5);
    EXPECT_NEAR(slid.last("all.fy") / (8 * (net_mass + 0.004)), 1, 0.002);
    EXPECT_NEAR(on_slope(1, iterations).last("patch.x"), -0.07, 1e-4);
  }
}

TEST_P(Realtime, AFineSheetLandsOnAFarCoarserOne) {
  for (const int cells : {1, 2, 4, 6}) {
    const History run = run_net(
        {patch_on_net, "cloths.patch.grid.cells=[10, 10]", "cloths.patch.translate=[0.2, 0.02, -0.1]",
         "cloths.patch.material.structural=5", "pins.all={ body = 'net', where = 'y < 1' }",
         "time.duration=0.3", fmt::format("cloths.net.grid={{ size = [1, 1], cells = [{0}, {0}] }}", cells)});
    EXPECT_NEAR(run.last("patch.y"), 0.003, 1e-5) << cells;
  }
}

TEST_P(Realtime, EachSheetOfAStackNamesThoseThatPushIt) {
  RunningScene running(parse_scene(
      net_scene, "test.toml", {},
      on_device(
          {patch_on_net, "pins.all={ body = 'net', where = 'y < 1' }",
           ("cloths.top={ grid = { size = [0.05, 0.05], cells = [2, 2] }, translate = [-0.07, 0.005, 0.02], "
            "thickness = 0.002, "
            "material = { model = 'springs', density = 200, structural = 50, shear = 10, bend = 1 } }")})));
  StepReport report;
  while (!running.is_finished()) report = running.step();
  Matrix3 lift = Matrix3::Zero();
  for (const ActiveContact& contact : report.contacts)
    lift(contact.site.body, contact.site.other_body) += contact.force.y();
  // The patch has 4 g and the top 1 g.
  Matrix3 borne;
  borne << 0, -5, 0, 5, 0, -1, 0, 1, 0;
  EXPECT_LT((lift / 9.81e-3 - borne).norm(), 0.02) << lift;
}

TEST_P(Realtime, SheetsThatCollideKeepTheirMomentum) {
  const History run =
      run_net({patch_on_net, "world.gravity=[0, 0, 0]", "cloths.patch.translate=[-0.07, 0.05, 0.02]",
               "cloths.patch.velocity=[0.2, -1, 0]", "time.duration=0.2"});
  EXPECT_LT(run.last("net.vy"), -0.05);
  EXPECT_NEAR(net_mass * run.last("net.vy") + 0.004 * run.last("patch.vy"), -0.004, 4e-5);
  EXPECT_NEAR(net_mass * run.last("net.vx") + 0.004 * run.last("patch.vx"), 0.0008, 4e-5);
}

TEST_P(Realtime, ASheetFoldsOnItselfWithoutCrossingEvenInAFastFall) {
  for (const int speed : {0, 10}) {
    RunningScene running(parse_scene(
        net_scene, "test.toml", {},
        on_device({"contact.self=true", "obstacles.floor.plane={}", "time={ step = 0.004, duration = 0.6 }",
                   "realtime.iterations=20", "cloths.net.grid={ size = [0.2, 0.6], cells = [6, 18] }",
                   "cloths.net.rotate={ axis = [1, 0.03, 0.02], degrees = 87 }",
                   "cloths.net.translate=[0, 0.32, 0]",
                   fmt::format("cloths.net.velocity=[0, -{}, 0]", speed)})));
    int held = 0;
    while (!running.is_finished()) {
      const StepReport report = running.step();
      held += report.held_nodes;
      ASSERT_EQ(report.converged, report.held_nodes == 0);
      ASSERT_EQ(count_crossings(running.model(), running.state()), 0)
          << speed << " at " << running.state().time;
    }
    EXPECT_TRUE(speed == 0 || held > 0);
    EXPECT_LT((running.mesh().rest + running.state().displacement).row(1).mean(), 0.1) << speed;
  }
}

TEST_P(Realtime, AThinSheetThatCrumplesNeverCrosses) {
  RunningScene running(parse_scene(
      net_scene, "test.toml", {},
      on_device({"contact.self=true", "obstacles.floor.plane={}", "time.duration=0.6",
                 "cloths.net={ grid = { size = [0.5, 0.5], cells = [12, 12] }, thickness = 1e-4, "
                 "material = { model = 'springs', density = 2000, structural = 20, shear = 5, bend = 0.2 }, "
                 "rotate = { axis = [1, 0, 0.1], degrees = 85 }, translate = [0, 0.6, 0] }"})));
  while (!running.is_finished()) {
    running.step();
    ASSERT_EQ(count_crossings(running.model(), running.state()), 0) << running.state().time;
  }
}

TEST_P(Realtime, KeepsSlowMotionAndItsHeightFarFromThePlanesOrigin) {
  const History run = run_net({"obstacles.belt={ plane = {}, motion.translate = ['1e-4 * t', 0, 0] }",
                               "realtime.iterations=400", "cloths.net.grid.size=[2, 2]",
                               "cloths.net.translate=[0, 0.002, 1e4]"});
  EXPECT_NEAR(run.last("net.x") - run["net.x"][25], 1e-4 * 0.25, 1e-8);
  EXPECT_NEAR(run.last("net.y"), 0.001, 1e-6);
}

TEST_P(Realtime, FrictionFollowsTheModeAndTheSpeedOfSticking) {
  const auto speed_with = [](const std::string& setting) {
    return run_net({"obstacles.ground.plane={}", "contact.friction={ static = 0.6, kinetic = 0.2 }",
                    "world.gravity=[4, -8, 0]", "cloths.net.velocity=[0.01, 0, 0]", setting})
        .last("net.vx");
  };
  EXPECT_NEAR(speed_with("contact.geometric.mode=coulomb"), 0.01 + 0.5 * (4 - 0.2 * 8), 1e-3);
  EXPECT_NEAR(speed_with("contact.geometric.mode=frictionless"), 0.01 + 0.5 * 4, 1e-3);
  EXPECT_NEAR(speed_with("contact.geometric.mode=static"), 0, 1e-6);
  EXPECT_NEAR(speed_with("contact.stick_speed=0.05"), 0, 1e-6);
}

TEST_P(Realtime, APinchStopsTheRun) {
  EXPECT_THAT(
      [] {
        run_net({"obstacles.ground.plane={}",
                 "obstacles.lid={ box.size = [0.2, 0.1, 0.2], translate = [0, 0.06, 0], "
                 "motion.translate = [0, '-0.05 * t', 0] }"});
      },
      ::testing::ThrowsMessage<SimulationError>(HasSubstr("'ground' and 'lid' leave no room")));
}

TEST_P(Realtime, MovesAnIrregularSheetAsTheCpuAndTheImplicitSolverDo) {
  const TempFolder folder;
  const std::string mesh =
      folder.write("net.obj", obj_text(irregular_grid({0.3, 0.3}, {12, 12}, 3))).string();
  const std::string scene = R"toml(
    time = { step = 0.0005, duration = 0.4 }
    world.wind.velocity = [0, 0, 1]
    contact = { self = false, friction = 0.3 }
    pins.rail = { body = "net", where = "x < -0.149" }
    obstacles.floor = { plane = {}, translate = [0, -0.2, 0] }
    cloths.net = { thickness = 0.002, damping.mass = 3, material = { model = "springs", density = 400, structural = 50, shear = 10, bend = 1 } }
  )toml";
  const auto run = [&](const std::string& solver) {
    return simulate(scene, {"cloths.net.mesh=" + mesh, solver});
  };
  const History cpu = run("realtime.iterations=2");
  const History own = run("realtime={ iterations = 2, device = '" + GetParam() + "' }");
  const History implicit = run("contact.tolerance=1e-4");
  for (const char* column : {"net.x", "net.y", "net.z"}) {
    EXPECT_LT((cpu[column] - own[column]).cwiseAbs().maxCoeff(), 1e-4) << column;
    EXPECT_LT((cpu[column] - implicit[column]).cwiseAbs().maxCoeff(), 2e-3) << column;
  }
}

INSTANTIATE_TEST_SUITE_P(On, Realtime, ::testing::Values("cpu", "opencl", "cuda"),
                         [](const auto& run) { return run.param; });

TEST(RealtimeScenes, AMisspeltDeviceIsRefusedByName) {
  for (const std::string id :
       {"gpu", "cuda:", "cuda:-1", "opencl:1x", "cpu:0", "cuda:99999999999999999999"}) {
    EXPECT_THAT(refusal([&] { simulate(net_scene, {"realtime.device='" + id + "'"}); }),
                AllOf(HasSubstr("realtime.device"), HasSubstr("cannot be '" + id + "'")));
  }
}

TEST(RealtimeScenes, WhatTheSolverCannotDoIsRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"solids.block={ box.size = [1, 1, 1], material = { young = 1e5, poisson = 0.3, density = 1 } }",
       "solids.block"},
      {"cloths.net.material={ fabric = 'wool' }", "cloths.net.material"},
      {"cloths.net.damping.stiffness=0.01", "damping.stiffness"},
      {"pins.a={ body = 'net', where = 'x < 0', free = ['x'] }", "pins.a.free"},
      {"loads.a={ body = 'net', where = 'x < 0', pressure = 1 }", "loads.a.pressure"},
      {"time.integrator=bdf2", "time.integrator"},
      {"contact.method=lcp", "contact.method"}};
  for (const auto& [setting, name] : cases) {
    EXPECT_THAT(refusal([change = setting] { simulate(net_scene, {change}); }),
                AllOf(HasSubstr(name), HasSubstr("real-time solver")));
  }
}

}  // namespace
}  // namespace slipstick::testing
