// The sparse form of Newton's method on two grids.

#include <gmock/gmock.h>
#include <tbb/global_control.h>

#include <numbers>

#include "contact/solvers/curvature_probe.h"
#include "contact/solvers/newton_solver.h"
#include "contact/solvers/sparse_system.h"
#include "contact/solvers/step_velocity_problem.h"
#include "src/step/frozen_step.h"
#include "tests/support/history.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

/// A ball is thrown onto a sliding cube. The pin's free axes and the ball's are unknowns of no node, and
/// their number is no multiple of three.
constexpr const char* struck_cube = R"toml(
parameters = { cells = 17, young = 1e7 }
time.duration = 0.02
contact.friction = 0.4
obstacles.ground.plane = {}

[solids.cube]
box = { size = [0.1, 0.1, 0.1], cells = ["cells", "cells", "cells"] }
translate = [0, 0.05, 0]
velocity = [0.2, 0, 0]
material = { young = "young", poisson = 0.3, density = 1000 }

[pins.guide]
body = "cube"
where = "y > 0.0999 && x > 0.0499 && z > 0.0499"
free = ["x", "y"]

[rigids.ball]
sphere.radius = 0.03
density = 5000
translate = [0.003, 0.13, 0.002]
velocity = [0, -0.3, 0.05]
)toml";

void visit_first_problem(const Overrides& overrides,
                         const std::function<void(const ContactProblem&)>& visit) {
  RunningScene running(parse_scene(struck_cube, "test.toml", {}, overrides));
  running.freeze_step([&](const FrozenStep& step) { step.pose(visit); });
}

/// The system of a step whose contacts all stick, with `stiffness` times their nodes' own.
struct StuckSystem {
  StuckSystem(const ContactProblem& problem, double stiffness, std::optional<double> affordable_products)
      : step(problem),
        system(step, problem.velocity, factor, plan_of(problem, affordable_products)),
        load(Random(1).matrix(problem.velocity.size(), 1)) {
    for (const double mass : system.masses()) blocks.emplace_back(stiffness * mass * Matrix3::Identity());
    EXPECT_TRUE(system.factor(blocks));
  }

  static std::optional<GridPlan> plan_of(const ContactProblem& problem, std::optional<double> products) {
    if (!products) return std::nullopt;
    return GridPlan{aggregates_of(problem.balance),
                    [&](const Vector& velocity) { return free_node_places(problem.balance, velocity); },
                    *products};
  }

  int products_for_six_digits() const {
    return gmres(
               [&](const Vector& change) -> Vector {
                 return system.momentum(change) +
                        system.spread(multiply_blocks(blocks, system.relative_change(change)));
               },
               [&](const Vector& impulse) { return system.precondition(impulse); }, load, 1e-6, 100)
        .products;
  }

  StepVelocityProblem step;
  Cholesky factor;
  SparseSystem system;
  std::vector<Matrix3> blocks;
  Vector load;
};

TEST(TwoGrids, ACycleIsSymmetricAndPositive) {
  visit_first_problem({"cells=7"}, [](const ContactProblem& problem) {
    const StuckSystem stuck(problem, 1e3, INFINITY);
    const Vector other = Random(2).matrix(stuck.load.size(), 1);
    const Vector response = stuck.system.precondition(stuck.load);
    EXPECT_NE(stuck.load.size() % 3, 0);
    EXPECT_GT(response.dot(stuck.load), 0);
    EXPECT_NEAR(response.dot(other), stuck.system.precondition(other).dot(stuck.load),
                1e-9 * response.norm() * other.norm());
  });
}

TEST(TwoGrids, SolveAsTheWholeFactorDoesOrGiveWayToIt) {
  // Nearly incompressible elements need many cycles.
  visit_first_problem({"cells=8", "solids.cube.material.poisson=0.49"}, [](const ContactProblem& problem) {
    StuckSystem whole(problem, 1e3, std::nullopt);
    const Vector expected = whole.system.solve(whole.blocks, whole.load, 1e-12);
    for (const double affordable : {1000.0, 1.0}) {
      StuckSystem stuck(problem, 1e3, affordable);
      EXPECT_LT((stuck.system.momentum(expected) - whole.system.momentum(expected)).norm(),
                1e-10 * whole.load.norm());
      EXPECT_LT((stuck.system.solve(stuck.blocks, stuck.load, 1e-11) - expected).norm(),
                1e-8 * expected.norm());
      EXPECT_EQ(stuck.system.is_on_grids(), affordable > 1);
    }
  });
}

TEST(TwoGrids, TheProbeFindsANegativeCurvatureBetweenPositiveDirections) {
  for (const double least : {0.01, -0.01}) {
    const Matrix3 matrix = Vector3(least, 1, 2).asDiagonal();
    CurvatureProbe probe;
    // The third depends on the first two.
    for (const Vector3& direction : {Vector3(1, 1, 0), Vector3(1, -1, 0), Vector3(3, 1, 0)})
      probe.add(direction, matrix * direction);
    EXPECT_EQ(probe.is_positive(), least > 0);
  }
}

TEST(LargeSolids, AColumnOnTwoGridsBucklesTowardsItsSideLoad) {
  const History run = simulate(R"toml(
world.gravity = [1, 0, 0]
time = { integrator = "static", step = 0.2, duration = 0.6 }
contact = { friction = 0, newton.dense_limit = 0 }
pins.base = { body = "column", where = "y < 1e-9" }

[solids.column]
box = { size = [0.02, 0.06, 0.024], cells = [14, 28, 16] }
translate = [0, 0.03, 0]
material = { model = "neo-hookean", young = 1e6, poisson = 0.3, density = 1000 }

[obstacles.plate]
plane.normal = [0, -1, 0]
translate = [0, 0.06, 0]
motion.translate = [0, "-0.015 * t", 0]
)toml");
  // Euler's load for a clamped column whose top slides without turning. A straight one would carry twice
  // that.
  const double critical = std::pow(std::numbers::pi / 0.06, 2) * 1e6 * 0.024 * std::pow(0.02, 3) / 12;
  EXPECT_TRUE(run.converged());
  EXPECT_LT(-run.last("plate.fy"), critical);
  EXPECT_GT(run["column.x"][2], 0.001);
  EXPECT_GT(run.last("column.x"), 0.01);
}

TEST(LargeSolids, TwoGridsNeedFewCyclesAtAnySizeAndPenalty) {
  for (const char* mesh : {"cells=8", "cells=20"}) {
    visit_first_problem({mesh, "young=1e9"}, [&](const ContactProblem& problem) {
      for (const double stiffness : {1.0, 1e6})
        EXPECT_LT(StuckSystem(problem, stiffness, INFINITY).products_for_six_digits(), 35) << mesh;
    });
  }
}

TEST(LargeSolids, OnlyBulkyOnesGoToTwoGrids) {
  const auto is_planned = [](const Overrides& overrides) {
    bool planned = false;
    visit_first_problem(overrides,
                        [&](const ContactProblem& problem) { planned = plan_grids(problem).has_value(); });
    return planned;
  };
  EXPECT_TRUE(is_planned({}));
  EXPECT_FALSE(is_planned({"cells=6"}));
  EXPECT_FALSE(is_planned({"solids.cube.box.cells=[20, 3, 20]"}));
}

TEST(LargeSolids, FlatElementsDoNotLookLikeAHugeMesh) {
  visit_first_problem({"solids.cube.box.cells=[4, 200, 4]"}, [](const ContactProblem& problem) {
    EXPECT_TRUE(NewtonSolver(600).begin(problem).is_final);
  });
}

TEST(LargeSolids, TwoGridsGiveTheDenseFormsAnswer) {
  // The ball's three contacts are nearly redundant. Their shares settle only at a small residual.
  visit_first_problem({"contact.tolerance=1e-11"}, [](const ContactProblem& problem) {
    const ContactSolution grids = NewtonSolver(0).solve(problem);
    const auto [dense, is_final] = NewtonSolver(600).begin(problem);
    EXPECT_TRUE(grids.converged && dense.converged);
    // No pause: it has stayed on the grids.
    EXPECT_EQ(grids.memory.size(), 0);
    EXPECT_LT((grids.velocity - dense.velocity).cwiseAbs().maxCoeff(), 1e-6);
    EXPECT_LT((grids.impulses - dense.impulses).norm(), 1e-4 * dense.impulses.norm());
  });
}

TEST(LargeSolids, TwoGridsContinueFromTheStateAloneOnAnyThreads) {
  const Overrides sparse{"contact.newton.dense_limit=0"};
  const State whole = simulate(struck_cube, sparse).end;
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 1);
  const RunningScene start(parse_scene(struck_cube, "test.toml", {}, sparse));
  State state = start.state();
  Stopwatch stopwatch;
  while (state.step < whole.step) {
    Workspace fresh(start.model(), stopwatch);
    step(start.model(), state, fresh);
  }
  EXPECT_EQ(state.displacement, whole.displacement);
}

}  // namespace
}  // namespace slipstick::testing
