// Remeshing in whole runs: what it keeps, and what it gains.

#include <gtest/gtest.h>

#include <numbers>

#include "geometry/mesh/primitives.h"
#include "tests/support/files.h"
#include "tests/support/history.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

constexpr const char* adaptive_scene = R"toml(
[time]
step = 0.005
duration = 0.3

[cloths.sheet]
grid = { size = [0.4, 0.4], cells = [2, 2] }
thickness = 0.002
material = { young = 1e5, poisson = 0.3, density = 200 }
remesh = { size = [0.03, 0.2], interval = 0.02 }
)toml";

/// Runs to the end, and shows each state.
template <class Visit>
void for_each_state(const Overrides& overrides, const Visit& visit) {
  RunningScene running(parse_scene(adaptive_scene, "sheet.toml", {}, overrides));
  while (!running.is_finished()) {
    running.step();
    visit(running.model(), running.state());
  }
}

TEST(Adaptive, ASheetThatIsTornAndRemeshedKeepsItsMassAndMomentum) {
  // A couple wrings it, and neither force adds momentum.
  const History run = simulate(
      adaptive_scene, {"world.gravity=[0, 0, 0]", "cloths.sheet.velocity=[1, 2, 3]", "contact.tolerance=1e-9",
                       "time.duration=0.1", "cloths.sheet.material.strength=1500",
                       "loads.a={ body = 'sheet', where = 'x > 0.19', force = [1, 0.1, 0] }",
                       "loads.b={ body = 'sheet', where = 'x < -0.19', force = [-1, -0.1, 0] }"});
  EXPECT_GT(run["sheet.elements"].maxCoeff(), 100);
  EXPECT_GT(run.last("sheet.pieces"), 1);
  EXPECT_NEAR(run.end.mesh->mass.sum(), 0.064, 1e-15);
  for (const auto& [column, speed] : {std::pair("sheet.vx", 1), {"sheet.vy", 2}, {"sheet.vz", 3}})
    EXPECT_LT((run[column].array() - speed).abs().maxCoeff(), 1e-8) << column;
}

TEST(Adaptive, TheStartIsRefinedWithoutStrainOrLossOfSpin) {
  // A square has the moment of inertia m a² / 6. The given mesh's vertices have half as much again.
  const History run = simulate(
      adaptive_scene, {"world.gravity=[0, 0, 0]", "time.duration=0.005", "contact.tolerance=1e-6",
                       "cloths.sheet.remesh.size=[0.03, 0.03]", "cloths.sheet.angular_velocity=[0, 1, 0]",
                       "loads.pull={ body = 'sheet', where = 'x > 0.19', force = [5, 0, 0] }"});
  EXPECT_NEAR(run["kinetic_energy"][0], 0.064 * 0.16 / 12, 0.01 * 0.064 * 0.16 / 12);
  EXPECT_NEAR(run.last("remeshing_loss"), 0, 1e-6);
  EXPECT_NEAR(run.last("sheet.vx"), 5 * 0.005 / 0.064, 1e-4);
}

TEST(Adaptive, APointLoadThatTearsOffLeavesTheOthersTheirShares) {
  const History run = simulate(
      adaptive_scene,
      {"world.gravity=[0, 0, 0]", "time.step=0.02", "time.duration=1", "cloths.sheet.damping.mass=40",
       "contact.self=false", "cloths.sheet.grid.cells=[4, 4]",
       "cloths.sheet.material.strength=x > 0.05 && z > -0.05 ? 300 : 1e9",
       "pins.root={ body = 'sheet', where = 'x < -0.19' }",
       "loads.pull={ body = 'sheet', where = 'x > 0.19 && abs(abs(z) - 0.1) < 0.01', force = [0.2, 0, 0] }"});
  EXPECT_GT(run.last("sheet.pieces"), 1);
  EXPECT_NEAR(run.last("root.fx"), -0.1, 1e-3);
}

TEST(Adaptive, AFineFlatSheetCoarsensAndFallsFreely) {
  const History run = simulate(adaptive_scene, {"cloths.sheet.grid.cells=[20, 20]",
                                                "cloths.sheet.rotate={ axis = [1, 2, 3], degrees = 40 }"});
  EXPECT_LT(run.last("sheet.elements"), 40);
  EXPECT_NEAR(run.last("sheet.vy"), -0.3 * g, 1e-6);
}

TEST(Adaptive, TwoSheetsOnAMeshAndASolidNeverCross) {
  const TempFolder folder;
  const auto table = folder.write("table.obj", obj_text(box_surface({0.1, 0.1, 0.2})));
  const Overrides scene{
      "contact.tolerance=1e-3",
      "cloths.sheet.translate=[0, 0.06, 0]",
      "cloths.sheet.remesh.size=[0.04, 0.2]",
      fmt::format("obstacles.table={{ mesh = '{}', translate = [-0.08, 0, 0] }}", table.string()),
      ("solids.post={ box = { size = [0.06, 0.06, 0.06], cells = [1, 1, 1] }, translate = [0.1, 0, 0], "
       "material = { young = 1e6, poisson = 0.3, density = 500 } }"),
      "pins.foot={ body = 'post', where = 'y < 0' }",
      ("cloths.cover={ grid = { size = [0.3, 0.3], cells = [2, 2] }, translate = [0.01, 0.07, 0.02], "
       "thickness = 0.002, material = { fabric = 'wool' }, remesh = { size = [0.04, 0.2] } }")};
  std::size_t most = 0;
  for_each_state(scene, [&](const Model& model, const State& state) {
    most = std::max(most, state.mesh->bodies[1].surface.size());
    if (state.step % 4 == 1) {
      EXPECT_EQ(count_crossings(model, state), 0) << state.time;
    }
  });
  EXPECT_GT(most, 100);
}

TEST(Adaptive, ASheetOnASlopeSticksWhileItIsRemeshed) {
  const History run = simulate(
      adaptive_scene, {"world.gravity=['9.81 * sin(20 * deg)', '-9.81 * cos(20 * deg)', 0]",
                       "contact.friction=0.4", "time.duration=1", "cloths.sheet.translate=[0, 0.001, 0]",
                       "obstacles.ground.plane={}", "cloths.sheet.remesh.size=[0.01, 0.08]",
                       ("obstacles.ball={ sphere = { radius = 0.02 }, translate = [0, 0.024, 0], motion = { "
                        "translate = ['0.15 * sin(8 * t)', 0, 0] } }")});
  const Vector faces = run["sheet.elements"];
  EXPECT_GT((faces.tail(200) - faces.head(200)).count(), 15);
  // Without friction it would go 1.7 m.
  EXPECT_LT(run["sheet.x"].cwiseAbs().maxCoeff(), 1e-6);
}

TEST(Adaptive, PinsLoadsAndProbesStayWhereTheyWere) {
  // With ν = 0, a pull of 0.2 N on 0.4 m × 200 N/m gives λ (λ² − 1) / 2 = 0.0025.
  for (const char* size : {"[0.04, 0.04]", "[0.3, 0.3]"}) {
    const History run = simulate(
        adaptive_scene,
        {"world.gravity=[0, 0, 0]", "time.step=0.1", "time.duration=1", "contact.tolerance=1e-9",
         "cloths.sheet.grid.cells=[8, 8]", "cloths.sheet.material.poisson=0",
         std::string("cloths.sheet.remesh.size=") + size, "pins.root={ body = 'sheet', where = 'x < -0.14' }",
         "loads.pull={ body = 'sheet', where = 'x > 0.19', force = [0.2, 0, 0] }",
         "probes.inner={ body = 'sheet', at = [0.07, 0, 0.03] }",
         "probes.patch={ body = 'sheet', where = 'x > 0.01 && z > 0.01' }"});
    constexpr double strain = 0.0024906871;
    EXPECT_NE(run.last("sheet.elements"), 128);
    EXPECT_NEAR(run.last("root.fx"), -0.2, 1e-8);
    EXPECT_NEAR(run.last("root.x"), -0.175, 1e-12);
    EXPECT_NEAR(run.last("inner.x"), 0.07 + 0.22 * strain, 1e-9);
    EXPECT_NEAR(run.last("inner.z"), 0.03, 1e-9);
    EXPECT_NEAR(run.last("patch.x"), 0.125 + 0.275 * strain, 1e-9);
  }
}

TEST(Adaptive, APressureKeepsItsArea) {
  const History run = simulate(
      adaptive_scene, {"world.gravity=[0, 0, 0]", "time.duration=0.005", "contact.tolerance=1e-9",
                       "cloths.sheet.remesh.size=[0.03, 0.03]",
                       "loads.air={ body = 'sheet', where = 'x > -1e-9 && z > -1e-9', pressure = 0.01 }"});
  EXPECT_GT(run.last("sheet.elements"), 500);
  EXPECT_NEAR(run.last("sheet.vy") * 0.064, -0.01 * 0.04 * 0.005, 1e-12);
}

TEST(Adaptive, TheProjectionCalmsAHammockThatIsRemeshedAtRest) {
  // The camera turns away at 2 s, and back at 2.5 s.
  const auto stir = [](const std::string& projects) {
    const History run = simulate(
        adaptive_scene, {"time.duration=3", "cloths.sheet.damping.mass=12", "cloths.sheet.material.young=1e6",
                         "cloths.sheet.thickness=0.001",
                         "cloths.sheet.remesh={ size = [0.02, 0.2], max_angle = 6, project = " + projects +
                             ", camera = { position = [0, 1, 0], target = [0, 'abs(t - 2.25) < 0.25 ? 2 : "
                             "0', 0], unseen = 2 } }",
                         ("pins.left={ body = 'sheet', where = 'x < -0.19', motion = { translate = ['0.06 * "
                          "smoothstep(0, 0.4, t)', 0, 0] } }"),
                         "pins.right={ body = 'sheet', where = 'x > 0.19' }"});
    EXPECT_LT(run["sheet.elements"][490], 0.8 * run["sheet.elements"][390]);
    return run["kinetic_energy"].tail(200).mean();
  };
  EXPECT_LT(stir("true"), stir("false") / 3);
}

TEST(Adaptive, EveryMethodCarriesTheWeightOfARemeshedSheet) {
  for (const std::string method : {"newton", "admm", "pd", "gauss-seidel", "lcp", "staggered", "geometric",
                                   "convex", "drumwright-shell", "volume", "barrier"}) {
    const History run = simulate(
        adaptive_scene,
        {"contact.method=" + method, "time.step=0.002", "time.duration=0.2",
         "cloths.sheet.grid={ size = [0.2, 0.2], cells = [1, 1] }", "cloths.sheet.remesh.size=[0.07, 0.2]",
         "cloths.sheet.translate=[0, 0.012, 0]", "cloths.sheet.rotate={ axis = [1, 0, 0.3], degrees = 4 }",
         "cloths.sheet.damping.mass=5", "obstacles.ground.plane={}"});
    EXPECT_GT(run["sheet.elements"].maxCoeff(), 2) << method;
    EXPECT_NEAR(run.last("ground.fy"), 0.016 * g, 0.02 * 0.016 * g) << method;
    EXPECT_NEAR(run.last("sheet.y"), 0.001, 1e-4) << method;
  }
}

/// A tube of 0.1 m in radius and height, whose one panel is `ease` times as wide as the polygon.
std::string sewn_tube(int around, double ease) {
  std::string text;
  for (int k = 0; k <= around; ++k) {
    const double angle = 2 * std::numbers::pi * k / around;
    const double u = ease * 0.2 * std::sin(std::numbers::pi / around) * k;
    for (const double y : {0.0, 0.1})
      text += fmt::format("v {} {} {}\nvt {} {}\n", 0.1 * std::cos(angle), y, 0.1 * std::sin(angle), u, y);
    if (k > 0) text += "f -4/-4 -3/-3 -1/-1 -2/-2\n";
  }
  return text;
}

TEST(Adaptive, ASewnTubeTakesTheSizeOfItsPanel) {
  const TempFolder folder;
  const History run =
      simulate(adaptive_scene, {"world.gravity=[0, 0, 0]", "time.step=0.02", "time.duration=4",
                                fmt::format("cloths.sheet={{ mesh = '{}', panels = {{ scale = 1 }}, "
                                            "thickness = 0.002, damping = {{ mass = 10 }} }}",
                                            folder.write("tube.obj", sewn_tube(5, 1.05)).string()),
                                "cloths.sheet.material={ young = 1e6, poisson = 0, density = 200 }",
                                "cloths.sheet.remesh={ size = [0.01, 0.2] }"});
  const Body& body = run.end.mesh->bodies[0];
  const double girth = 1.05 * 5 * 0.2 * std::sin(std::numbers::pi / 5);
  const double radius = girth / (2 * std::numbers::pi);
  EXPECT_NEAR(body.mass, 0.4 * 0.1 * girth, 1e-14);
  EXPECT_EQ(count_pieces(*run.end.mesh->cloths[0]->pattern), 1);
  // It is flat at rest, so it rounds itself, and holds D κ² / 2 for each area.
  const Points x = run.end.mesh->rest + run.end.displacement;
  const Vector radii =
      (x.colwise() - Vector3(run.last("sheet.x"), 0, run.last("sheet.z")))({0, 2}, Eigen::indexing::all)
          .colwise()
          .norm();
  EXPECT_LT((radii.array() - radius).abs().maxCoeff(), 0.02 * radius);
  const double energy = 1e6 * 8e-9 / 12 / (2 * radius * radius) * 0.1 * girth;
  EXPECT_NEAR(run.last("elastic_energy"), energy, 0.04 * energy);
}

TEST(Adaptive, ACurvedMeshStaysAtRestInItsOwnShape) {
  const TempFolder folder;
  const History run =
      simulate(adaptive_scene,
               {"world.gravity=[0, 0, 0]", "time.duration=0.05",
                fmt::format("cloths.sheet={{ mesh = '{}', material = {{ fabric = 'cotton' }}, remesh = {{ "
                            "size = [0.04, 0.04] }} }}",
                            folder.write("box.obj", obj_text(box_surface({0.1, 0.2, 0.3}))).string())});
  EXPECT_GT(run.last("sheet.elements"), 300);
  EXPECT_LT(run.end.displacement.cwiseAbs().maxCoeff(), 1e-12);
  EXPECT_NEAR(enclosed_volume(run.end.mesh->rest, run.end.mesh->bodies[0].surface), 0.006, 1e-15);
}

TEST(Adaptive, SettingsThatMakeNoSenseAreRefusedByName) {
  const TempFolder folder;
  const auto with_mesh = [&](const std::string& text) {
    return fmt::format(
        "cloths.sheet={{ mesh = '{}', panels = {{}}, material = {{ fabric = 'wool' }} }}",
        folder.write(fmt::format("{}.obj", text.size()), "v 0 0 0\nv 1 0 0\nv 0 1 0\n" + text).string());
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"cloths.sheet.remesh.size=[0.2, 0.1]", "remesh.size has its minimum 0.2 above"},
      {"cloths.sheet.material={ model = 'springs', density = 1, structural = 1, shear = 1, bend = 1 }",
       "remesh cannot be used with springs"},
      {"cloths.sheet.strain_limits=[-0.05, 0.05]", "strain_limits"},
      {"cloths.sheet.strain_limits=[1.01, 1.05]", "leaves out the shape at rest"},
      {"cloths.sheet.material.strength=x", "material.strength is -0.2 at"},
      {"cloths.sheet.remesh.camera={ position = [0, 1, 0], target = [0, 1, 0] }", "where the camera stands"},
      {"cloths.sheet.panels={}", "applies only to a mesh file"},
      {with_mesh("f 1 2 3\n"), "has no texture coordinates"},
      {with_mesh("vt 0 0\nvt 1 0\nf 1/1 2/2 3/3\n"), "uses texture vertex 3"},
      {with_mesh("vt 0 0\nvt 1 0\nvt 2 0\nf 1/1 2/2 3/3\n"), "has no area in the texture"}};
  for (const auto& [setting, message] : cases)
    EXPECT_THAT(refusal([&, wrong = setting] { simulate(adaptive_scene, {wrong}); }), HasSubstr(message));
}

}  // namespace
}  // namespace slipstick::testing
