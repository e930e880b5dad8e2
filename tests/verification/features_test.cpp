// Contact at the vertices, edges and faces of solids: it must not depend on where those lie.

#include <gtest/gtest.h>

#include <map>
#include <utility>

#include "geometry/calculus/rotation.h"
#include "geometry/mesh/primitives.h"
#include "src/results/grids.h"
#include "tests/support/files.h"
#include "tests/support/history.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

/// A silicone tip is pressed down with 1 N, and then dragged over the middle of a stiff plate.
const std::string dragged_tip = R"toml(
  world.gravity = [0, 0, 0]
  time = { step = 0.02, duration = 0.7 }
  contact.friction = 0.8
  solids.tip = { hemisphere = { radius = 0.008, cells = 4 }, translate = [-0.001, 0.008, 0], material = { young = 3e5, poisson = 0.45, density = 1100 } }
  solids.plate = { box = { size = [0.02, 0.004, 0.02], cells = [2, 1, 2] }, translate = [0, -0.002, 0], material = { young = 2e9, poisson = 0.3, density = 1200 } }
  pins.bed = { body = "plate", where = "y < -0.0039" }
  pins.holder = { body = "tip", where = "y > 0.0079", free = ["y"], force = [0, "-min(t / 0.1, 1)", 0], motion.translate = ["0.01 * max(t - 0.1, 0)", 0, 0] }
)toml";

/// A stiff slab of 1 kg, whose lower face lies at y = 0.
const std::string slab = R"toml(
  time = { step = 0.01, duration = 0.3 }
  contact.friction = 0.5
  solids.slab = { box = { size = [0.2, 0.025, 0.2], cells = [2, 1, 2] }, translate = [0, 0.0125, 0], material = { young = 1e9, poisson = 0.3, density = 1000 } }
)toml";

constexpr double slab_weight = 9.81;

TEST(Features, ATipFeelsNoVertexOfAFlatFace) {
  for (const double mu : {0.0, 0.8}) {
    const History run = simulate(dragged_tip, {fmt::format("contact.friction={}", mu)});
    EXPECT_TRUE(run.converged());
    EXPECT_NEAR(run["holder.fx"].maxCoeff(), mu, 0.005) << mu;
  }
}

TEST(Features, ASlabGlidesLevelOverShapesBetweenItsVertices) {
  for (const std::string shape :
       {"sphere.radius = 0.01", "capsule = { radius = 0.005, length = 0.01 }",
        "box.size = [0.01, 0.02, 0.01]", "cylinder = { radius = 0.004, length = 0.02 }"}) {
    Overrides posts{"contact.friction=0", "solids.slab.velocity=[0.1, 0, 0]"};
    for (const auto& [name, place] :
         {std::pair("a", "0.07, -0.01, 0.003"), std::pair("b", "-0.04, -0.01, 0.05"),
          std::pair("c", "0.015, -0.01, -0.06")})
      posts.push_back(fmt::format("obstacles.{}={{ {}, translate = [{}] }}", name, shape, place));
    const History run = simulate(slab, posts);
    EXPECT_TRUE(run.converged()) << shape;
    EXPECT_NEAR(run.last("slab.y"), 0.0125, 1e-5) << shape;
    // A false friction of a thousandth would take this much in 0.1 s.
    EXPECT_NEAR(run.last("slab.vx"), 0.1, 1e-3) << shape;
    EXPECT_NEAR(run.last("a.fy") + run.last("b.fy") + run.last("c.fy"), slab_weight, 0.01) << shape;
  }
}

TEST(Features, AFineStiffFaceSlidesOverRollersAtCoulombsAngle) {
  const std::string roller =
      "cylinder = { radius = 0.05, length = 0.3 }, rotate = { axis = [1, 0, 0], degrees = 90 }";
  for (const auto& [mu, angle] : {std::pair(0.3, 18 * degree), std::pair(0.0, 2 * degree)}) {
    const History run = simulate(
        slab, {"solids.slab.box={ size = [0.2, 0.025, 0.02], cells = [20, 1, 2] }",
               fmt::format("contact.friction={}", mu),
               fmt::format("world.gravity=[{}, {}, 0]", 9.81 * std::sin(angle), -9.81 * std::cos(angle)),
               fmt::format("obstacles.a={{ {}, translate = [-0.058, -0.05, 0] }}", roller),
               fmt::format("obstacles.b={{ {}, translate = [0.062, -0.05, 0] }}", roller)});
    EXPECT_TRUE(run.converged());
    EXPECT_NEAR(run.last("slab.vx") / (0.3 * 9.81 * (std::sin(angle) - mu * std::cos(angle))), 1, 0.01) << mu;
  }
}

TEST(Features, ASlabStandsOnARoundTableWhileItsCentreIsInsideTheRim) {
  for (const double inside : {0.01, -0.01}) {
    const History run = simulate(
        slab,
        {fmt::format(
            "obstacles.table={{ cylinder = {{ radius = 1, length = 0.2 }}, translate = [{}, -0.1, 0] }}",
            inside - 1)});
    EXPECT_TRUE(run.converged());
    if (inside > 0) {
      EXPECT_NEAR(run.last("slab.y"), 0.0125, 1e-5);
    } else {
      EXPECT_GT(run.last("slab.tilt"), 10);
    }
  }
}

TEST(Features, AVertexOfAFlatFaceDoesNotCatchOnABoxsEdge) {
  for (const double degrees : {5, 20, 45}) {
    // Each box has one edge at y = 0. The slab's middle row of vertices passes the first.
    const double depth = 0.01 * (std::cos(degrees * degree) + std::sin(degrees * degree));
    const double aside = 0.01 * (std::cos(degrees * degree) - std::sin(degrees * degree));
    Overrides scene{"contact.friction=0", "solids.slab.velocity=[0.1, 0, 0]",
                    "solids.slab.material.young=1e10"};
    for (const auto& [name, x] :
         {std::pair("near", 0.0137), std::pair("far", 0.07), std::pair("back", -0.05)}) {
      scene.push_back(fmt::format(
          "obstacles.{}={{ box.size = [0.02, 0.02, 1], rotate.degrees = {}, translate = [{}, {}, 0] }}", name,
          degrees, x - aside, -depth));
    }
    const History run = simulate(slab, scene);
    EXPECT_TRUE(run.converged()) << degrees;
    EXPECT_NEAR(run.last("slab.vx"), 0.1, 1e-3) << degrees;
  }
}

TEST(Features, ASlabOnTwoEdgesSharesItsWeightByTheLeverRule) {
  const auto ridge = [](const char* name, double x) {
    return fmt::format(
        "obstacles.{}={{ box.size = [0.02, 0.02, 1], rotate.degrees = 45, translate = [{}, '-sqrt(2) / 100', "
        "0] }}",
        name, x);
  };
  const History run = simulate(slab, {ridge("left", -0.02), ridge("right", 0.06)});
  EXPECT_NEAR(run.last("slab.y"), 0.0125, 1e-5);
  EXPECT_NEAR(run.last("left.fy"), 0.75 * slab_weight, 0.01);
  EXPECT_NEAR(run.last("right.fy"), 0.25 * slab_weight, 0.01);
}

TEST(Features, SegmentsAndPointsCarryByTheLeverRule) {
  const TempFolder folder;
  const auto obstacle = [&](const std::string& name, const std::string& file, const std::string& text) {
    return fmt::format("obstacles.{}.mesh='{}'", name, folder.write(file, text).string());
  };
  const std::string wire =
      obstacle("wire", "wire.obj", "v -0.02 0 -1\nv -0.02 0 0.01\nv -0.02 0 1\nl 1 2 3\n");
  for (const std::string& other : {obstacle("other", "nail.obj", "v 0.06 0 0.013\np 1\n"),
                                   obstacle("other", "nail.pt", "v 0.06 0 0.013\n"),
                                   obstacle("other", "bar.seg", "v 0.06 0 -1\nv 0.06 0 1\ns 1 2\n")}) {
    const History run = simulate(slab, {wire, other});
    EXPECT_NEAR(run.last("slab.y"), 0.0125, 1e-5) << other;
    EXPECT_NEAR(run.last("other.fy"), 0.25 * slab_weight, 0.01) << other;
  }
  EXPECT_THAT(refusal([&] { simulate(slab, {obstacle("bad", "bad.obj", "v 0 0 0\nl 1 2\n")}); }),
              AllOf(HasSubstr("bad.obj:2"), HasSubstr("vertex 2")));
}

TEST(Features, AScaleOfThreeNumbersStretchesEachAxis) {
  const History run = simulate(
      slab, {"solids.slab.scale=[2, 1, 0.75]",
             "obstacles.bed={ box.size = [1, 1, 1], scale = [1, 0.2, 1], translate = [0, -0.1, 0] }"});
  EXPECT_NEAR(run.last("bed.fy"), 1.5 * slab_weight, 1e-4);
  EXPECT_NEAR(run.last("slab.y"), 0.0125, 1e-6);
  EXPECT_THAT(refusal([&] {
                simulate(slab,
                         {"obstacles.egg={ sphere.radius = 1, scale = [1, 2, 1], translate = [0, -9, 0] }"});
              }),
              HasSubstr("no longer round"));
}

TEST(Features, AWallThinnerThanItsSkinsIsNoCrossing) {
  // A wedge whose thin end is a ten-thousandth of its elements' size.
  const TempFolder folder;
  TetMesh wedge = box_mesh({1, 0.2, 1}, {5, 1, 5});
  std::string text =
      fmt::format("MeshVersionFormatted 2\nDimension 3\nVertices\n{}\n", wedge.vertices.cols());
  for (const auto& x : wedge.vertices.colwise())
    text += fmt::format("{} {} {} 0\n", x[0], (x[1] + 0.1) * (x[0] < -0.2 ? 1e-4 : 1), x[2]);
  text += fmt::format("Tetrahedra\n{}\n", wedge.tets.size());
  for (const auto& [a, b, c, d] : wedge.tets)
    text += fmt::format("{} {} {} {} 0\n", a + 1, b + 1, c + 1, d + 1);
  const History run = simulate(
      "", {"time.duration=0.03", "obstacles.floor.plane={}",
           fmt::format(
               "solids.wedge={{ mesh = '{}', material = {{ young = 1e9, poisson = 0.3, density = 1000 }} }}",
               folder.write("wedge.mesh", text + "End\n").string())});
  EXPECT_TRUE(run.converged());
  EXPECT_EQ(run["held_vertices"].maxCoeff(), 0);
}

TEST(Features, ACornerStaysOnItsSideOfAThinCloth) {
  const Overrides scene{"time={ step = 0.01, duration = 0.25 }",
                        "contact.friction=0.3",
                        "cloths.net={ grid = { size = [0.3, 0.3], cells = [7, 7] }, thickness = 0.0003 }",
                        "cloths.net.material={ young = 1e7, poisson = 0.3, density = 400 }",
                        "pins.rim={ body = 'net', where = 'abs(x) > 0.149 || abs(z) > 0.149' }",
                        "solids.cube.box={ size = [0.1, 0.1, 0.1], cells = [1, 1, 1] }",
                        "solids.cube.rotate={ axis = [1, 0, 1], degrees = 50 }",
                        "solids.cube.translate=[0.01, 0.1, 0]",
                        "solids.cube.material={ young = 1e8, poisson = 0.3, density = 1000 }"};
  for (const double duration : {0.08, 0.12, 0.2}) {
    Overrides until = scene;
    until.push_back(fmt::format("time.duration={}", duration));
    const History run = simulate("", until);
    EXPECT_GT(run.last("contacts"), 0);
    EXPECT_EQ(count_crossings(run.end), 0) << duration;
  }
}

const Matrix& point_field(const Grid& grid, const std::string& name) {
  return std::ranges::find(grid.point_fields, name, &Field::name)->values;
}

TEST(Features, AnEdgeInACornerShowsThePressureOfOneSide) {
  constexpr const char* corner = R"toml(
    world.gravity = [0, 0, 0]
    time = { integrator = "static", step = 1, duration = 1 }
    contact.friction = 0
    obstacles = { floor.plane = {}, wall.plane.normal = [1, 0, 0] }
    solids.cube = { box = { size = [0.1, 0.1, 0.1], cells = [2, 2, 2] }, translate = [0.05, 0.05, 0], material = { young = 1e8, poisson = 0.3, density = 1000 } }
    loads.down = { body = "cube", where = "y > 0.099", pressure = 1e4 }
    loads.across = { body = "cube", where = "x > 0.099", pressure = 2e4 }
  )toml";
  for (const char* order : {"solids.cube.order=1", "solids.cube.order=2"}) {
    const History run = simulate(corner, {order});
    const Grid grid = body_grid(run.end, run.end.contacts);
    for (Index node = 0; node < grid.points.cols(); ++node) {
      const Vector3 place = run.end.mesh->rest.col(node);
      const double on_floor = place.y() < 1e-9 ? 1e4 : 0;
      const double pressure = place.x() < 1e-9 ? 2e4 : on_floor;
      EXPECT_NEAR(point_field(grid, "contact_pressure")(node), pressure, 20) << order << " " << node;
      EXPECT_NEAR(point_field(grid, "contact_traction").col(node).norm(), pressure, 20)
          << order << " " << node;
    }
  }
}

TEST(Features, APrismInADieShowsAnEvenPressureAtItsEdges) {
  // The die leaves no lateral strain, and so it presses with ν / (1 − ν) times the axial pressure.
  for (const int cells : {2, 4}) {
    const Points vertices = cylinder_mesh(0.05, 0.1, cells, 1).vertices;
    std::map<double, Vector3> rim;
    for (const Vector3 vertex : vertices.colwise()) {
      if (vertex.y() > 0 && std::hypot(vertex.x(), vertex.z()) > 0.0499)
        rim[std::atan2(vertex.z(), vertex.x())] = vertex;
    }
    Overrides die{fmt::format("solids.prism.cylinder.cells.0={}", cells)};
    Vector3 last = rim.rbegin()->second;
    for (const auto& [angle, vertex] : rim) {
      const Vector3 inward = (vertex - std::exchange(last, vertex)).cross(Vector3::UnitY());
      die.push_back(fmt::format("obstacles.wall{}={{ plane.normal = [{}, 0, {}], translate = [{}, 0, {}] }}",
                                die.size(), inward.x(), inward.z(), vertex.x(), vertex.z()));
    }
    const History run = simulate(R"toml(
      world.gravity = [0, 0, 0]
      time = { integrator = "static", step = 1, duration = 1 }
      contact.friction = 0
      solids.prism = { cylinder = { radius = 0.05, length = 0.1, cells = [2, 2] }, material = { young = 1e8, poisson = 0.3, density = 1000 } }
      pins.base = { body = "prism", where = "y < -0.0499", axes = ["y"] }
      loads.punch = { body = "prism", where = "y > 0.0499", pressure = 21000 }
    )toml",
                                 die);
    for (const Grid& grid : {body_grid(run.end, run.end.contacts), contact_grid(run.end, run.end.contacts)}) {
      for (Index point = 0; point < grid.points.cols(); ++point) {
        const Vector3 place = grid.points.col(point);
        if (std::abs(place.y()) > 0.01 || std::hypot(place.x(), place.z()) < 0.0499) continue;
        EXPECT_NEAR(point_field(grid, "contact_pressure")(point), 9000, 20) << cells << " " << point;
      }
    }
  }
}

TEST(Features, MeshesThatDoNotMatchPassOnAnEvenPressure) {
  for (const int cells : {3, 7}) {
    const History run = simulate(R"toml(
      world.gravity = [0, 0, 0]
      time = { step = 0.1, duration = 0.5 }
      contact.friction = 0
      parameters.n = 1
      solids.anvil = { box = { size = [0.1, 0.05, 0.1], cells = [4, 1, 4] }, translate = [0, -0.025, 0], material = { young = 2e6, poisson = 0, density = 1000 } }
      solids.stamp = { box = { size = [0.1, 0.05, 0.1], cells = ["n", 1, "n"] }, translate = [0, 0.025, 0], material = { young = 2e6, poisson = 0, density = 1000 } }
      pins.bed = { body = "anvil", where = "y < -0.049" }
      pins.ram = { body = "stamp", where = "y > 0.049", free = ["y"], force = [0, -20, 0] }
    )toml",
                                 {fmt::format("n={}", cells)});
    const Grid grid = body_grid(run.end, run.end.contacts);
    const Matrix& pressure = std::ranges::find(grid.point_fields, "contact_pressure", &Field::name)->values;
    for (Index node = 0; node < pressure.size(); ++node) {
      const bool touches = std::abs(run.end.mesh->rest(1, node)) < 1e-9;
      EXPECT_NEAR(pressure(node), touches ? 20 / 0.01 : 0, 20) << cells << " cells, node " << node;
    }
  }
}

TEST(Features, APunchPressesOnlyUnderItsOwnFaceOnAFineMesh) {
  const History run = simulate(R"toml(
    world.gravity = [0, 0, 0]
    time = { step = 1, duration = 1 }
    contact.friction = 0
    solids.pad = { box = { size = [0.04, 0.02, 0.04], cells = [2, 1, 2] }, translate = [0, -0.01, 0], refine = { at = [0, 0, 0], radius = 0.0012, size = 0.0006, growth = 1.5 }, material = { young = 1e6, poisson = 0.3, density = 1000 } }
    pins.bed = { body = "pad", where = "y < -0.0199" }
    obstacles.punch = { cylinder = { radius = 0.001, length = 0.01 }, translate = [0, 0.005, 0], motion.translate = [0, "-5e-5 * t", 0] }
  )toml");
  ASSERT_FALSE(run.end.contacts.empty());
  for (const ActiveContact& contact : run.end.contacts) {
    const Vector3 place = contact.site.mean(run.end.mesh->rest + run.end.displacement);
    EXPECT_LT(std::hypot(place.x(), place.z()), 0.00104);
  }
}

}  // namespace
}  // namespace slipstick::testing
