#include <fmt/core.h>

#include "geometry/io/mesh_file.h"
#include "geometry/mesh/primitives.h"
#include "geometry/mesh/repair.h"
#include "geometry/mesh/tetrahedralize.h"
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
    const auto mesh = read_mesh(folder.write(name, bytes), notes);
    if (const auto* solid = std::get_if<TetMesh>(&mesh)) return volume(*solid);
    return volume(tetrahedralize(std::get<TriangleMesh>(mesh), {}, name));
  }

  std::string refusal_of(const std::string& name, const std::string& bytes) {
    return refusal([&] { volume_in(name, bytes); });
  }

  TempFolder folder;
  Notes notes;
};

TEST_F(MeshFiles, TextFormatsGiveTheSameSolid) {
  folder.write("a.ele", "1 4 0\n0 0 1 2 3 # a comment\n");
  EXPECT_NEAR(volume_in("a.node", "4 3 0 0\n0 0 0 0\n1 1 0 0\n2 0 2 0\n3 0 0 3\n"), 1, 1e-12);
  for (const auto& [name, text] : {std::pair("a.msh", gmsh_2), {"b.MSH", gmsh_4}, {"größe 1.obj", obj}}) {
    EXPECT_NEAR(volume_in(name, text), 1, 1e-12) << name;
    EXPECT_NEAR(volume_in(name, "\xef\xbb\xbf" + replaced(text, "\n", "\r\n")), 1, 1e-12) << name;
  }
  EXPECT_TRUE(notes.empty());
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
  EXPECT_EQ(notes.size(), 1);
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

TEST(Welding, ClosesLooseTrianglesWhereverTheyLie) {
  Random random(12);
  for (int trial = 0; trial < 200; ++trial) {
    const TriangleMesh cube = cube_surface(random.between(0.1, 9), trial % 2 * 5 * random.vector());
    TriangleMesh loose{Points(3, 36), {}};
    for (int k = 0; k < 36; ++k)
      loose.vertices.col(k) =
          cube.vertices.col(cube.triangles[k / 3][k % 3]) + trial % 3 * 1e-9 * random.vector();
    for (int k = 0; k < 36; k += 3) loose.triangles.push_back({k, k + 1, k + 2});
    ASSERT_EQ(weld(loose), 28) << trial;
  }
}

TEST(Filling, LeavesCavitiesEmptyAndRefusesCrossings) {
  EXPECT_NEAR(volume(tetrahedralize(joined(cube_surface(2), cube_surface(1)), {}, "hollow")), 7, 1e-12);
  const TriangleMesh crossing = joined(cube_surface(2), cube_surface(2, {0.7, 0.5, 0.3}));
  EXPECT_THAT(refusal([&] { tetrahedralize(crossing, {}, "pair.obj"); }), HasSubstr("pair.obj"));
}

TEST(Filling, RefinesToTheGivenSize) {
  const TetMesh mesh = tetrahedralize(cube_surface(1), 0.2, "cube");
  const double regular = 0.2 * 0.2 * 0.2 / std::sqrt(72);
  EXPECT_GT(mesh.tets.size(), 1 / regular);
  EXPECT_LT(mesh.tets.size(), 5 / regular);
}

}  // namespace
}  // namespace slipstick::testing
