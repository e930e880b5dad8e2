#include <numbers>

#include "tests/support/program.h"

namespace slipstick::testing {
namespace {

using SolidRuns = Program;

TEST_F(SolidRuns, QuadraticMortarPronyAndFrictionStatesResumeToTheSameBitsOnAnyNumberOfThreads) {
  folder.write("scene.toml", R"toml(
time = { step = 0.01, duration = 0.2, integrator = "bdf2" }
contact.friction = { law = "rate-state", mu0 = 0.3, a = 0.02, b = 0.03, v0 = 0.01, dc = 0.001 }
pins.base = { body = "slab", where = "y < -0.049" }
[solids.slab]
box = { size = [0.3, 0.05, 0.2], cells = [3, 1, 2] }
translate = [0, -0.025, 0]
material = { young = 2e5, poisson = 0.3, density = 1000, prony = [{ g = 0.3, tau = 0.05 }] }
[solids.ball]
sphere = { radius = 0.05, cells = 2 }
order = 2
translate = [0, 0.055, 0]
velocity = [0.3, 0, 0]
material = { model = "yeoh", c10 = 2e4, poisson = 0.45, density = 1000, prony = [{ g = 0.5, tau = 0.02 }] }
)toml");
  ASSERT_EQ(shell("slipstick run scene.toml -o whole --threads 1 && "
                  "slipstick run scene.toml -o parts --threads 2 --set time.duration=0.08 && "
                  "slipstick run scene.toml -o parts --threads 2 --resume"),
            0)
      << err;
  EXPECT_TRUE(folder.read("whole/history.csv") == folder.read("parts/history.csv"));
  EXPECT_TRUE(folder.read("whole/frames/bodies_000020.vtu") == folder.read("parts/frames/bodies_000020.vtu"));
  EXPECT_THAT(folder.read("parts/frames/bodies_000020.vtu"), HasSubstr("friction_state"));
}

TEST_F(SolidRuns, AQuadraticFileKeepsItsCurvesInEachFormat) {
  folder.write("ball.geo",
               "SetFactory(\"OpenCASCADE\"); Sphere(1) = {0, 0, 0, 1}; Mesh.MeshSizeMin = 0.7;\n");
  folder.write("scene.toml",
               "time.duration = 0.01\nsolids.ball.material = { young = 1e6, poisson = 0.3, density = 1000 }");
  const auto mass_of = [&](const std::string& mesh, int order) {
    const auto summary = json_of("slipstick run scene.toml -o out --set solids.ball.mesh=" + mesh +
                                 " --set solids.ball.order=" + std::to_string(order));
    return summary["bodies"]["ball"]["mass"].get<double>() / (4000 * std::numbers::pi / 3);
  };
  for (const std::string mesh : {"ball.msh", "ball.inp", "ball.vtk"}) {
    ASSERT_EQ(shell("gmsh -3 -order 2 ball.geo -o " + mesh), 0);
    EXPECT_LT(mass_of(mesh, 1), 0.95);
    EXPECT_THAT(err, HasSubstr("order = 2"));
    EXPECT_NEAR(mass_of(mesh, 2), 1, 0.003) << mesh;
  }
  ASSERT_EQ(shell("cp out/frames/bodies_000000.vtu ball.vtu"), 0);
  EXPECT_NEAR(mass_of("ball.vtu", 2), 1, 0.003);
}

}  // namespace
}  // namespace slipstick::testing
