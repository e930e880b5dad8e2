// Garments as modelling programs leave them.

#include "geometry/mesh/primitives.h"
#include "geometry/mesh/repair.h"
#include "tests/support/files.h"
#include "tests/support/history.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

using ::testing::Contains;

class Garments : public ::testing::Test {
 protected:
  std::string with_mesh(const std::string& owner, const TriangleMesh& mesh) {
    return fmt::format("{}.mesh={}", owner, folder.write(owner + ".obj", obj_text(mesh)).string());
  }

  static TriangleMesh raised(TriangleMesh mesh, const std::function<double(double, double)>& height) {
    for (auto vertex : mesh.vertices.colwise()) vertex.y() = height(vertex.x(), vertex.z());
    return mesh;
  }

  /// Nothing may move a cloth that was corrected, since there is no gravity.
  static void expect_corrected(const Overrides& overrides) {
    const History run = simulate(scene, overrides);
    EXPECT_THAT(run.warnings, Contains(HasSubstr("slightly tangled")));
    EXPECT_EQ(count_crossings(run.end, parse_scene(scene, "scene", {}, overrides).obstacles), 0);
    EXPECT_LT(run.end.displacement.cwiseAbs().maxCoeff(), 1e-7);
  }

  static constexpr const char* scene = R"toml(
    world.gravity = [0, 0, 0]
    time.duration = 0.03
    cloths.c = { grid.size = [1, 1], material.fabric = "cotton" }
  )toml";
  const TriangleMesh sheet = irregular_grid({0.4, 0.4}, {12, 12}, 2);
  TempFolder folder;
};

TEST_F(Garments, OneThatIsMostlyOrWhollyJustInsideLeavesTheBodyEvenIfThatHasAHole) {
  const TriangleMesh ball = surface_of(sphere_mesh(0.3, 14));
  TriangleMesh holed = ball;
  std::erase_if(holed.triangles, [&](const Triangle& face) { return ball.vertices(1, face[0]) < -0.29; });
  for (const auto& [body, flare] : {std::pair(ball, 0.0), {holed, 0.008}}) {
    const auto height = [&, lift = flare](double x, double z) {
      return std::sqrt(0.295 * 0.295 - x * x - z * z) + (std::abs(x) > 0.119 ? lift : 0);
    };
    const Overrides overrides{with_mesh("cloths.c", raised(irregular_grid({0.24, 0.24}, {8, 8}, 2), height)),
                              with_mesh("obstacles.body", body)};
    expect_corrected(overrides);
    EXPECT_GT(simulate(scene, overrides).end.mesh->rest.colwise().norm().minCoeff(), 0.298);
  }
}

TEST_F(Garments, OneThatGrazesABodyIsMovedClearWithoutAJump) {
  const auto cap = [&](double depth) {
    return with_mesh("cloths.c",
                     raised(sheet, [&](double x, double z) { return 0.3 - depth - x * x - z * z; }));
  };
  const TriangleMesh ball = surface_of(sphere_mesh(0.3, 14));
  TriangleMesh open = ball;
  std::erase_if(open.triangles, [&](const Triangle& face) { return ball.vertices(1, face[0]) < -0.2; });
  expect_corrected({cap(0.008), with_mesh("obstacles.body", ball)});
  expect_corrected({cap(0.008), with_mesh("obstacles.body", open)});
  expect_corrected({cap(0.008), "obstacles.body.sphere.radius=0.3"});
  EXPECT_THAT(refusal([&] { simulate(scene, {cap(0.06), with_mesh("obstacles.body", ball)}); }),
              HasSubstr("starts tangled"));
}

TEST_F(Garments, LayersThatCrossSlightlyAreParted) {
  const std::string lining =
      "cloths.d={ grid = { size = [0.43, 0.43], cells = [9, 7] }, material.fabric = 'cotton' }";
  for (const double centre : {0.0, 0.2}) {
    const auto dent = [&](double x, double z) {
      return 0.004 - 0.008 * std::exp(-((x - centre) * (x - centre) + z * z) / 0.005);
    };
    expect_corrected({with_mesh("cloths.c", raised(sheet, dent)), lining});
  }
}

TEST_F(Garments, APocketHangsOnItsSeamAndTheShirtStaysStiffAcrossIt) {
  TriangleMesh shirt = grid_mesh({0.04, 0.02}, {4, 1});
  const Overrides held{"world.gravity=[0, -0.1, 0]", "time={ integrator = 'static', step = 1 }",
                       "contact.tolerance=1e-8", "pins.root={ body = 'c', where = 'x < -0.009' }",
                       "probes.tip={ body = 'c', where = 'x > 0.019' }"};
  const auto hang = [&](const std::string& more) {
    Overrides overrides = held;
    overrides.insert(overrides.end(), {with_mesh("cloths.c", shirt), more});
    return simulate(scene, overrides);
  };
  const double plain = hang("contact.self=true").last("tip.y");
  std::vector<int> seam;
  for (int v = 0; v < 10; ++v) {
    if (std::abs(shirt.vertices(0, v)) < 1e-9) seam.push_back(v);
  }
  shirt.vertices.conservativeResize(3, 11);
  shirt.vertices.col(10) = Vector3(0, -1e-4, 0);
  shirt.triangles.insert(shirt.triangles.begin(), {seam[0], seam[1], 10});
  EXPECT_NEAR(hang("contact.self=false").last("tip.y") / plain, 1, 0.01);
  EXPECT_THAT(refusal([&] { hang("cloths.c.remesh.size=[0.01, 0.1]"); }), HasSubstr("remesh"));
}

TEST_F(Garments, MirroredPanelsMayShareTheirTexture) {
  const auto mesh = folder.write(
      "a.obj", "v -1 0 0\nv 0 0 0\nv 0 0 1\nv 1 0 0\nvt 1 0\nvt 0 0\nvt 0 1\nf 1/1 2/2 3/3\nf 2/2 4/1 3/3\n");
  const History run = simulate(scene, {"cloths.c.mesh=" + mesh.string(), "cloths.c.panels.scale=1"});
  EXPECT_LT(run["elastic_energy"].maxCoeff(), 1e-20);
}

TEST_F(Garments, AnAbaqusSurfaceSaysWhichSideThePressureIsOn) {
  const auto mesh = folder.write(
      "a.inp",
      "*Node\n1, 0, 0, 0\n2, 1, 0, 0\n3, 1, 0, 1\n4, 0, 0, 1\n*Element, type=S4, elset=all\n1, 1, 4, 3, 2\n"
      "*Surface, name=SPOS\nall, SPOS\n*Surface, name=SNEG\nall, SNEG\n*Surface, name=S1\nall, S1\n");
  for (const auto& [side, sign] : {std::pair("SPOS", -1), {"SNEG", 1}, {"S1", 1}}) {
    for (const char* more : {"cloths.c.subdivide=1", "cloths.c.remesh.size=[0.2, 0.5]"}) {
      const History run =
          simulate(scene, {"cloths.c.mesh=" + mesh.string(), more,
                           fmt::format("loads.p={{ body = 'c', group = '{}', pressure = 1 }}", side)});
      EXPECT_NEAR(run.last("c.vy") * run.end.mesh->mass.sum(), sign * 0.03, 1e-4) << side << more;
    }
  }
}

TEST(FoldedPaper, WarnsOnceItsTrianglesAreSqueezedInsteadOfBent) {
  const std::string folding = R"toml(
    time = { step = 0.01, duration = 1 }
    pins.a = { body = "p", where = "x < -0.029" }
    pins.b = { body = "p", where = "x > 0.029", motion.rotate = { axis = [0, 0, 1], degrees = "170 * smoothstep(0, 0.5, t)", pivot = [0, 0, 0] } }
    obstacles.floor.plane = {}
    obstacles.press = { box.size = [0.03, 0.01, 0.1], translate = [0, 0.05, 0], motion.translate = [0, "-0.042 * smoothstep(0.5, 1, t)", 0] }
    [cloths.p]
    grid = { size = [0.06, 0.02], cells = [7, 2] }
    translate = [0, 1e-4, 0]
    thickness = 1e-4
    material = { young = 2e9, poisson = 0.3, density = 800 }
  )toml";
  EXPECT_THAT(simulate(folding).warnings, Contains(HasSubstr("too coarse for its fold")));
  const Overrides brief_and_loaded{
      "obstacles.press.motion.translate.1=-0.042 * (smoothstep(0.5, 0.88, t) - smoothstep(0.88, 0.95, t))",
      "loads.on_pin={ body = 'p', where = 'x < -0.029', force = [0, -200, 0] }"};
  EXPECT_THAT(simulate(folding, brief_and_loaded).warnings, Contains(HasSubstr("too coarse for its fold")));
  EXPECT_THAT(simulate(folding, {"time.duration=0.15"}).warnings,
              ::testing::Not(Contains(HasSubstr("fold"))));
}

}  // namespace
}  // namespace slipstick::testing
