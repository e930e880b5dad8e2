#include "tests/support/program.h"

namespace slipstick::testing {
namespace {

class RigidRuns : public Program {
 protected:
  void SetUp() override {
    folder.write("scene.toml", R"toml(
time = { step = 0.01, duration = 0.3, integrator = "newmark" }
contact = { friction = 0.4, pairs = [{ between = ["ball", "floor"], restitution = 0.7 }] }
obstacles.floor.plane = {}
[rigids]
ball = { sphere.radius = 0.03, translate = [-0.1, 0.08, 0], velocity = [1, 0, 0], density = 2000 }
brick = { box.size = [0.04, 0.1, 0.06], translate = [0.05, 0.05, 0.01], density = 300 }
plate = { box.size = [0.1, 0.01, 0.1], translate = [0.5, 0.025, 0], mass = 1, free = ["y"], motion.translate = ["t^2", 0, 0] }
[solids.pad]
box = { size = [0.08, 0.02, 0.08], cells = [2, 1, 2] }
translate = [0.5, 0.01, 0]
material = { young = 1e5, poisson = 0.3, density = 1000 }
[pins.glue]
body = "pad"
where = "y > 0.019"
to = "plate"
)toml");
  }
};

TEST_F(RigidRuns, ResumeToTheSameBitsOnAnyNumberOfThreads) {
  ASSERT_EQ(shell("slipstick run scene.toml -o whole --threads 1 && "
                  "slipstick run scene.toml -o parts --threads 2 --set time.duration=0.12 && "
                  "slipstick run scene.toml -o parts --threads 2 --resume && slipstick run whole/scene.toml "
                  "-o again"),
            0)
      << err;
  EXPECT_TRUE(folder.read("whole/history.csv") == folder.read("parts/history.csv"));
  EXPECT_TRUE(folder.read("whole/history.csv") == folder.read("again/history.csv"));
  EXPECT_TRUE(folder.read("whole/frames/bodies_000030.vtu") == folder.read("parts/frames/bodies_000030.vtu"));
}

TEST_F(RigidRuns, AComparisonLeavesOutTheMethodsThatRefuseThem) {
  EXPECT_EQ(json_of("slipstick compare scene.toml --at 0.01")["methods"].size(), 11);
  EXPECT_THAT(err, AllOf(HasSubstr("geometric is left out"), HasSubstr("volume is left out")));
}

TEST_F(RigidRuns, ExportAProblemThatSolves) {
  ASSERT_EQ(shell("slipstick run scene.toml -o run --export-problem 0.15"), 0) << err;
  EXPECT_EQ(shell("slipstick solve run/problem.hdf5"), 0) << err;
}

}  // namespace
}  // namespace slipstick::testing
