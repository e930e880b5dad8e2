#include <numbers>

#include "geometry/fill/mend.h"
#include "geometry/fill/tetrahedralize.h"
#include "geometry/io/mesh_file.h"
#include "geometry/mesh/groups.h"
#include "geometry/mesh/inspect.h"
#include "geometry/mesh/primitives.h"
#include "geometry/mesh/repair.h"
#include "geometry/mesh/topology.h"
#include "tests/support/files.h"
#include "tests/support/random.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

using ::testing::Contains;

/// Of radius 1, as a scanner sees it.
TriangleMesh scanned_ball(int cells, double noise) {
  TriangleMesh ball = surface_of(sphere_mesh(1, cells));
  Random random(3);
  for (auto vertex : ball.vertices.colwise()) vertex *= 1 + random.between(-noise, noise);
  return ball;
}

/// A pipe as CAD exports it: each facet is as long as the pipe, which is 5.
TriangleMesh pipe(double inner, double outer, int sides) {
  TriangleMesh mesh{Points(3, 4 * sides)};
  for (int k = 0; k < sides; ++k) {
    const Vector3 outwards(std::cos(2 * std::numbers::pi * k / sides), 0,
                           std::sin(2 * std::numbers::pi * k / sides));
    for (int corner = 0; corner < 4; ++corner) {
      mesh.vertices.col(4 * k + corner) =
          (corner % 3 == 0 ? inner : outer) * outwards + Vector3(0, corner < 2 ? 0 : 5, 0);
      const Tet quad{4 * k + corner, 4 * k + (corner + 1) % 4, 4 * ((k + 1) % sides) + (corner + 1) % 4,
                     4 * ((k + 1) % sides) + corner};
      mesh.triangles.insert(mesh.triangles.end(), {{quad[0], quad[1], quad[2]}, {quad[0], quad[2], quad[3]}});
    }
  }
  return mesh;
}

TriangleMesh beside(TriangleMesh mesh, const TriangleMesh& other) {
  const auto count = static_cast<int>(mesh.vertices.cols());
  mesh.vertices.conservativeResize(3, count + other.vertices.cols());
  mesh.vertices.rightCols(other.vertices.cols()) = other.vertices;
  for (const auto& [a, b, c] : other.triangles) mesh.triangles.push_back({a + count, b + count, c + count});
  return mesh;
}

TEST(Filling, ASmallCavityKeepsItsOwnVolume) {
  TriangleMesh cavity = surface_of(sphere_mesh(0.05, 10));
  const double volume = enclosed_volume(cavity.vertices, cavity.triangles);
  for (Triangle& face : cavity.triangles) std::swap(face[0], face[1]);
  Notes notes;
  const TetMesh mesh = tetrahedralize(beside(box_surface(Vector3::Ones()), cavity), {0.4}, "box", notes);
  EXPECT_NEAR(1 - inspect(mesh).volume.value_or(0), volume, 0.02 * volume);
}

TEST(Filling, AFoilIsNotDividedDownToItsThickness) {
  Notes notes;
  const MeshFacts facts = inspect(tetrahedralize(box_surface({20, 12, 0.1}), {10}, "foil", notes));
  EXPECT_LT(facts.elements, 15000);
  EXPECT_NEAR(facts.volume.value_or(0), 24, 1e-4);
}

TEST(Filling, RepairClosesACoarsePieceBesideADenseOne) {
  TriangleMesh box = box_surface(Vector3::Constant(0.2));
  box.vertices.row(0).array() += 2;
  box.triangles.pop_back();
  const TriangleMesh ball = scanned_ball(16, 0);
  TriangleMesh both = beside(ball, box);
  Notes notes;
  mend(both, "both", notes);
  EXPECT_NEAR(enclosed_volume(both.vertices, both.triangles),
              enclosed_volume(ball.vertices, ball.triangles) + 0.008, 1e-9);
}

TEST(Filling, GivesTheSizeAskedForInAnyUnit) {
  for (const double unit : {1e-4, 1.0, 700.0}) {
    Notes notes;
    const MeshFacts facts =
        inspect(tetrahedralize(box_surface(unit * Vector3(1, 2, 1)), {0.2 * unit}, "box", notes));
    EXPECT_NEAR(facts.edges.mean / unit, 0.2, 0.04);
    EXPECT_NEAR(facts.volume.value_or(0) / std::pow(unit, 3), 2, 1e-12);
    EXPECT_GT(facts.quality.least, 0.2);
    EXPECT_THAT(notes, ::testing::IsEmpty());
  }
}

TEST(Filling, ACadPartKeepsItsEdgesAndGetsFewGoodElements) {
  ReadingLog log;
  const TriangleMesh bracket = read_surface(source_file("data/bracket.stl"), log);
  const TetMesh mesh = tetrahedralize(bracket, {8}, "bracket", log.notes);
  const MeshFacts facts = inspect(mesh);
  EXPECT_LT(facts.elements, 2500);
  EXPECT_GT(facts.quality.least, 0.15);
  EXPECT_NEAR(volume(mesh) / (5 * (85 * 40 - std::numbers::pi * (49 + 2 * 9))), 1, 0.004);
  for (const Vector3& corner : {Vector3(30, 0, 20), Vector3(-25, 5, -20), Vector3(-30, 30, 20)})
    EXPECT_EQ((mesh.vertices.colwise() - corner).colwise().norm().minCoeff(), 0);
  EXPECT_THAT(log.notes, Contains(HasSubstr("changed the volume")));
}

TEST(Filling, ANoisyScanIsCoarsened) {
  Notes notes;
  const TetMesh mesh = tetrahedralize(scanned_ball(24, 0.002), {0.4}, "ball", notes);
  EXPECT_LT(mesh.tets.size(), 2500);
  EXPECT_GT(measure(mesh).quality.least, 0.15);
  EXPECT_NEAR(volume(mesh) / (4 * std::numbers::pi / 3), 1, 0.022);
}

TEST(Filling, AThinWallStaysAndTheMissedSizeIsSaid) {
  Notes notes;
  const TetMesh mesh = tetrahedralize(pipe(0.92, 1, 60), {2}, "pipe", notes);
  EXPECT_NEAR(volume(mesh) / (5 * std::numbers::pi * (1 - 0.92 * 0.92)), 1, 0.02);
  EXPECT_THAT(inspect(mesh).defects, ::testing::IsEmpty());
  EXPECT_THAT(notes, Contains(HasSubstr("times the size asked for")));
}

TEST(Filling, GroupsWithinAFlatFaceKeepTheirOutline) {
  TriangleMesh box = box_surface(Vector3::Constant(4), {4, 4, 4});
  const auto is_in_patch = [&](int v) {
    return box.vertices(1, v) == 2 && box.vertices(0, v) >= 0 && std::abs(box.vertices(2, v)) <= 1;
  };
  for (const Triangle& face : box.triangles) {
    if (std::ranges::all_of(face, is_in_patch)) box.groups["patch"].push_back(cell_of(face));
  }
  for (int v = 0; v < box.vertices.cols(); ++v) {
    if (box.vertices(1, v) == -2) box.groups["base"].push_back(cell_of({&v, 1}));
  }
  for (const double size : {0.7, 3.0}) {
    Notes notes;
    const TetMesh mesh = tetrahedralize(box, {size}, "box", notes);
    TriangleMesh patch{mesh.vertices};
    for (const Cell& face : mesh.groups.at("patch")) patch.triangles.push_back({face[0], face[1], face[2]});
    EXPECT_NEAR(area(patch), 4, 1e-12);
    EXPECT_EQ(std::ssize(mesh.groups.at("base")), (mesh.vertices.row(1).array() < -2 + 1e-9).count());
  }
}

TEST(Filling, AKeptSurfaceKeepsItsVertices) {
  Notes notes;
  const TriangleMesh ball = scanned_ball(6, 0.01);
  const TetMesh mesh = tetrahedralize(ball, {0.8, true}, "ball", notes);
  EXPECT_EQ(mesh.vertices.leftCols(ball.vertices.cols()), ball.vertices);
  EXPECT_NEAR(volume(mesh), enclosed_volume(ball.vertices, ball.triangles), 1e-12);
}

TEST(Filling, WithoutASizeTheShapeIsExact) {
  Notes notes;
  const TriangleMesh ball = scanned_ball(8, 0.01);
  const TetMesh mesh = tetrahedralize(ball, {}, "ball", notes);
  EXPECT_NEAR(volume(mesh), enclosed_volume(ball.vertices, ball.triangles), 1e-12);
  EXPECT_EQ(mesh.tets, tetrahedralize(ball, {.keeps_surface = true}, "ball", notes).tets);
}

TEST(Filling, WithoutASizeAFineTessellationIsToldOf) {
  Notes notes;
  const TetMesh mesh = tetrahedralize(scanned_ball(28, 0), {}, "ball", notes);
  EXPECT_THAT(
      notes, Contains(::testing::AllOf(HasSubstr(std::to_string(mesh.tets.size())), HasSubstr("mesh_size"))));
}

TEST(Mending, ClosesHolesAndCutsOutCrossingsAndFins) {
  const TriangleMesh ball = scanned_ball(12, 0);
  Random random(8);
  for (int trial = 0; trial < 6; ++trial) {
    TriangleMesh damaged = ball;
    const Vector3 hole = random.vector().normalized();
    std::erase_if(damaged.triangles, [&](const Triangle& face) {
      return (middle_of(ball.vertices, face) - hole).norm() < 0.25;
    });
    Index far = 0;
    (hole.transpose() * ball.vertices).minCoeff(&far);
    damaged.vertices.col(far) += 0.25 * hole.unitOrthogonal() + 0.02 * hole;
    const Triangle base = damaged.triangles[100 * trial];
    damaged.vertices.conservativeResize(3, ball.vertices.cols() + 1);
    damaged.vertices.rightCols<1>() = 1.1 * middle_of(ball.vertices, base);
    damaged.triangles.push_back({base[0], base[1], static_cast<int>(ball.vertices.cols())});
    Notes notes;
    mend(damaged, "ball", notes);
    EXPECT_THAT(find_defects(damaged), ::testing::IsEmpty());
    EXPECT_NEAR(
        enclosed_volume(damaged.vertices, damaged.triangles) / enclosed_volume(ball.vertices, ball.triangles),
        1, 0.01);
    EXPECT_THAT(notes, ::testing::ElementsAre(HasSubstr("changed the volume")));
  }
}

TEST(Mending, DoesNotGuessAtHalfABall) {
  TriangleMesh ball = scanned_ball(8, 0);
  std::erase_if(ball.triangles, [&](const Triangle& face) { return middle_of(ball.vertices, face).y() > 0; });
  Notes notes;
  EXPECT_THAT(refusal([&] { mend(ball, "ball", notes); }), HasSubstr("beyond repair"));
}

TEST(Mending, TrianglesBackToBackGoUnlessTheyAreASheet) {
  TriangleMesh box = box_surface(Vector3::Ones());
  box.vertices.conservativeResize(3, 9);
  box.vertices.col(8) = Vector3(3, 4, 5);
  const auto [a, b, c] = box.triangles.front();
  box.triangles.insert(box.triangles.end(), {{a, b, 8}, {b, a, 8}});
  TriangleMesh sheet{box.vertices, {{a, b, c}, {b, a, c}}};
  Notes notes;
  repair(box, "box", notes);
  repair(sheet, "sheet", notes);
  EXPECT_EQ(box.triangles.size(), 12);
  EXPECT_EQ(sheet.triangles.size(), 1);
}

TEST(Mending, BodiesThatShareAnEdgeAreClosedInAnyOrderOfTheirFaces) {
  TriangleMesh two = box_surface(Vector3::Ones());
  two.vertices = two.vertices.replicate(1, 2).eval();
  two.vertices.rightCols<8>().colwise() += Vector3(1, 1, 0);
  for (const auto& [a, b, c] : std::vector(two.triangles)) two.triangles.push_back({a + 8, b + 8, c + 8});
  weld(two);
  Random random(1);
  for (int trial = 0; trial < 30; ++trial) {
    std::swap(two.triangles[trial % 24], two.triangles[static_cast<int>(random.between(0, 23.9))]);
    std::vector<Triangle> faces = two.triangles;
    ASSERT_TRUE(wind_outwards(two.vertices, faces));
    EXPECT_NEAR(enclosed_volume(two.vertices, faces), 2, 1e-12);
  }
}

}  // namespace
}  // namespace slipstick::testing
