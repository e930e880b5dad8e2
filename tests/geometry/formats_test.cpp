// The corners of the file formats.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "geometry/io/mesh_file.h"
#include "geometry/mesh/groups.h"
#include "geometry/mesh/inspect.h"
#include "geometry/mesh/split_cell.h"
#include "tests/support/files.h"
#include "tests/support/random.h"

namespace slipstick::testing {
namespace {

class Formats : public ::testing::Test {
 protected:
  AnyMesh read(const std::string& name, const std::string& text) {
    return read_mesh(folder.write(name, text), log);
  }
  TetMesh solid(const std::string& name, const std::string& text) {
    return std::get<TetMesh>(read(name, text));
  }
  TriangleMesh sheet(const std::string& name, const std::string& text) {
    return std::get<TriangleMesh>(read(name, text));
  }
  std::string said() const { return fmt::format("{}", fmt::join(log.notes, "\n")); }

  /// The corners of a box of 1 × 2 × 3, each through `line` with its number and its coordinates.
  static std::string box_nodes(const std::string& line) {
    std::string text;
    for (int k = 0; k < 8; ++k)
      text += fmt::format(fmt::runtime(line), k + 1, (k + 1) / 2 % 2, k / 2 % 2 * 2, k / 4 * 3);
    return text;
  }

  const std::string abaqus_box = "*Node\n" + box_nodes("{}, {}, {}, {}\n") +
                                 "*Element, type=C3D8R, elset=all\n1, 1, 2, 3, 4, 5, 6, 7, 8\n";
  TempFolder folder;
  ReadingLog log;
};

TEST_F(Formats, EveryOneWithHexahedraOrWedgesGivesTheBox) {
  const std::string numbered = box_nodes("{} {} {} {}\n");
  const std::string vtk =
      "# vtk DataFile Version 4.2\n\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 8 double\n" +
      box_nodes("{1} {2} {3}\n");
  const std::vector<std::pair<std::string, std::string>> files{
      {"a.inp", abaqus_box},
      {"a.msh", abaqus_box},
      {"b.msh", "$NOD\n8\n" + numbered + "$ENDNOD\n$ELM\n1\n1 5 1 1 8 1 2 3 4 5 6 7 8\n$ENDELM\n"},
      {"c.msh",
       "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$ParametricNodes\n8\n" +
           box_nodes("{} {} {} {} 2 1 0.5 0.5\n") +
           "$EndParametricNodes\n$Elements\n2\n1 6 0 1 2 3 5 6 7\n2 6 0 1 3 4 5 7 8\n$EndElements\n"},
      {"a.mesh", "MeshVersionFormatted 2\nDimension 3\nVertices 8\n" + box_nodes("{1} {2} {3} 0\n") +
                     "Pyramids 3\n1 2 3 4 7 0\n1 5 6 2 7 0\n1 4 8 5 7 0\nEnd\n"},
      {"a.vtk",
       vtk + "CELLS 1 9\n8 0 1 3 2 4 5 7 6\nCELL_TYPES 1\n11\nCELL_DATA 1\nFIELD f 1\nflag 1 1 bit\n1\n"},
      {"b.vtk", vtk + "CELLS 2 14\n8 0 1 2 3 4 5 6 7\n4 0 1 2 4\nCELL_TYPES 2\n12 10\nCELL_DATA 2\nSCALARS "
                      "vtkGhostType unsigned_char\n0 1\n"},
      {"a.feb", "<febio_spec><Mesh><Nodes>" + box_nodes("<node id='{}'>{},{},{}</node>") +
                    "</Nodes><Elements type='hex8'><elem "
                    "id='1'>1,2,3,4,5,6,7,8</elem></Elements></Mesh></febio_spec>"}};
  for (const auto& [name, text] : files) {
    const MeshFacts facts = inspect(read(name, text));
    EXPECT_NEAR(facts.volume.value_or(0), 6, 1e-14) << name;
    EXPECT_NEAR(facts.area, 22, 1e-14) << name;
  }
  EXPECT_THAT(said(), AllOf(HasSubstr("into tetrahedra"), ::testing::Not(HasSubstr("flipped"))));
}

TEST(SplitCells, ConformHoweverTheyAreTurnedAndDistorted) {
  Random random(5);
  for (int trial = 0; trial < 20; ++trial) {
    TetMesh mesh{Points(3, 64)};
    for (int k = 0; k < 64; ++k)
      mesh.vertices.col(k) = Eigen::Vector3i(k % 4, k / 4 % 4, k / 16).cast<double>() + 0.1 * random.vector();
    for (int cell = 0; cell < 27; ++cell) {
      const int first = cell % 3 + cell / 3 % 3 * 4 + cell / 9 * 16;
      std::vector<int> corners{first, first + 1, first + 5, first + 4};
      std::rotate(corners.begin(), corners.begin() + (cell + trial) % 4, corners.end());
      if (cell % 5 == 0) std::ranges::reverse(corners);
      for (int k = 0; k < 4; ++k) corners.push_back(corners[k] + 16);
      split_cell(mesh.vertices, corners, mesh.tets);
    }
    EXPECT_EQ(boundary(mesh.tets).size(), 6 * 9 * 2);
    EXPECT_THAT(find_defects(mesh), ::testing::IsEmpty());
  }
}

TEST_F(Formats, AbaqusWordsMayBeShortenedAndFacesAreNumberedAsThere) {
  std::string text = abaqus_box + "*Nset, nset=base, gen\n1, 4, 1\n";
  for (int side = 1; side <= 6; ++side) text += fmt::format("*Surf, na=s{0}\nall, S{0}\n", side);
  const TetMesh mesh = solid("a.inp", text);
  EXPECT_EQ(mesh.groups.at("base").size(), 4);
  const std::array<Vector3, 6> areas{{{0, 0, -2}, {0, 0, 2}, {0, -3, 0}, {6, 0, 0}, {0, 3, 0}, {-6, 0, 0}}};
  for (int side = 0; side < 6; ++side) {
    Vector3 sum = Vector3::Zero();
    for (const Cell& face : mesh.groups.at(fmt::format("s{}", side + 1)))
      sum += area_vector(mesh.vertices, {face[0], face[1], face[2]});
    EXPECT_EQ(sum, areas[side]);
  }
}

TEST_F(Formats, AbaqusNodesMayComeLateAndInALocalSystem) {
  const MeshFacts facts = inspect(read(
      "a.inp", "*Element, type=C3D8\n1, 1, 2, 3, 4, 5, 6, 7, 8\n*System\n5, 0, 0, 5, 1, 0\n4, 0, 0\n*Node\n" +
                   box_nodes("{}, {}, {}, {}\n")));
  EXPECT_EQ(facts.low, Vector3(3, 0, 0));
  EXPECT_EQ(facts.high, Vector3(5, 1, 3));
}

TEST_F(Formats, NothingThatChangesTheModelIsSkippedSilently) {
  read("a.inp",
       abaqus_box + "*Element, type=CONN3D2\n2, , 1\n*Element, type=S3\n3, 1, 3, 6\n*Tie, name=glue\na, b\n");
  EXPECT_THAT(said(), AllOf(HasSubstr("CONN3D2"), HasSubstr("*tie"), HasSubstr("left out 1 triangles")));
  const std::string medit =
      "MeshVersionFormatted 2\nDimension 3\nVertices 8\n" + box_nodes("{1} {2} {3} 0\n");
  read("a.mesh", medit + "Triangles 1\n1 2 3 0\nCorners 1\n1\nPentagons 1\n1 2 3 4 5 0\nEnd\n");
  EXPECT_THAT(said(), AllOf(HasSubstr("'pentagons' is not read"), ::testing::Not(HasSubstr("corners"))));
  EXPECT_THAT(refusal([&] { read("b.mesh", medit + "Triangles 1\n1 2 3 4 5 6 0\nEnd\n"); }),
              HasSubstr("more numbers"));
}

TEST_F(Formats, FebioKeepsItsSets) {
  const TetMesh mesh = std::get<TetMesh>(read_mesh(source_file("tests/fixtures/meshes/bar.feb"), log));
  EXPECT_EQ(mesh.groups.at("Root").size(), 4);
  EXPECT_EQ(cells_with(3, mesh.groups.at("Tip")).size(), 2);
  EXPECT_EQ(mesh.groups.at("Right").size(), 6);
  EXPECT_EQ(mesh.groups.at("Bar").size(), 12);
}

TEST_F(Formats, SurfacesAsSomeProgramsWriteThem) {
  const TriangleMesh named = sheet(
      "a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\ng Panel#1 # front\nf 1 2\\\n3\ng Panel#2\nf 2 4 3\n");
  EXPECT_THAT(named.groups, ::testing::ElementsAre(::testing::Key("Panel#1"), ::testing::Key("Panel#2")));
  EXPECT_EQ(area(named), 1);
  EXPECT_EQ(area(sheet("a.off", "3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n")), 0.5);
}

TEST_F(Formats, AbaqusTellsOfAllThatItLeavesOut) {
  EXPECT_EQ(solid("short.inp", abaqus_box + "*NSET, NSET=every, G\n1, 8\n").groups.at("every").size(), 8);
  for (const auto& [text, told] :
       {std::pair("*NSET, NSET=a, GENERATED\n1, 8\n", "'generated'"),
        {"*CONTACT PAIR, TIED\na, b\n", "is loose"},
        {"*MODEL CHANGE, REMOVE\nall\n", "stays as it is listed"},
        {"*Element, type=S4R, elset=s\n2, 5, 6, 7, 8\n*Shell Section, elset=s\n0.1\n", "its shells"}}) {
    log.notes.clear();
    solid("more.inp", abaqus_box + text);
    EXPECT_THAT(said(), HasSubstr(told));
  }
  EXPECT_THAT(refusal([&] { solid("made.inp", abaqus_box + "*NGE\n1, 8\n"); }), HasSubstr("*ngen"));
}

}  // namespace
}  // namespace slipstick::testing
