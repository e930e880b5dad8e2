// Every method on the same scenes.

#include "geometry/calculus/rotation.h"
#include "src/run/run.h"
#include "tests/support/files.h"
#include "tests/support/history.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

const std::vector<std::string> exact_methods{"auto", "multipliers", "gauss-seidel", "admm", "pd"};
const std::vector<std::string> pyramid_methods{"lcp", "staggered"};

History by(const std::string& method, Overrides overrides) {
  overrides.push_back("contact.method=" + method);
  return simulate(block_scene, overrides);
}

TEST(Methods, EachSticksSlidesAndTopples) {
  const double acceleration = g * (std::sin(25 * degree) - 0.3 * std::cos(25 * degree));
  for (const std::string method :
       {"newton", "multipliers", "lcp", "staggered", "gauss-seidel", "admm", "pd"}) {
    SCOPED_TRACE(method);
    const History stick = by(method, {"angle=15", "mu=0.4"});
    EXPECT_LT(std::abs(stick.late_rate("base.x")), 1e-8);
    const History slide = by(method, {"angle=25"});
    EXPECT_NEAR(slide.late_rate("block.vx"), acceleration, 1e-6);
    EXPECT_TRUE(stick.converged() && slide.converged());
    EXPECT_EQ(by(method, {"angle=35", "mu=0.9"}).outcome, "topple");
  }
}

TEST(Methods, SparseNewtonSticksAndSlidesByCoulomb) {
  const History slide = by("newton", {"angle=25", "contact.newton.dense_limit=0"});
  EXPECT_NEAR(slide.late_rate("block.vx"), g * (std::sin(25 * degree) - 0.3 * std::cos(25 * degree)), 1e-6);
  const History stick = by("newton", {"angle=15", "mu=0.4", "contact.newton.dense_limit=0"});
  EXPECT_LT(std::abs(stick.late_rate("base.x")), 1e-8);
  EXPECT_TRUE(stick.converged() && slide.converged());
}

TEST(Methods, ANamedOneSolvesRedundantContactsByItself) {
  // Faces of unequal meshes meet at far more points than they have freedoms.
  const std::string stack = R"toml(
    time = { step = 0.01, duration = 0.1 }
    contact = { friction = 1, pairs = [{ between = ["top", "base"], friction = 0.3 }] }
    obstacles.floor.plane = {}
    solids.base = { box = { size = [0.3, 0.05, 0.2], cells = [7, 1, 5] }, translate = [0, 0.025, 0], material = { young = 1e8, poisson = 0.3, density = 1000 } }
    solids.top = { box = { size = [0.1, 0.02, 0.1], cells = [4, 1, 4] }, translate = [-0.05, 0.06, 0.003], velocity = [0.6, 0, 0], material = { young = 1e8, poisson = 0.3, density = 1000 } }
  )toml";
  for (const std::string method : {"newton", "multipliers"}) {
    const History run = simulate(stack, {"contact.method=" + method});
    EXPECT_EQ(run.solvers, (std::map<std::string, long>{{method, 10}}));
    EXPECT_TRUE(run.converged()) << method;
    EXPECT_NEAR(run.last("top.vx"), 0.6 - 0.3 * g * 0.1, 1e-3) << method;
  }
}

TEST(Methods, MultipliersSolveAContactOnAPinsFreeAxis) {
  // The whole block is one unknown along y, which a force presses on the ground.
  const History run =
      by("multipliers", {"world.gravity=[0, 0, 0]", "time.duration=0.05",
                         "pins.all={ body = 'block', where = 'y < 1', free = ['y'], force = [0, -5, 0] }"});
  EXPECT_TRUE(run.converged());
  EXPECT_NEAR(run.last("ground.fy"), 5, 1e-6);
}

TEST(Methods, ExactOnesAgreeOnRandomDropsIntoACorner) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Overrides drop{"probes={}",
                         "young=3e5",
                         "time.duration=0.3",
                         fmt::format("mu={}", random.between(0, 0.6)),
                         "solids.block.translate.1=0.14",
                         "solids.block.rotate={ degrees = 25, axis = " + toml(random.vector()) + " }",
                         "solids.block.velocity=[1, 0, 0]",
                         "obstacles.wall={ plane.normal = [-1, 0.2, 0], translate = [0.14, 0, 0] }"};
    const History newton = by("newton", drop);
    ASSERT_LT(newton["wall.fx"].minCoeff(), -1);
    for (const std::string& method : exact_methods) {
      const History run = by(method, drop);
      EXPECT_LE(run["residual"].maxCoeff(), 1e-8) << method << seed;
      EXPECT_LT((run.end.displacement - newton.end.displacement).cwiseAbs().maxCoeff(), 1e-7)
          << method << seed;
    }
  }
}

TEST(Methods, AStaticStepLeavesNoPenetration) {
  for (const std::string& method : exact_methods) {
    const History run = by(
        method, {"world.gravity=[0, 0, 0]", "time={ step = 1000, duration = 1000 }",
                 "pins.top={ body = 'block', where = 'y > 0.19', motion.translate = [0, '-1e-6 * t', 0] }"});
    EXPECT_TRUE(run.converged()) << method;
    EXPECT_LT(run.last("penetration"), 1e-9) << method;
  }
}

TEST(Methods, APyramidsFrictionActsAlongItsNearestCorner) {
  // At a heading of 10 degrees, a square pyramid brakes along x only.
  const double pull = g * std::sin(25 * degree);
  const double brake = 0.1 * g * std::cos(25 * degree);
  for (const std::string& method : pyramid_methods) {
    const History run = by(method, {"angle=25", "mu=0.1", "heading=10", "contact." + method + ".facets=4"});
    EXPECT_NEAR(run.late_rate("block.vx"), pull * std::cos(10 * degree) - brake, 1e-6) << method;
    EXPECT_NEAR(run.late_rate("block.vz"), pull * std::sin(10 * degree), 1e-6) << method;
    EXPECT_TRUE(run.converged());
    EXPECT_GT(run.last("residual"), 1e-3) << "it is measured against the exact cone";
  }
}

TEST(Methods, PublishedProjectiveDynamicsSuitsASoftBodyAndNotAStiffOne) {
  const Overrides published{"angle=10",
                            "mu=0.05",
                            "time.duration=0.2",
                            "contact.pd.accelerated=false",
                            "contact.max_iterations=1000",
                            "solids.block.material.model=arap",
                            "solids.block.damping={}",
                            "time.step=0.002"};
  Overrides soft = published;
  soft.emplace_back("young=1e5");
  const History run = by("pd", soft);
  EXPECT_TRUE(run.converged());
  EXPECT_NEAR(run.last("block.x"), by("newton", soft).last("block.x"), 1e-9);
  EXPECT_FALSE(by("pd", published).converged());
}

TEST(Methods, EachWorksWithPinsAndWithoutContact) {
  const Overrides dragged{"young=1e6", "time.duration=0.3", "mu=0.2",
                          "pins.top={ body = 'block', where = 'y > 0.19', free = ['y'], force = [0, -5, 0], "
                          "motion.translate = ['0.1 * t', 0, 0] }"};
  for (const std::string method :
       {"newton", "multipliers", "lcp", "staggered", "gauss-seidel", "admm", "pd"}) {
    EXPECT_NEAR(by(method, dragged).last("ground.fx"), -0.2 * (2 * g + 5), 0.01) << method;
    EXPECT_NEAR(by(method, {"obstacles={}", "time.duration=0.1"}).last("block.vy"), -0.1 * g, 1e-7) << method;
  }
}

TEST(Methods, AdmmAndLcpHoldAStackWithAMassRatioOfAThousand) {
  const std::string stack = R"toml(
    time = { step = 0.01, duration = 0.05 }
    world.gravity = [2, -9.81, 0]
    contact.friction = 0.5
    obstacles.floor.plane = {}
    solids.low = { box = { size = [0.1, 0.05, 0.1], cells = [3, 2, 3] }, translate = [0, 0.025, 0], material = { young = 1e9, poisson = 0.3, density = 100 } }
    solids.middle = { box = { size = [0.08, 0.05, 0.08], cells = [2, 2, 2] }, translate = [0.003, 0.075, 0.002], material = { young = 1e9, poisson = 0.3, density = 100 } }
    solids.top = { box = { size = [0.07, 0.05, 0.07], cells = [3, 2, 3] }, translate = [0, 0.125, 0], material = { young = 1e9, poisson = 0.3, density = 1e5 } }
  )toml";
  for (const std::string method : {"admm", "lcp"}) {
    const History run = simulate(stack, {"contact.method=" + method});
    EXPECT_TRUE(run.converged()) << method;
    EXPECT_NEAR(run.last("floor.fy"), (0.05 + 0.032 + 24.5) * g, 1e-3) << method;
    EXPECT_NEAR(run.last("top.x"), simulate(stack).last("top.x"), 1e-7) << method;
  }
}

TEST(Methods, GeometricBooksNoMoreDampingThanALandingBrings) {
  const History run =
      simulate(block_scene, {"angle=0", "young=1e8", "contact.method=geometric", "time.substeps=auto",
                             "solids.block.velocity=[0, -1, 0]", "time.duration=0.05"});
  EXPECT_GT(run.last("damping_loss"), 0);
  EXPECT_LE(run.last("damping_loss") + run.last("impact_loss"), 1 + run["external_work"].maxCoeff());
}

TEST(Methods, ADenseOneSolvesEachIslandAloneAndLcpStartsWarm) {
  Overrides row{"angle=25", "mu=0.3", "time.duration=0.2"};
  for (int k = 1; k < 4; ++k) {
    row.push_back(fmt::format(
        "solids.b{0}={{ box = {{ size = [0.1, 0.04, 0.1], cells = [4, 1, 4] }}, translate = [0, 0.02, {0}], "
        "material = {{ young = 1e7, poisson = 0.3, density = 1000 }} }}",
        k));
  }
  for (const std::string method : {"lcp", "staggered", "gauss-seidel"}) {
    Overrides overrides = row;
    overrides.push_back("contact." + method + ".max_contacts=25");
    const History run = by(method, overrides);
    EXPECT_GT(run.last("contacts"), 3 * 25) << method;
    EXPECT_NEAR(run.late_rate("b3.vx"), g * (std::sin(25 * degree) - 0.3 * std::cos(25 * degree)), 1e-5)
        << method;
    // A cold start takes at least two pivots for each contact.
    if (method == "lcp") {
      EXPECT_LT(run.last("inner_iterations"), 20);
    }
  }
}

TEST(Methods, ProjectiveDynamicsConvergesOnRubber) {
  const Overrides rubber{"angle=10",
                         "mu=0.8",
                         "young=1e6",
                         "time.duration=0.05",
                         "solids.block.material.poisson=0.49",
                         "solids.block.material.volume=nodal",
                         "solids.block.box.cells=[5, 8, 5]"};
  const History run = by("pd", rubber);
  EXPECT_TRUE(run.converged());
  EXPECT_NEAR(run.last("block.x"), by("newton", rubber).last("block.x"), 1e-9);
}

TEST(Methods, ADenseOneRefusesALargeSceneBeforeItStarts) {
  for (const std::string& method : pyramid_methods) {
    const SceneSpec scene =
        parse_scene(block_scene, "", {}, {"contact.method=" + method, "solids.block.box.cells=[30, 1, 30]"});
    EXPECT_THAT(refusal([&] { const RunningScene running(scene); }),
                AllOf(HasSubstr("961"), HasSubstr("max_contacts")));
  }
}

}  // namespace
}  // namespace slipstick::testing
