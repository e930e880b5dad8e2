#include "tests/support/program.h"

namespace slipstick::testing {
namespace {

/// It is remeshed, limited, creased and torn, above a second sheet that keeps its mesh.
constexpr const char* eventful_scene = R"toml(
[time]
step = 0.005
duration = 0.2

[contact]
tolerance = 1e-3

[cloths.sheet]
grid = { size = [0.3, 0.3], cells = [3, 3] }
thickness = 0.001
material = { young = 1e5, poisson = 0.3, density = 200, yield_curvature = 10, strength = 6000 }
strain_limits = [0.9, 1.04]
remesh = { size = [0.04, 0.15], interval = 0.02 }

[cloths.mat]
grid = { size = [0.2, 0.2], cells = [2, 2] }
translate = [0, -0.05, 0]
material = { fabric = "wool" }

[obstacles.ball]
sphere = { radius = 0.04 }
translate = [0, 0.045, 0]
motion = { translate = [0, "-0.5 * t", 0] }

[pins.frame]
body = "sheet"
where = "abs(x) > 0.149"

[pins.hook]
body = "mat"
where = "x < -0.099"

[probes.middle]
body = "sheet"
at = [0.01, 0, 0.02]

[output]
fps = 20
)toml";

class AdaptiveRuns : public Program {
 protected:
  AdaptiveRuns() { folder.write("scene.toml", eventful_scene); }
};

TEST_F(AdaptiveRuns, ResumeToTheSameBitsOnAnyNumberOfThreads) {
  const auto whole = json_of("slipstick run scene.toml -o whole --threads 1");
  EXPECT_GT(whole["mesh_changes"], 10);
  ASSERT_EQ(shell("slipstick run scene.toml -o parts --threads 2 --set time.duration=0.135 && "
                  "slipstick run scene.toml -o parts --threads 2 --resume"),
            0)
      << err;
  EXPECT_TRUE(folder.read("whole/history.csv") == folder.read("parts/history.csv"));
  const std::string frame = folder.read("parts/frames/bodies_000040.vtu");
  EXPECT_TRUE(frame == folder.read("whole/frames/bodies_000040.vtu"));
  for (const char* field : {"sizing", "sizing_short", "sizing_long", "fold_angle"})
    EXPECT_THAT(frame, HasSubstr(field));
}

TEST_F(AdaptiveRuns, StopRefiningAtTheCapAndSaySo) {
  const auto summary = json_of(
      "slipstick run scene.toml --set time.duration=0.01 --set 'cloths.sheet.remesh={ size = [1e-6, 1e-5], "
      "max_faces = 300 }'");
  EXPECT_LE(summary["bodies"]["sheet"]["elements"], 300);
  EXPECT_GE(summary["bodies"]["sheet"]["elements"], 298);
  EXPECT_THAT(err, HasSubstr("remesh.max_faces"));
}

TEST_F(AdaptiveRuns, CanBeComparedButHaveNoGradient) {
  EXPECT_EQ(shell("slipstick compare scene.toml --methods newton,admm --set time.duration=0.03"), 0) << err;
  EXPECT_EQ(shell("slipstick gradient scene.toml --wrt contact.friction --set \"loss.targets=[{ column = "
                  "'middle.y', value = 0 }]\""),
            2);
  EXPECT_THAT(err, HasSubstr("a cloth with `remesh` has no gradient"));
}

}  // namespace
}  // namespace slipstick::testing
