// Friction that depends on speed, pressure, place, direction and history, against rigid sliders.

#include "tests/support/files.h"
#include "tests/support/history.h"

namespace slipstick::testing {
namespace {

/// 1.6 kg on 0.04 m².
constexpr const char* low_slab = R"toml(
parameters = { angle = 0, speed = 0 }
world.gravity = ["9.81 * sin(angle*deg)", "-9.81 * cos(angle*deg)", 0]
time = { step = 0.01, duration = 0.4 }
obstacles.ground.plane = {}
[solids.slab]
box = { size = [0.2, 0.04, 0.2], cells = [2, 1, 2] }
translate = [0, 0.02, 0]
velocity = ["speed", 0, 0]
material = { young = 1e7, poisson = 0.3, density = 1000 }
damping.stiffness = 0.005
)toml";

constexpr const char* strengthening = "'0.3 + 0.05 * log(1 + slip_speed / 0.001)'";
constexpr const char* ageing = "{ law = 'rate-state', mu0 = 0.6, a = 0.01, b = 0.015, v0 = 1e-3, dc = 1e-3 }";
constexpr const char* track =
    "solids.track={ box = { size = [0.8, 0.04, 0.3], cells = [13, 1, 3] }, translate = [0.2, -0.02, 0], "
    "material = "
    "{ young = 1e9, poisson = 0.3, density = 1000 } }";
constexpr const char* held_track = "pins.base={ body = 'track', where = 'y < -0.03' }";

History slide(const std::string& friction, Overrides overrides) {
  overrides.push_back("contact.friction=" + friction);
  return simulate(low_slab, overrides);
}

double terminal_speed() { return 0.001 * std::expm1((std::tan(25 * degree) - 0.3) / 0.05); }

TEST(FrictionLaws, EachAbleMethodSolvesEachKind) {
  for (const ContactMethodEntry& method : contact_methods()) {
    SCOPED_TRACE(method.name);
    const auto by_method = [&](const std::string& friction, Overrides overrides) {
      overrides.insert(overrides.end(),
                       {"contact.method=" + method.name,
                        method.corrects_positions ? "time.substeps=auto" : "time.substeps=1"});
      const History run = slide(friction, overrides);
      EXPECT_TRUE(run.converged()) << friction;
      return run;
    };
    if (!method.takes_friction_laws) {
      EXPECT_THAT(refusal([&] { by_method(strengthening, {}); }),
                  HasSubstr("the " + method.name + " method"));
      continue;
    }
    const double tolerance = method.solves_exact_cone ? 2e-3 : 2e-2;
    EXPECT_NEAR(by_method(strengthening, {"angle=25"}).last("slab.vx") / terminal_speed(), 1, tolerance);
    EXPECT_NEAR(by_method("'100 / contact_pressure'", {"speed=3"}).late_rate("slab.vx") / (-100 * 0.04 / 1.6),
                1, 0.02);
    const History backward =
        by_method("{ along = 0.2, backward = 0.4, across = 0.9, direction = [-1, 0, 0] }", {"speed=3"});
    EXPECT_NEAR(backward.late_rate("slab.vx") / (-0.4 * g), 1, tolerance);
    const double steady = 0.6 - 0.005 * std::log(1.2 / 1e-3);
    EXPECT_NEAR(by_method(ageing, {"speed=3"}).late_rate("slab.vx") / (-steady * g), 1, 0.01);
  }
}

TEST(FrictionLaws, TheTerminalSpeedHoldsForLongStepsClothAndTwoBodies) {
  const std::vector<Overrides> variants{{"time={ step = 0.5, duration = 5 }"},
                                        {"time.integrator=bdf2"},
                                        {"time.integrator=newmark"},
                                        {"contact.newton.dense_limit=0"},
                                        {"obstacles={}", track, held_track},
                                        {"obstacles={}", track, held_track, "solids.slab.order=2"},
                                        {"solids={}", "contact.tolerance=1e-7",
                                         "cloths.slab={ grid = { size = [0.2, 0.2], cells = [4, 4] }, "
                                         "thickness = 0.002, translate = [0, 0.001, 0], "
                                         "material = { young = 1e5, poisson = 0.3, density = 200 } }"}};
  for (Overrides overrides : variants) {
    overrides.emplace_back("angle=25");
    const History run = slide(strengthening, overrides);
    EXPECT_TRUE(run.converged()) << overrides.front();
    // Under Newmark the normal force alternates from step to step.
    EXPECT_NEAR(run["slab.vx"].tail(2).mean() / terminal_speed(), 1, 2e-3)
        << ::testing::PrintToString(overrides);
  }
}

TEST(FrictionLaws, ClothReachesItsTerminalSpeedWithoutAMatrix) {
  const History run =
      slide(strengthening,
            {"solids={}", "angle=25", "contact.tolerance=1e-4",
             "cloths.slab={ grid = { size = [0.2, 0.2], cells = [6, 6] }, thickness = 0.002, "
             "translate = [0, 0.001, 0], material = { young = 1e5, poisson = 0.3, density = 200 } }"});
  EXPECT_FALSE(run.solvers.contains("newton"));
  EXPECT_NEAR(run.last("slab.vx") / terminal_speed(), 1, 2e-3);
}

TEST(FrictionLaws, UnderAStribeckCurveABodyAtRestStaysAndAMovingOneGoesOn) {
  const std::string stribeck = "'0.3 + 0.4 * exp(-slip_speed / 0.002)'";
  EXPECT_NEAR(slide(stribeck, {"angle=25"}).last("slab.vx"), 0, 1e-8);
  EXPECT_NEAR(slide(stribeck, {"angle=25", "speed=0.2"}).late_rate("slab.vx"),
              g * (std::sin(25 * degree) - 0.3 * std::cos(25 * degree)), 1e-4);
}

TEST(FrictionLaws, AShearStrengthActsOnTheAreaBetweenTwoBodies) {
  for (const char* mortar : {"contact.mortar=false", "contact.mortar=true"}) {
    const History run = slide("'min(100 / contact_pressure, 5)'",
                              {"speed=0.5", "time.duration=0.1", "obstacles={}", track, held_track, mortar,
                               "solids.slab.box.cells=[6, 1, 6]", "solids.slab.material.young=1e5",
                               "solids.track.box.cells=[4, 1, 2]"});
    EXPECT_NEAR(run.late_rate("slab.vx") / (-100 * 0.04 / 1.6), 1, 0.03) << mortar;
  }
}

TEST(FrictionLaws, APressureLawSettlesOnRedundantContacts) {
  const History run = simulate(R"toml(
    world.gravity = [0, 0, 0]
    time = { step = 0.02, duration = 0.1, halving = false }
    contact.friction = "0.2 * (max(contact_pressure, 1) / 1e4)^(-1/3)"
    pins.drive = { body = "pad", where = "y > 0.0039", axes = ["x", "z"], motion.translate = ["0.05 * t", 0, 0] }
    pins.base = { body = "track", where = "y < -0.0039" }
    loads.lid = { body = "pad", where = "y > 0.0039", pressure = 8e4 }
    [solids.pad]
    box = { size = [0.04, 0.004, 0.04], cells = [10, 1, 10] }
    translate = [0, 0.002, 0]
    material = { young = 8e7, poisson = 0, density = 1000 }
    [solids.track]
    box = { size = [0.2, 0.004, 0.1], cells = [14, 1, 7] }
    translate = [0, -0.002, 0]
    material = { young = 8e7, poisson = 0, density = 1000 }
  )toml");
  EXPECT_TRUE(run.converged());
  // Uneven pressures lower the force a little, since the law is concave.
  EXPECT_NEAR(run.last("drive.fx") / (0.1 * 8e4 * 0.04 * 0.04), 1, 0.05);
}

TEST(FrictionLaws, AFineTrackAddsNoAreaToACoarseSlider) {
  for (const char* mortar : {"contact.mortar=false", "contact.mortar=true"}) {
    const History run = slide("'min(100 / contact_pressure, 5)'",
                              {"speed=0.5", "time.duration=0.06", "obstacles={}", track, held_track, mortar,
                               "solids.slab.box.cells=[1, 1, 1]", "solids.track.box.cells=[16, 1, 6]"});
    EXPECT_TRUE(run.converged()) << mortar;
    EXPECT_NEAR(run.late_rate("slab.vx") / (-100 * 0.04 / 1.6), 1, 0.03) << mortar;
  }
}

TEST(FrictionLaws, RemeshingKeepsTheState) {
  const History run =
      slide(ageing, {"solids={}", "time.duration=0.2",
                     "cloths.slab={ grid = { size = [0.2, 0.2], cells = [6, 6] }, thickness = 0.002, "
                     "translate = [0, 0.001, 0], remesh.size = [0.02, 0.1], "
                     "material = { young = 1e5, poisson = 0.3, density = 200 } }"});
  ASSERT_LT(run.last("slab.elements"), 72);
  // At rest the age grows with time, from dc / v0.
  EXPECT_NEAR(run.end.friction_states[0].minCoeff(), 1.2, 1e-6);
  EXPECT_NEAR(run.end.friction_states[0].maxCoeff(), 1.2, 1e-6);
}

TEST(FrictionLaws, APatternAndAClockSwitchFrictionOn) {
  EXPECT_NEAR(slide("'t > 0.105 ? 0.5 : 0'", {"speed=3"}).last("slab.vx"), 3 - 0.3 * 0.5 * g, 1e-4);
  const History run = slide("'x > 0.3 ? 0.5 : 0'", {"speed=3"});
  EXPECT_NEAR(run["slab.vx"][6], 3, 1e-9);
  EXPECT_NEAR(run.late_rate("slab.vx"), -0.5 * g, 1e-3);
}

TEST(FrictionLaws, ADirectionTurnsWithTheSecondOfAPair) {
  const std::string ratchet = "{ along = 0.1, backward = 0.4, across = 0.7, direction = [1, 0, 0] }";
  const auto friction_under = [&](const std::string& between) {
    return slide("0", {"speed=1.7", "obstacles={}", track, held_track, "time.duration=0.2",
                       "contact.pairs=[{ between = " + between + ", friction = " + ratchet + " }]"})
               .late_rate("slab.vx") /
           -g;
  };
  EXPECT_NEAR(friction_under("['slab', 'track']"), 0.1, 1e-3);
  EXPECT_NEAR(friction_under("['track', 'slab']"), 0.4, 1e-3);
  // The ground turns a quarter under the slab while that is in the air.
  const History turned = slide(
      ratchet, {"speed=4", "solids.slab.translate.1=0.025",
                "obstacles.ground.motion.rotate={ axis = [0, 1, 0], degrees = '90 * min(t / 0.01, 1)' }"});
  EXPECT_NEAR(turned.late_rate("slab.vx") / -g, 0.7, 1e-3);
}

TEST(FrictionLaws, TheStateFollowsASliderFromFaceToFace) {
  // It starts steady at 1 mm/s, and is dragged at 0.1 m/s over three cells of the track, and two renewal
  // lengths.
  for (const std::string law : {"rate-state", "rate-state-slip"}) {
    const History run = slide("{ law = '" + law + "', mu0 = 0.6, a = 0.02, b = 0.03, v0 = 1e-3, dc = 0.1 }",
                              {"obstacles={}", track, held_track, "world.gravity=[0, 0, 0]",
                               "time={ integrator = 'static', step = 0.05, duration = 2 }",
                               "pins.top={ body = 'slab', where = 'y > 0.03', free = ['y'] }",
                               "pins.top.force=[0, -10, 0]", "pins.top.motion.translate=['0.1 * t', 0, 0]"});
    const double age =
        law == "rate-state" ? std::log(0.01 + 0.99 * std::exp(-2)) : std::log(100) * std::expm1(-2);
    EXPECT_NEAR(run.last("top.fx") / 10, 0.6 + 0.02 * std::log(100) + 0.03 * age, 5e-4) << law;
  }
}

TEST(FrictionLaws, ATableIsLinearBetweenItsRowsInItsOwnUnits) {
  const TempFolder folder;
  const auto file = folder.write("mu.csv", "slip_speed (mm/s);mu\r\n100;0,6\r\n0;0,2\r\n");
  EXPECT_NEAR(slide("'" + file.string() + "'", {"angle=25"}).last("slab.vx"),
              (std::tan(25 * degree) - 0.2) / 4, 1e-5);
  EXPECT_NEAR(
      slide("{ table = [{ contact_pressure = 1e4, mu = 0.2 }, { contact_pressure = 2e4, mu = 0.1 }] }",
            {"speed=3"})
          .late_rate("slab.vx"),
      -0.2 * g, 1e-4);
}

TEST(FrictionLaws, AParameterHidesAVariable) {
  EXPECT_NEAR(slide("'slip_speed / 10 + 0 * t'", {"speed=3", "parameters.slip_speed=2"}).late_rate("slab.vx"),
              -0.2 * g, 1e-4);
}

TEST(FrictionLaws, BadOnesAreNamed) {
  for (const std::string formula : {"0.5 - slip_speed", "sqrt(x - 5)"}) {
    try {
      slide("'" + formula + "'", {"speed=3"});
      ADD_FAILURE() << formula;
    } catch (const SimulationError& error) {
      EXPECT_THAT(error.what(), AllOf(HasSubstr(formula), HasSubstr("'slab' and 'ground'")));
    }
  }
  const std::map<std::string, std::string> causes{
      {"'slip_sped + t'", "unknown name"},
      {"{ along = 0.2, across = 0.3 }", "lacks 'direction'"},
      {"{ law = 'rate-state', mu0 = 0.6 }", "lacks 'a'"},
      {"{ static = 0.5, kinetic = 0.4, a = 1 }", "does not apply"}};
  for (const auto& cause : causes)
    EXPECT_THAT(refusal([&] { slide(cause.first, {}); }), HasSubstr(cause.second));
}

}  // namespace
}  // namespace slipstick::testing
