#include <fmt/format.h>
#include <fmt/ranges.h>

#include "geometry/fill/tetrahedralize.h"
#include "geometry/io/mesh_file.h"
#include "geometry/io/scanner.h"
#include "geometry/io/writers.h"
#include "geometry/mesh/groups.h"
#include "geometry/mesh/inspect.h"
#include "geometry/mesh/primitives.h"
#include "geometry/mesh/refine.h"
#include "geometry/mesh/repair.h"
#include "tests/support/files.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

// Each is the corner tetrahedron with legs of 1, 2 and 3, whose volume is 1.
const std::string gmsh_2 =
    "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n4\n10 0 0 0\n20 1 0 0\n30 0 2 0\n40 0 0 3\n$EndNodes\n"
    "$Elements\n2\n1 2 2 0 1 10 20 30\n2 4 2 0 1 10 20 30 40\n$EndElements\n";
const std::string gmsh_4 =
    "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$Nodes\n2 4 1 4\n0 1 0 1\n1\n0 0 0\n3 1 0 3\n2\n3\n4\n1 0 0\n0 2 "
    "0\n0 0 3\n"
    "$EndNodes\n$Elements\n1 1 1 1\n3 1 4 1\n1 1 2 3 4\n$EndElements\n";
const std::string obj = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1/1 3/1 2/1\nf 1 2 4\nf 1 4 3\nf -3 -2 -1\n";

std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
  for (std::size_t at = text.find(old_part); at != std::string::npos;
       at = text.find(old_part, at + new_part.size())) {
    text.replace(at, old_part.size(), new_part);
  }
  return text;
}

TriangleMesh cube_surface(double size, const Vector3& centre = Vector3::Zero()) {
  const TetMesh cube = box_mesh(Vector3::Constant(size), {1, 1, 1});
  return {cube.vertices.colwise() + centre, boundary(cube.tets)};
}

TriangleMesh joined(TriangleMesh first, const TriangleMesh& second) {
  const auto offset = static_cast<int>(first.vertices.cols());
  first.vertices.conservativeResize(3, offset + second.vertices.cols());
  first.vertices.rightCols(second.vertices.cols()) = second.vertices;
  for (const auto& [a, b, c] : second.triangles)
    first.triangles.push_back({a + offset, b + offset, c + offset});
  return first;
}

class MeshFiles : public ::testing::Test {
 protected:
  double volume_in(const std::string& name, const std::string& bytes) {
    const auto mesh = read_mesh(folder.write(name, bytes), log);
    if (const auto* solid = std::get_if<TetMesh>(&mesh)) return volume(*solid);
    return volume(tetrahedralize(std::get<TriangleMesh>(mesh), {}, name, log.notes));
  }

  std::string refusal_of(const std::string& name, const std::string& bytes) {
    return refusal([&] { volume_in(name, bytes); });
  }

  TempFolder folder;
  ReadingLog log;
};

TEST_F(MeshFiles, TextFormatsGiveTheSameSolid) {
  folder.write("a.ele", "1 4 0\n0 0 1 2 3 # a comment\n");
  EXPECT_NEAR(volume_in("a.node", "4 3 0 0\n0 0 0 0\n1 1 0 0\n2 0 2 0\n3 0 0 3\n"), 1, 1e-12);
  for (const auto& [name, text] : {std::pair("a.msh", gmsh_2), {"b.MSH", gmsh_4}, {"größe 1.obj", obj}}) {
    EXPECT_NEAR(volume_in(name, text), 1, 1e-12) << name;
    EXPECT_NEAR(volume_in(name, "\xef\xbb\xbf" + replaced(text, "\n", "\r\n")), 1, 1e-12) << name;
  }
  EXPECT_TRUE(log.notes.empty());
}

TEST_F(MeshFiles, StlIsReadAsTextAndAsBinary) {
  const TriangleMesh cube = cube_surface(2);
  std::string text = "solid cube\n";
  // Binary files may start with "solid" too.
  std::string binary = fmt::format("{:80}", "solid") + std::string("\x0c\0\0\0", 4);
  for (const Triangle& face : cube.triangles) {
    text += "facet normal 0 0 0\nouter loop\n";
    binary.append(12, '\0');
    for (const int vertex : face) {
      const Eigen::Vector3f x = cube.vertices.col(vertex).cast<float>();
      text += fmt::format("vertex {} {} {}\n", x[0], x[1], x[2]);
      binary.append(reinterpret_cast<const char*>(x.data()), 12);
    }
    text += "endloop\nendfacet\n";
    binary.append(2, '\0');
  }
  EXPECT_NEAR(volume_in("a.stl", text + "endsolid cube\n"), 8, 1e-12);
  EXPECT_NEAR(volume_in("b.stl", binary), 8, 1e-12);
  EXPECT_THAT(refusal_of("c.stl", binary.substr(0, 300)), HasSubstr("c.stl"));
}

TEST_F(MeshFiles, AFlippedElementIsTurnedWithANote) {
  EXPECT_NEAR(volume_in("a.msh", replaced(gmsh_2, "10 20 30 40", "20 10 30 40")), 1, 1e-12);
  EXPECT_EQ(log.notes.size(), 1);
}

TEST_F(MeshFiles, FaultsAreNamedWithTheirPlace) {
  EXPECT_THAT(refusal_of("a.msh", replaced(gmsh_2, "30 40\n", "30 41\n")),
              AllOf(HasSubstr("a.msh:14"), HasSubstr("41")));
  EXPECT_THAT(refusal_of("a.msh", replaced(gmsh_2, "0 2 0\n", "0 nan 0\n")), HasSubstr("a.msh:8"));
  EXPECT_THAT(refusal_of("a.msh", replaced(gmsh_2, "0 0 3", "1 1 0")), HasSubstr("no volume"));
  EXPECT_THAT(refusal_of("a.msh", replaced(gmsh_2, "$Nodes\n4", "$Nodes\n4000000000")), HasSubstr("a.msh:5"));
  EXPECT_THAT(refusal_of("a.obj", replaced(obj, "f 1 2 4\n", "")), HasSubstr("closed"));
  EXPECT_THAT(refusal_of("a.step", ""), HasSubstr(".msh"));
  for (std::size_t length = 0; length + 2 < gmsh_4.size(); ++length) {
    ASSERT_THAT(refusal_of("cut.msh", gmsh_4.substr(0, length)), HasSubstr("cut.msh")) << length;
  }
}

std::vector<std::filesystem::path> bar_files() {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(source_file("tests/fixtures/meshes"))) {
    if (entry.path().extension() != ".py" && entry.path().extension() != ".face") files.push_back(entry);
  }
  std::ranges::sort(files);
  return files;
}

std::string fixture(const std::string& name) {
  return read_file(source_file("tests/fixtures/meshes/" + name));
}

/// The least and the greatest x of a group's lowest cells, or of its tetrahedra.
std::pair<double, double> span_of(const TetMesh& mesh, const std::vector<Cell>& cells) {
  const Vector x = mesh.vertices(0, vertices_of(cells));
  return {std::round(1e9 * x.minCoeff()) / 1e9, std::round(1e9 * x.maxCoeff()) / 1e9};
}

TEST_F(MeshFiles, OtherProgramsFilesGiveTheBar) {
  ASSERT_GE(bar_files().size(), 27);
  for (const std::filesystem::path& file : bar_files()) {
    const MeshFacts facts = inspect(read_mesh(file, log, true));
    EXPECT_NEAR(facts.volume.value_or(0), 2, 1e-12) << file;
    EXPECT_LT((facts.high - facts.low - Vector3(2, 1, 1)).norm(), 1e-12) << file;
    EXPECT_EQ(facts.pieces, 1) << file;
    EXPECT_TRUE(facts.defects.empty()) << file;
  }
}

TEST_F(MeshFiles, GroupsNameTheRightEndAndTheRightHalf) {
  const std::vector<std::array<std::string, 3>> cases{
      {"bar-2.msh", "tip", "right"},
      {"bar-2-binary.msh", "tip", "right"},
      {"bar-4.msh", "tip", "right"},
      {"bar-4-binary-quadratic.msh", "tip", "right"},
      {"bar-4-partitioned.msh", "tip", "right"},
      {"bar.node", "surface 2", "volume 2"},
      {"bar.mesh", "surface 2", "volume 2"},
      {"bar-quadratic.inp", "tip", "right"},
      {"bar-assembly.inp", "Tip", "Right.Body"},
      {"bar.vtk", "CellEntityIds surface 2", "CellEntityIds volume 2"},
      {"bar-lz4.vtu", "", "region 2"},
      {"bar.veg", "", "right"}};
  for (const auto& [name, end, half] : cases) {
    const auto mesh = std::get<TetMesh>(read_mesh(source_file("tests/fixtures/meshes/" + name), log));
    if (!end.empty()) {
      EXPECT_EQ(span_of(mesh, lowest_cells(mesh.groups.at(end))), std::pair(2.0, 2.0)) << name;
    }
    EXPECT_EQ(span_of(mesh, cells_with(4, mesh.groups.at(half))), std::pair(1.0, 2.0)) << name;
  }
  // Its elements of the same name reach to x = 1.
  const auto assembly =
      std::get<TetMesh>(read_mesh(source_file("tests/fixtures/meshes/bar-assembly.inp"), log));
  EXPECT_EQ(span_of(assembly, lowest_cells(assembly.groups.at("Root"))), std::pair(0.0, 0.0));
}

TEST_F(MeshFiles, WindowsLineEndsAndAMarkChangeNothing) {
  for (const std::filesystem::path& file : bar_files()) {
    const std::string text = read_file(file);
    if (text.find('\0') != std::string::npos || file.extension() == ".node" || file.extension() == ".ele")
      continue;
    std::string name = "Größe 1" + file.extension().string();
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return c < 128 ? std::toupper(c) : c; });
    const AnyMesh saved = read_mesh(folder.write(name, "\xef\xbb\xbf" + replaced(text, "\n", "\r\n")), log);
    EXPECT_EQ(encode_gmsh(saved), encode_gmsh(read_mesh(file, log))) << file;
  }
}

TEST_F(MeshFiles, ACutFileIsRefusedOrStillWhole) {
  for (const std::filesystem::path& file : bar_files()) {
    // These state no counts, or have a partner.
    const std::string extension = file.extension().string();
    if (extension == ".obj" || extension == ".inp" || extension == ".node" || extension == ".ele") continue;
    const std::string whole = read_file(file);
    for (std::size_t length = 0; length + 3 < whole.size(); length += 13) {
      const std::string outcome = refusal([&] {
        EXPECT_NEAR(inspect(read_mesh(folder.write("cut" + extension, whole.substr(0, length)), log)).area,
                    10, 1e-9)
            << file << length;
      });
      ASSERT_THAT(outcome, ::testing::AnyOf("accepted", HasSubstr("cut" + extension))) << file << length;
    }
  }
}

TEST_F(MeshFiles, AHeaderThatPromisesTooMuchIsRefused) {
  for (const auto& [name, honest, inflated] :
       std::vector<std::array<std::string, 3>>{{"bar.mesh", "Tetrahedra\n 12", "Tetrahedra\n 19000000"},
                                               {"bar.veg", "12 3 0 0", "19000000 3 0 0"},
                                               {"bar.vtk", "POINTS 12", "POINTS 19000000"},
                                               {"bar-text.vtu", "Points=\"12\"", "Points=\"19000000\""},
                                               {"bar-zlib.vtu", "Cells=\"12\"", "Cells=\"19000000\""},
                                               {"bar-raw.vtu", "Points=\"12\"", "Points=\"900000000000\""},
                                               {"skin.off", "12 20", "12 2000000000"},
                                               {"skin.ply", "vertex 12", "vertex 19000000"}}) {
    ASSERT_THAT(fixture(name), HasSubstr(honest));
    EXPECT_THAT(refusal_of(name, replaced(fixture(name), honest, inflated)),
                AllOf(HasSubstr(name), HasSubstr("promises")));
  }
  std::string doubling = fixture("bar-assembly.inp") + "*Elset, elset=All\n";
  for (int i = 0; i < 60; ++i) doubling += "All\n";
  EXPECT_THAT(refusal_of("a.inp", doubling), HasSubstr("too large"));
  EXPECT_THAT(refusal_of("a.inp", "*Include, input=a.inp\n"), HasSubstr("includes itself"));
  std::filesystem::resize_file(folder.write("huge.obj", ""), max_data_file + 1);
  EXPECT_THAT(refusal([&] { read_mesh(folder / "huge.obj", log); }), HasSubstr("limit"));
}

TEST_F(MeshFiles, OtherVolumeElementsAreRefusedByName) {
  EXPECT_THAT(refusal_of("a.msh", replaced(gmsh_2, "2 4 2 0", "2 35 2 0")),
              AllOf(HasSubstr("a.msh:14"), HasSubstr("type 35")));
  EXPECT_THAT(refusal_of("a.inp", replaced(fixture("bar-assembly.inp"), "C3D4", "CAX4")), HasSubstr("CAX4"));
  EXPECT_THAT(refusal_of("a.vtk", replaced(fixture("bar.vtk"), "\n10\n", "\n42\n")), HasSubstr("polyhedron"));
  EXPECT_THAT(refusal_of("a.veg", replaced(fixture("bar.veg"), "TET", "CUBIC")), HasSubstr("CUBIC"));
  EXPECT_THAT(refusal_of("a.mesh", replaced(fixture("bar.mesh"), "Tetrahedra", "PrismsP3")),
              HasSubstr("prismsp3"));
}

TEST_F(MeshFiles, NumbersKeepTheirDigitsInEveryNotation) {
  const std::string vertex = "v 0 0 3\n";
  for (const char* height : {"3.000000000001", "+0.3000000000001D+001", "3,000000000001"})
    EXPECT_NEAR(volume_in("a.obj", replaced(obj, vertex, fmt::format("v 0 0 {}\n", height))), 1 + 1e-12 / 3,
                2e-14);
  EXPECT_THAT(refusal_of("a.obj", replaced(obj, vertex, "v 0, 0, 3\n")), HasSubstr("a.obj:4"));
}

TEST_F(MeshFiles, AnIncludedFileIsReadInPlace) {
  folder.write("mesh/nodes.inp", "1, 0, 0, 0\n2, 1, 0, 0\n3, 0, 2, 0\n4, 0, 0, 3\n");
  EXPECT_NEAR(
      volume_in("a.inp", "*NODE\n*INCLUDE, INPUT=mesh\\nodes.inp\n*ELEMENT, TYPE=C3D4H\n7, 1, 2,\n3, 4"), 1,
      1e-12);
  EXPECT_EQ(log.files.size(), 2);
}

TEST_F(MeshFiles, LooseTetrahedraAreWeldedButPartsThatTouchAreNot) {
  const TetMesh cube = box_mesh(Vector3::Ones(), {2, 2, 2});
  TetMesh loose{Points(3, 4 * std::ssize(cube.tets))};
  for (const Tet& tet : cube.tets) {
    const auto first = static_cast<int>(4 * loose.tets.size());
    loose.vertices.middleCols<4>(first) = corners(cube.vertices, tet);
    loose.tets.push_back({first, first + 1, first + 2, first + 3});
  }
  const auto vertices_in = [&](const std::filesystem::path& file, std::optional<bool> welds) {
    return inspect(read_mesh(file, log, welds)).vertices;
  };
  EXPECT_EQ(vertices_in(folder.write("a.msh", encode_gmsh(loose)), {}), 27);
  EXPECT_THAT(log.notes.back(), HasSubstr("welded 165"));
  EXPECT_EQ(vertices_in(folder / "a.msh", false), 192);
  EXPECT_EQ(vertices_in(source_file("tests/fixtures/meshes/bar-assembly.inp"), {}), 16);
  EXPECT_THAT(log.notes.back(), HasSubstr("stay apart"));
}

const std::string abaqus_tet =
    "*Node\n1,0,0,0\n2,1,0,0\n3,0,2,0\n4,0,0,3\n*Element, type=C3D4, elset=all\n1,1,2,3,4\n";

TEST_F(MeshFiles, SurplusValuesInARowAreRefused) {
  EXPECT_NEAR(volume_in("a.inp", replaced(abaqus_tet, "2,1,0,0", "2,1,0,0,0,0.6,0.8")), 1, 1e-15);
  for (const char* row : {"2, 1,5, 0, 0", "2, 1,5, 0,25, 0,5"})
    EXPECT_THAT(refusal_of("a.inp", replaced(abaqus_tet, "2,1,0,0", row)),
                HasSubstr("a.inp:3: this node has more"));
  EXPECT_THAT(refusal_of("a.inp", replaced(abaqus_tet, "1,1,2,3,4", "1,1,2,3,4,1,2")),
              HasSubstr("more than the 4 nodes"));
  EXPECT_THAT(refusal_of("a.veg", "*VERTICES\n1 3 0 0\n1 1,5 0 0\n"),
              HasSubstr("a.veg:3: this vertex has more"));
}

TEST_F(MeshFiles, InstancesThatTouchStayApart) {
  const std::string mirrored = replaced(abaqus_tet, "4,0,0,3", "4,0,0,-3");
  const std::string text = replaced(
      "*Part, name=a\n" + abaqus_tet + "*End Part\n*Part, name=b\n" + mirrored +
          "*End Part\n*Instance, name=A, part=a\n*End Instance\n*Instance, name=B, part=b\n*End Instance\n",
      ", elset=all", "");
  EXPECT_EQ(count_pieces(std::get<TetMesh>(read_mesh(folder.write("a.inp", text), log))), 2);
  EXPECT_EQ(count_pieces(std::get<TetMesh>(read_mesh(folder / "a.inp", log, true))), 1);
}

TEST_F(MeshFiles, WhatIsLeftOutIsSaid) {
  volume_in("a.inp", abaqus_tet + "*Surface, name=skin\nall,\n");
  EXPECT_THAT(log.notes, ::testing::ElementsAre(HasSubstr("'skin' is left out")));
  TriangleMesh inner = cube_surface(0.5);
  for (const std::size_t expected : {1, 0}) {
    const TriangleMesh nested = joined(cube_surface(1), inner);
    Notes notes;
    tetrahedralize(nested, {}, "nest", notes);
    EXPECT_EQ(notes.size(), expected);
    for (Triangle& face : inner.triangles) std::swap(face[0], face[1]);
  }
}

TEST_F(MeshFiles, MixedWindingAndRepeatedFacesAreMendedWithANote) {
  const AnyMesh mesh = read_mesh(
      folder.write("a.obj", replaced(obj, "f 1 2 4\n", "f 2 1 4\nf 2 1 4\nf 1 1 2\n") + "v 9 9 9\n"), log);
  const auto& surface = std::get<TriangleMesh>(mesh);
  EXPECT_NEAR(enclosed_volume(surface.vertices, surface.triangles), 1, 1e-12);
  EXPECT_THAT(fmt::format("{}", fmt::join(log.notes, ";")),
              AllOf(HasSubstr("1 repeated"), HasSubstr("1 collapsed"), HasSubstr("turned 1"),
                    HasSubstr("dropped 1 vertices")));
}

TEST(Inspection, NamesEachDefectOfASurface) {
  const auto defects_of = [](const TriangleMesh& surface) {
    std::vector<Defect::Kind> found;
    for (const Defect& defect : find_defects(surface)) found.push_back(defect.kind);
    return found;
  };
  using ::testing::ElementsAre;
  TriangleMesh cube = cube_surface(2);
  EXPECT_THAT(defects_of(cube), ElementsAre());
  EXPECT_THAT(defects_of(joined(cube, cube_surface(2, {0.7, 0.5, 0.3}))),
              ElementsAre(Defect::Kind::crossing));
  EXPECT_NEAR(inspect(joined(joined(cube, cube_surface(1)), cube_surface(0.5))).volume.value_or(0), 7.125,
              1e-12);
  cube.triangles.pop_back();
  EXPECT_THAT(defects_of(cube), ElementsAre(Defect::Kind::open));
}

TEST_F(MeshFiles, GroupsSurviveFillingAndRefinement) {
  const auto skin = std::get<TriangleMesh>(read_mesh(source_file("tests/fixtures/meshes/skin.obj"), log));
  Notes notes;
  TetMesh mesh = tetrahedralize(skin, {0.4}, "skin", notes);
  for (int round = 0; round < 2; ++round) {
    TriangleMesh tip{mesh.vertices};
    for (const Cell& face : mesh.groups.at("tip")) tip.triangles.push_back({face[0], face[1], face[2]});
    EXPECT_GT(tip.triangles.size(), 8);
    EXPECT_NEAR(area(tip), 1, 1e-12);
    EXPECT_EQ(span_of(mesh, mesh.groups.at("tip")), std::pair(2.0, 2.0));
    refine(mesh, [](const Vector3&) { return 0.3; }, {});
  }
}

TEST(Welding, ClosesLooseTrianglesWhereverTheyLie) {
  Random random(12);
  for (int trial = 0; trial < 200; ++trial) {
    const TriangleMesh cube = cube_surface(random.between(0.1, 9), trial % 2 * 5 * random.vector());
    TriangleMesh loose{Points(3, 36), {}};
    for (int k = 0; k < 36; ++k)
      loose.vertices.col(k) =
          cube.vertices.col(cube.triangles[k / 3][k % 3]) + trial % 3 * 1e-9 * random.vector();
    for (int k = 0; k < 36; k += 3) loose.triangles.push_back({k, k + 1, k + 2});
    ASSERT_EQ(weld(loose).size(), 8) << trial;
  }
}

TEST(Filling, LeavesCavitiesEmptyAndRefusesCrossings) {
  Notes notes;
  EXPECT_NEAR(volume(tetrahedralize(joined(cube_surface(2), cube_surface(1)), {}, "hollow", notes)), 7,
              1e-12);
  const TriangleMesh crossing = joined(cube_surface(2), cube_surface(2, {0.7, 0.5, 0.3}));
  EXPECT_THAT(refusal([&] { tetrahedralize(crossing, {}, "pair.obj", notes); }), HasSubstr("pair.obj"));
}

}  // namespace
}  // namespace slipstick::testing
