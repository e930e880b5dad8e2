// Meshes through the program: repairs, cavities, stored runs, and exports as other programs read them.

#include <fmt/format.h>

#include "geometry/io/writers.h"
#include "geometry/mesh/primitives.h"
#include "geometry/mesh/repair.h"
#include "src/scene/migration.h"
#include "tests/support/history.h"
#include "tests/support/program.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

using Exports = Program;

const std::string two_tets =
    "*Node\n1, 0, 0, 6.123233995736766e-17\n2, 1, 0, 0\n3, 0, 1, 0\n4, 0, 0, 1\n5, 1, 1, 1\n"
    "*Element, type=C3D4, elset=all\n1, 1, 2, 3, 4\n2, 2, 3, 4, 5\n*Elset, elset=pad\n1\n*Surface, "
    "name=sole\n1, S1\n";

TEST_F(Exports, GmshFindsTheSameGroups) {
  if (shell("command -v gmsh") != 0) GTEST_SKIP() << "Gmsh is not installed";
  folder.write("a.inp", two_tets);
  const auto groups = json_of("slipstick mesh a.inp -o a.msh")["groups"];
  ASSERT_EQ(shell("gmsh a.msh -0 -format msh41 -o b.msh"), 0) << err;
  EXPECT_EQ(json_of("slipstick mesh b.msh")["groups"], groups);
  EXPECT_EQ(groups["pad"]["tetrahedra"], 1);
}

TEST_F(Exports, CalculixFindsTheSameVolume) {
  if (shell("command -v ccx") != 0) GTEST_SKIP() << "CalculiX is not installed";
  folder.write("a.inp", two_tets);
  folder.write("job.inp",
               "*INCLUDE, INPUT=b.inp\n*ELSET, ELSET=ALL\n1, 2\n*NSET, NSET=HELD\n1, 2, 3, 4\n*MATERIAL, "
               "NAME=M\n*ELASTIC\n1, 0\n"
               "*SOLID SECTION, ELSET=ALL, MATERIAL=M\n*STEP\n*STATIC\n*BOUNDARY\nHELD, 1, 3\n"
               "*EL PRINT, ELSET=ALL, TOTALS=ONLY\nEVOL\n*END STEP\n");
  ASSERT_EQ(shell("slipstick mesh a.inp -o b.inp >&2 && ccx job >&2 && tail -n 1 job.dat"), 0) << err;
  EXPECT_NEAR(std::stod(out), 0.5, 1e-6);
}

TEST_F(Exports, AnEditedOneIsNotReplaced) {
  folder.write("a.inp", two_tets);
  for (const std::string name : {"b.off", "b.stl", "b.vtu", "b.inp"}) {
    const std::string write = "slipstick mesh a.inp -o " + name;
    ASSERT_EQ(shell(fmt::format("{0} && {0} && slipstick mesh {1}", write, name)), 0) << err;
    EXPECT_EQ(shell(fmt::format("echo >> {} && {}", name, write)), 2);
    EXPECT_THAT(err, HasSubstr("has been edited"));
  }
  EXPECT_TRUE(folder.read("b.off").starts_with("OFF\n5 6 0\n"));
}

TEST_F(Program, DamageIsDescribedAndRepairedOnRequest) {
  TriangleMesh ball = surface_of(sphere_mesh(1, 8));
  ball.triangles.pop_back();
  folder.write("ball.obj", obj_text(ball));
  TetMesh box = box_mesh(Vector3::Ones(), {3, 3, 3});
  box.vertices.col(21) += Vector3(0.45, 0.01, 0.02);
  folder.write("box.vtk", encode_legacy_vtk(box));
  for (const auto& [name, defect] :
       {std::pair("ball.obj", "and 2 more"), {"box.vtk", "tetrahedra overlap at"}}) {
    EXPECT_EQ(shell(fmt::format("slipstick mesh {} --tetrahedralize", name)), 2);
    EXPECT_THAT(err, AllOf(HasSubstr(defect), HasSubstr("--repair")));
  }
  EXPECT_NEAR(json_of("slipstick mesh box.vtk --tetrahedralize --repair")["volume"], 1, 1e-12);
  folder.write("s.toml",
               "solids.ball = { mesh = 'ball.obj', repair = true, material = { young = 1e5, poisson = 0.3, "
               "density = 1 } }");
  EXPECT_EQ(shell("slipstick check s.toml"), 0);
  EXPECT_THAT(err, HasSubstr("covered 1 holes"));
}

// Lamé's thick sphere with a Poisson's ratio of 0 swells by 3p (2a³ + b³) / 2E (b³ − a³).
TEST(Cavities, HaveAGroupAndReportTheirVolumeUnderAPressure) {
  TriangleMesh shell = surface_of(sphere_mesh(1, 12));
  const auto count = static_cast<int>(shell.vertices.cols());
  shell.vertices = shell.vertices.replicate(1, 2).eval();
  shell.vertices.rightCols(count) *= 0.8;
  for (const auto& [a, b, c] : std::vector(shell.triangles))
    shell.triangles.push_back({a + count, c + count, b + count});
  const TempFolder folder;
  const History run = simulate(R"toml(
    world.gravity = [0, 0, 0]
    time = { integrator = "static", step = 1 }
    solids.ball = { mesh = "", material = { young = 1e6, poisson = 0, density = 1000 } }
    loads.air = { body = "ball", group = "cavity 1", pressure = 100 }
  )toml",
                               {"solids.ball.mesh=" + folder.write("shell.obj", obj_text(shell)).string(),
                                "solids.ball.mesh_size=0.2"});
  const Vector volumes = run["air.volume"];
  EXPECT_NEAR(volumes[0] / (4.18879 * 0.512), 1, 0.03);
  EXPECT_NEAR((volumes[1] / volumes[0] - 1) / (300 * (2 * 0.512 + 1) / (2e6 * (1 - 0.512))), 1, 0.1);
}

TEST(StoredScenes, OfTheFirstReleaseKeepTheirSurfaces) {
  const std::string text =
      "[solids.part]\nmesh = 'wedge.obj'\nmaterial = { young = 1e5, poisson = 0.3, density = 1 }\n";
  const SceneRecipe recipe{{text, "s.toml", source_file("data")}};
  const std::string today = recipe.parse().resolved;
  const std::string key = "keep_surface = false";
  const std::string released = std::string(today).erase(today.find(key), key.size());
  EXPECT_EQ(first_difference(released, today), "solids.part.keep_surface");
  const std::string resumed = with_stored_defaults(recipe, released).parse().resolved;
  EXPECT_THAT(resumed, HasSubstr("keep_surface = true"));
  EXPECT_EQ(chosen_settings(released), chosen_settings(resumed));
  EXPECT_EQ(with_stored_defaults(recipe, resumed).parse().resolved, resumed);
  EXPECT_EQ(with_stored_defaults(recipe, today).parse().resolved, today);
}

TEST_F(Program, ASweepInASlurmStepWithoutPmiRunsOnItsFirstTaskAlone) {
  const std::string sweep =
      " SLURM_STEP_NUM_TASKS=4 slipstick sweep incline --vary mu=0.1,0.2 --set time.duration=0.02 -o out";
  EXPECT_EQ(shell("SLURM_PROCID=1" + sweep), 2);
  EXPECT_THAT(err, HasSubstr("--mpi=pmix"));
  EXPECT_EQ(shell("SLURM_PROCID=0" + sweep), 0) << err;
}

}  // namespace
}  // namespace slipstick::testing
