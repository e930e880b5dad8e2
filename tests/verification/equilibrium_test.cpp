// The static integrator, rollers and interference fits.

#include <fmt/format.h>

#include "geometry/calculus/rotation.h"
#include "tests/support/files.h"
#include "tests/support/history.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;

/// An eighth of a cube between its planes of symmetry. E A / L = 1e5 N/m.
const char* const octant = R"toml(
world.gravity = [0, 0, 0]
time = { integrator = "static", step = 0.5 }
probes.corner = { body = "cube", at = [0.1, 0.1, 0.1] }

[solids.cube]
box = { size = [0.1, 0.1, 0.1], cells = [2, 2, 2] }
translate = [0.05, 0.05, 0.05]
material = { model = "linear", young = 1e6, poisson = 0.3, density = 1000 }

[pins]
across = { body = "cube", where = "x < 1e-9", axes = ["x"] }
below = { body = "cube", where = "y < 1e-9", axes = ["y"] }
behind = { body = "cube", where = "z < 1e-9", axes = ["z"] }
)toml";

Overrides at_rest(Overrides overrides) {
  overrides.insert(overrides.begin(), {"time.integrator=static", "time.step=0.5"});
  return overrides;
}

std::string failure_of(const std::string& scene, const Overrides& overrides) {
  try {
    simulate(scene, overrides);
  } catch (const SimulationError& error) {
    return error.what();
  }
  return "finished";
}

TEST(Statics, ABlockRestsOnASlopeAtAnyStepAndStiffness) {
  for (const double step : {1e-6, 1e6}) {
    for (const char* young : {"young=1e6", "young=2e11"}) {
      const History run =
          simulate(block_scene, at_rest({"angle=15", "mu=0.4", young, fmt::format("time.step={}", step),
                                         fmt::format("time.duration={}", 2 * step)}));
      EXPECT_NEAR(run["ground.fx"][1] / (-2 * g * std::sin(15 * degree)), 1, 1e-6) << step << young;
      EXPECT_EQ(run["kinetic_energy"].maxCoeff(), 0);
      EXPECT_THAT(run.warnings, IsEmpty());
    }
  }
}

TEST(Statics, EveryMethodWithAnIterationFindsIt) {
  for (const std::string method :
       {"newton", "multipliers", "lcp", "staggered", "gauss-seidel", "admm", "pd"}) {
    const History run = simulate(block_scene, at_rest({"angle=15", "mu=0.4", "contact.method=" + method}));
    EXPECT_NEAR(run.last("ground.fy") / (2 * g * std::cos(15 * degree)), 1, 1e-6) << method;
  }
  EXPECT_THAT(refusal([] { simulate(block_scene, at_rest({"contact.method=geometric"})); }),
              HasSubstr("geometric"));
}

TEST(Statics, SaysWhereNoEquilibriumExists) {
  // The friction angle is 21.80 degrees.
  for (const char* young : {"young=1e7", "young=2e11"}) {
    EXPECT_EQ(failure_of(block_scene, at_rest({"angle=21.79", "mu=0.4", young})), "finished");
    EXPECT_THAT(failure_of(block_scene, at_rest({"angle=21.81", "mu=0.4", young})),
                HasSubstr("no static equilibrium"));
  }
  EXPECT_THAT(failure_of(block_scene, at_rest({"obstacles={}"})),
              AllOf(HasSubstr("'block'"), HasSubstr("-19.62")));
  EXPECT_THAT(
      failure_of(block_scene,
                 at_rest({"mu=0.3", "time.step=0.1",
                          "loads.push={ body = 'block', where = 'y < 0.06', force = ['10 * t', 0, 0] }"})),
      HasSubstr("t = 0.6 s"));
}

TEST(Statics, TellsOfABodyThatFallsOverOnItsWay) {
  const History run = simulate(block_scene, at_rest({"angle=35", "mu=0.9"}));
  EXPECT_NEAR(run.last("block.tilt"), 90, 0.1);
  EXPECT_THAT(run.warnings, Contains(HasSubstr("no equilibrium near by")));
}

TEST(Statics, TellsOfAFallThatOneSolveLeapsThrough) {
  const History run = simulate(
      block_scene,
      {"time={ integrator = 'static', step = 0.02, duration = 1 }", "mu=0.4", "young=1e8", "probes={}",
       "solids.block.box={ size = [0.05, 0.2, 0.1], cells = [2, 2, 2] }",
       "obstacles.ground.motion.rotate={ axis = [0, 0, -1], degrees = '16 * t', pivot = [0, 0, 0] }"});
  EXPECT_THAT(run.warnings,
              ::testing::Contains(HasSubstr("at t = 0.88 s 'block' had no equilibrium near by")));
}

TEST(Statics, APlatformCarriesItsLoadInAnyStepWithoutWork) {
  constexpr const char* platform = R"toml(
    parameters.stride = 0
    time = { integrator = "static", step = 0.25, duration = 1 }
    contact.friction = 0.3
    obstacles.platform = { plane = {}, motion.translate = ["4 * stride * t", 0, 0] }
  )toml";
  const std::string load = "{ box.size = [0.1, 0.02, 0.1], translate = [0, 0.01, 0], ";
  for (const std::string& body :
       {"rigids.load=" + load + "mass = 0.2 }",
        "solids.load=" + load + "material = { young = 2e11, poisson = 0.3, density = 1000 } }"}) {
    for (const double stride : {0.01, 0.5}) {
      const History run = simulate(platform, {body, fmt::format("stride={}", stride)});
      EXPECT_NEAR(run.last("load.x"), 4 * stride, 1e-8) << body;
      EXPECT_NEAR(run.last("external_work"), 0, 1e-8) << body;
    }
  }
}

/// A steel block and a rigid one, each of which lies on the plane y = 0 around x = 0.2.
std::vector<std::string> hard_loads() {
  const std::string load = "{ box.size = [0.05, 0.03, 0.05], translate = [0.2, 0.015, 0], ";
  return {"rigids.load=" + load + "mass = 0.6 }",
          "solids.load=" + load + "material = { young = 2e11, poisson = 0.3, density = 7800 } }"};
}

TEST(Statics, ASinkingPlatformCarriesAHardLoadIfItHasFriction) {
  constexpr const char* platform = R"toml(
    parameters = { wait = 0, mu = 0 }
    time = { integrator = "static", step = 0.25, duration = 2 }
    contact.friction = "mu"
    obstacles.platform = { plane = {}, motion.translate = ["0.3 * max(t - wait, 0)", "-0.3 * max(t - wait, 0)", 0] }
  )toml";
  for (const std::string& body : hard_loads()) {
    for (const double wait : {0, 1}) {
      for (const double mu : {0.0, 0.15}) {
        const History run =
            simulate(platform, {body, fmt::format("wait={}", wait), fmt::format("mu={}", mu)});
        const double travel = 0.3 * (2 - wait);
        EXPECT_NEAR(run.last("load.x"), 0.2 + (mu > 0 ? travel : 0), 1e-6) << body << wait << mu;
        EXPECT_NEAR(run.last("load.y"), 0.015 - travel, 1e-6) << body << wait << mu;
      }
    }
  }
}

TEST(Statics, ATiltingPlaneCarriesAHardLoadBelowTheAngleOfFriction) {
  constexpr const char* plane = R"toml(
    time = { integrator = "static", step = 0.25, duration = 1 }
    contact.friction = 0.5
    obstacles.plane = { plane = {}, motion.rotate = { axis = [0, 0, 1], degrees = "24 * t" } }
  )toml";
  const Vector3 end = rotation_about(Vector3::UnitZ(), 24 * degree) * Vector3(0.2, 0.015, 0);
  for (const std::string& body : hard_loads()) {
    const History run = simulate(plane, {body});
    // A rigid body's centre moves along chords, and so errs by up to r θ³ / 12 in each of the four steps.
    const double error = body.starts_with("rigids") ? 4 * 0.2 * std::pow(6 * degree, 3) / 12 : 1e-6;
    EXPECT_NEAR(run.last("load.x"), end.x(), error) << body;
    EXPECT_NEAR(run.last("load.y"), end.y(), error) << body;
  }
}

TEST(Statics, ARigidBodyKeepsItsPlaceOnATurntable) {
  constexpr const char* table = R"toml(
    time = { integrator = "static", step = 1, duration = 18 }
    contact.friction = 0.5
    rigids.load = { box.size = [0.04, 0.03, 0.04], translate = [0.2, 0.015, 0], mass = 0.4 }
  )toml";
  for (const char* support :
       {"obstacles.table={ plane = {}, motion.rotate = { axis = [0, 1, 0], degrees = '10 * t' } }",
        "rigids.table={ box.size = [1, 0.1, 1], translate = [0, -0.05, 0], mass = 1, free = [], "
        "motion.rotate = { axis = [0, 1, 0], degrees = '10 * t' } }"}) {
    const History run = simulate(table, {support});
    // To leading order its centre lags by r θ³ / 12 in each step, since it moves along chords.
    const double lag = 18 * 0.2 * std::pow(10 * degree, 3) / 12;
    EXPECT_NEAR(std::hypot(run.last("load.x") + 0.2, run.last("load.z")), lag, 0.1 * lag) << support;
    EXPECT_NEAR(run.last("friction_loss"), 0, 1e-5) << support;
  }
}

TEST(Statics, ALoadLandsBeforeItsPlatformMoves) {
  constexpr const char* platform = R"toml(
    time = { integrator = "static", step = 0.25, duration = 1 }
    contact.friction = 0.5
    obstacles.platform = { plane = {}, motion.translate = ["0.3 * t", "-0.1 * t", 0] }
  )toml";
  for (const std::string& body : hard_loads()) {
    EXPECT_NEAR(simulate(platform, {body, "obstacles.platform.translate=[0, -0.01, 0]"}).last("load.x"), 0.5,
                1e-6)
        << body;
    EXPECT_NEAR(
        simulate(platform,
                 {body, "obstacles.platform.translate=[0, -0.01, 0]",
                  "contact.friction={ formula = '0.3 + 0.2 * exp(-slip_speed / 0.01) + 0.1 * slip_speed' }"})
            .last("load.x"),
        0.5, 1e-6)
        << body;
    EXPECT_NEAR(simulate(platform, {body, "world.gravity_ramp=0.3"}).last("load.x"), 0.5, 1e-6) << body;
  }
}

TEST(Statics, SteelJawsCarryWhatTheyCanJustHold) {
  // Friction can bear 6 N, and the cube weighs 4.9 N.
  const History run = simulate(R"toml(
    world.gravity = [0, "-9.81 * smoothstep(0.25, 1, t)", 0]
    time = { integrator = "static", step = 0.25, duration = 2 }
    contact.friction = 0.3
    solids.cube = { box = { size = [0.04, 0.04, 0.04], cells = [2, 2, 2] }, material = { young = 2e11, poisson = 0.3, density = 7800 } }
    solids.left = { box = { size = [0.005, 0.02, 0.02], cells = [1, 2, 2] }, translate = [-0.0225, 0, 0], material = { young = 2e11, poisson = 0.3, density = 7800 } }
    solids.right = { box = { size = [0.005, 0.02, 0.02], cells = [1, 2, 2] }, translate = [0.0225, 0, 0], material = { young = 2e11, poisson = 0.3, density = 7800 } }
    pins.fixed = { body = "left", where = "x < -0.0249", settle = 1, motion.translate = [0, "0.1 * t", "0.05 * t"] }
    pins.closing = { body = "right", where = "x > 0.0249", free = ["x"], force = [-10, 0, 0], settle = 1, motion.translate = [0, "0.1 * t", "0.05 * t"] }
  )toml");
  EXPECT_NEAR(run.last("cube.y"), 0.1, 1e-6);
  EXPECT_NEAR(run.last("cube.z"), 0.05, 1e-6);
}

TEST(Statics, APlatformCarriesASheetWithABlockOnIt) {
  const History run = simulate(block_on_sheet, {"time={ integrator = 'static', step = 0.5, duration = 1 }",
                                                "obstacles.floor.motion.translate=['0.2 * t', 0, 0]"});
  EXPECT_NEAR(run.last("sheet.x"), 0.2, 1e-4);
  EXPECT_NEAR(run.last("block.x"), 0.2, 1e-4);
}

TEST(Statics, TheMassOfADrivenBodyDoesNoWork) {
  // The block must drop first, which takes several attempts.
  const History run =
      simulate(block_scene, at_rest({"solids.block.translate.1=0.11", "probes={}",
                                     "rigids.far={ sphere.radius = 0.1, translate = [5, 1, 0], mass = 100, "
                                     "free = [], motion.translate = ['t', 0, 0] }"}));
  EXPECT_NEAR(run.last("external_work"), 2 * g * 0.01, 2 * g * 0.005);
}

TEST(Statics, SoftFingersLiftARigidBodyInLongSteps) {
  constexpr const char* gripper = R"toml(
    world.gravity = [0, "-9.81 * smoothstep(0.1, 0.3, t)", 0]
    time = { integrator = "static", step = 0.05, duration = 0.6 }
    contact.friction = 0.5
    rigids.object = { mass = 0.1 }
    pins.fixed = { body = "left", where = "x < -0.0249", motion.translate = [0, "0.1 * smoothstep(0.3, 0.9, t)", 0] }
    [pins.closing]
    body = "right"
    where = "x > 0.0249"
    free = ["x"]
    force = ["-10 * smoothstep(0, 0.1, t)", 0, 0]
    motion.translate = [0, "0.1 * smoothstep(0.3, 0.9, t)", 0]
    [solids.left]
    box = { size = [0.005, 0.02, 0.02], cells = [1, 2, 2] }
    translate = [-0.0225, 0, 0]
    material = { young = 1e6, poisson = 0.4, density = 1000 }
    [solids.right]
    box = { size = [0.005, 0.02, 0.02], cells = [1, 2, 2] }
    translate = [0.0225, 0, 0]
    material = { young = 1e6, poisson = 0.4, density = 1000 }
  )toml";
  for (const char* shape : {"rigids.object.box.size=[0.04, 0.04, 0.04]", "rigids.object.sphere.radius=0.02"})
    EXPECT_NEAR(simulate(gripper, {shape}).last("object.y"), 0.05, 2e-4) << shape;
}

TEST(Statics, GivesTheForceThatFrictionCannotBear) {
  // The block weighs 19.62 N.
  const Overrides pushed{"time={ integrator = 'static', step = 0.1, duration = 1 }", "mu=0.5",
                         "loads.push={ body = 'block', where = 'y < 1e-9', force = ['9.84 * t', 0, 0] }"};
  EXPECT_THAT([&] { simulate(block_scene, pushed); },
              ::testing::ThrowsMessage<SimulationError>(HasSubstr("net force of (0.03, 0, 0) N")));
}

TEST(Statics, FrictionRemembersTheLoadPath) {
  // The top goes out and back. The base slides both ways, and so stays sheared against the way back.
  const History run =
      simulate(block_scene,
               at_rest({"world.gravity=[0, 0, 0]", "time.step=0.05", "young=1e6",
                        "pins.top={ body = 'block', where = 'y > 0.01', free = ['y'], force = [0, -10, 0], "
                        "motion.translate = ['0.01 * min(t, 1 - t)', 0, 0] }"}));
  EXPECT_NEAR(run["top.fx"][10], 3, 1e-3);
  EXPECT_NEAR(run.last("top.fx"), -3, 1e-3);
  EXPECT_NEAR(run.last("friction_loss") / (3 * 0.01), 1, 0.1);
}

// Code_Aster's case SSNV128, from a round robin of the GRECO group.
TEST(Statics, ThePublishedPlateSlipsAsItShould) {
  const History run = simulate(
      octant,
      {"time.step=0.1", "contact.friction=1", "obstacles.floor.plane={}",
       ("solids.cube={ box = { size = [0.04, 0.04, 0.00125], cells = [32, 32, 1] }, translate = "
        "[0.02, 0.02, 0], "
        "material = { model = 'linear', young = 1.3e11, poisson = 0.2, density = 7800 } }"),
       ("pins={ flat = { body = 'cube', where = '1', axes = ['z'] }, mirror = { body = 'cube', where "
        "= 'x > 0.03999', axes = ['x'] } }"),
       ("loads={ top = { body = 'cube', where = 'y > 0.03999', pressure = '5e7 * t' }, "
        "side = { body = 'cube', where = 'x < 1e-6', pressure = '1.5e8 * t' } }"),
       ("probes={ a = { body = 'cube', at = [0, 0, 0] }, b = { body = 'cube', at = [0.00125, 0, 0] }, "
        "c = { body = 'cube', at = [0.005, 0, 0] }, d = { body = 'cube', at = [0.0075, 0, 0] }, "
        "e = { body = 'cube', at = [0.01125, 0, 0] } }")});
  for (const auto& [probe, slip] :
       {std::pair("a.x", 28.6e-6), {"b.x", 27.2e-6}, {"c.x", 22.8e-6}, {"d.x", 19.8e-6}, {"e.x", 15.0e-6}})
    EXPECT_NEAR((run.last(probe) - run[probe][0]) / slip, 1, 0.03) << probe;
  EXPECT_THAT(run.warnings, IsEmpty());
}

TEST(Rollers, LeaveABarFreeToNarrow) {
  for (const std::string integrator : {"static", "backward-euler"}) {
    const History run =
        simulate(octant, {"time={ step = 100, duration = 300, integrator = '" + integrator + "' }",
                          "pins.pull={ body = 'cube', where = 'x > 0.099', axes = ['x'], motion.translate = "
                          "['1e-5 * min(t, 100)', 0, 0] }"});
    EXPECT_NEAR(run.last("pull.fx"), 100, 1e-5);
    EXPECT_NEAR(run.last("across.fx"), -100, 1e-5);
    EXPECT_EQ(run.last("below.fx"), 0);
    EXPECT_NEAR(run.last("corner.y"), 0.1 * (1 - 0.3 * 0.01), 1e-10);
    EXPECT_NEAR(run.last("external_work"), integrator == "static" ? 0.05 : 0.1, 1e-6);
  }
}

TEST(Rollers, ShareAnAxisOnlyWhileBothKeepStill) {
  const std::string clamp = "pins.clamp={ body = 'cube', where = 'x > 0.099'";
  const History run = simulate(octant, {"world.gravity=[0, -9.81, 0]", clamp + " }"});
  EXPECT_NEAR(run.last("below.fy") + run.last("clamp.fy"), g, 1e-6);
  EXPECT_THAT(refusal([&] { simulate(octant, {clamp + ", motion.translate = [0, 't', 0] }"}); }),
              HasSubstr("already holds"));
  EXPECT_THAT(refusal([] { simulate(octant, {"pins.below.motion.translate=['t', 0, 0]"}); }),
              HasSubstr("holds nothing"));
  EXPECT_THAT(refusal([] { simulate(octant, {"pins.below.axes=[]"}); }), HasSubstr("is empty"));
}

TEST(Interference, PushesASolidOutOfAShapeOverItsTime) {
  const Overrides wall{"obstacles.wall={ plane.normal = [-1, 0, 0], translate = [0.099, 0, 0] }",
                       "contact.friction=0", "time.step=0.25"};
  EXPECT_THAT(refusal([&] { simulate(octant, wall); }), HasSubstr("contact.interference"));
  Overrides fit = wall;
  fit.emplace_back("contact.interference=0.5");
  const History run = simulate(octant, fit);
  EXPECT_NEAR(run["wall.fx"][1], -50, 5.1);
  EXPECT_NEAR(run["wall.fx"][2], -100, 1e-5);
  EXPECT_NEAR(run.last("external_work") / 0.05, 1, 0.06);
  EXPECT_THAT(run.warnings, IsEmpty());
}

History press_fit(double overlap, const std::string& contact, const std::string& step) {
  return simulate(octant, {contact, step, "solids.cube.material.poisson=0",
                           ("solids.other={ box = { size = [0.1, 0.1, 0.1], cells = [2, 2, 2] }, translate = "
                            "[0.15, 0.05, 0.05], "
                            "material = { model = 'linear', young = 2e6, poisson = 0, density = 1000 } }"),
                           "solids.other.translate.0=" + std::to_string(0.15 - overlap),
                           "pins.far={ body = 'other', where = 'x > 0.196' }"});
}

constexpr double fit_stiffness = 1 / (1 / 1e5 + 1 / 2e5);

// The two skins add up to about 0.5 mm.
TEST(Interference, TwoSolidsShareTheOverlap) {
  for (const double overlap : {3e-3, 3e-4, 1e-4, 1e-5}) {
    const History run = press_fit(overlap, "contact={ friction = 0, interference = 0.5 }", "time.step=0.25");
    EXPECT_NEAR(run.last("across.fx") / (overlap * fit_stiffness), 1, 5e-5) << overlap;
    EXPECT_THAT(run.warnings, IsEmpty());
  }
}

TEST(Interference, AMeshObstacleWithAThickSkinIsClearInTime) {
  const TempFolder folder;
  const std::string wall = folder.write("wall.obj", obj_text(box_surface({0.2, 0.2, 0.2}))).string();
  for (const double overlap : {1e-4, 6e-4, 1e-3, 2e-3, 4e-3}) {
    const History run = simulate(
        octant,
        {"contact={ friction = 0, interference = 0.5 }", "time.step=0.25",
         fmt::format("obstacles.wall={{ mesh = '{}', translate = [{}, 0.05, 0.05] }}", wall, 0.2 - overlap)});
    EXPECT_NEAR(run["wall.fx"][2] / (overlap * 1e5), -1, 1e-4) << overlap;
    EXPECT_THAT(run.warnings, IsEmpty());
  }
}

TEST(Interference, ADeepFitLeavesAShallowOneAlone) {
  const std::string cube =
      "box = { size = [0.1, 0.1, 0.1], cells = [2, 2, 2] }, material = { model = 'linear', young = 1e6, "
      "poisson = 0, density = 1000 }";
  Overrides pairs{"contact={ friction = 0, interference = 0.5 }", "time.step=0.25",
                  "solids.cube.material.poisson=0"};
  const auto add = [&](const char* name, double x, double y, const char* held) {
    pairs.push_back(fmt::format("solids.{}={{ {}, translate = [{}, {}, 0.05] }}", name, cube, x, y));
    pairs.push_back(fmt::format("pins.{0}_end={{ body = '{0}', where = '{1}' }}", name, held));
  };
  add("deep", 0.147, 0.05, "x > 0.196");
  add("left", 0.05, 0.3, "x < 1e-9");
  add("right", 0.1497, 0.3, "x > 0.196");
  const History run = simulate(octant, pairs);
  EXPECT_NEAR(run["across.fx"][2], 150, 0.01);
  EXPECT_NEAR(run["left_end.fx"][2], 15, 0.001);
  EXPECT_THAT(run.warnings, IsEmpty());
}

TEST(Interference, AnOverlapWithinTheSkinsIsNamedAndGoesWhole) {
  for (const auto& [overlap, is_mortar] : {std::pair(1e-4, false), {2e-4, false}, {2e-4, true}}) {
    const History run = press_fit(overlap, fmt::format("contact={{ friction = 0, mortar = {} }}", is_mortar),
                                  "time.step=0.05");
    EXPECT_NEAR(run.last("across.fx") / (overlap * fit_stiffness), 1, 1e-3) << overlap;
    EXPECT_THAT(run.warnings, ::testing::Contains(HasSubstr(" m inside '")));
  }
}

}  // namespace
}  // namespace slipstick::testing
