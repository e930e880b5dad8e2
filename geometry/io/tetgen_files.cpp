#include <fmt/core.h>

#include <unordered_map>

#include "geometry/io/formats.h"
#include "geometry/io/scanner.h"

namespace slipstick {
namespace {

std::filesystem::path sibling(std::filesystem::path path, const char* lower, const char* upper) {
  if (lower_case(path.extension().string()) == lower) return path;
  return exists(path.replace_extension(upper)) ? path : path.replace_extension(lower);
}

void require_end(Scanner& in) {
  if (!in.at_end()) in.fail("the file holds more rows than its first line says", "Correct the count there.");
}

}  // namespace

TetMesh read_tetgen(const std::filesystem::path& path) {
  // Each row starts with its own number, from 0 or 1, and may end with attributes.
  Scanner nodes(sibling(path, ".node", ".NODE"), '#');
  TetMesh mesh{Points(3, nodes.plausible(nodes.integer())), {}};
  if (nodes.integer() != 3) nodes.fail("the points are not three-dimensional", "Supply a tetrahedral mesh.");
  nodes.skip_line();
  std::unordered_map<long, int> index_of_number;
  for (int i = 0; i < mesh.vertices.cols(); ++i) {
    if (!index_of_number.emplace(nodes.integer(), i).second) nodes.fail("this node's number is used twice");
    mesh.vertices.col(i) = nodes.point();
    nodes.skip_line();
  }
  require_end(nodes);

  Scanner elements(sibling(path, ".ele", ".ELE"), '#');
  mesh.tets.resize(elements.plausible(elements.integer()));
  if (const long per_element = elements.integer();
      mesh.tets.empty() || (per_element != 4 && per_element != 10)) {
    elements.fail("the file holds no tetrahedra", "Supply elements of 4 or 10 nodes.");
  }
  elements.skip_line();
  for (Tet& tet : mesh.tets) {
    elements.integer();
    for (int& vertex : tet) {
      if (elements.at_line_end()) elements.fail("a tetrahedron needs four nodes");
      const long number = elements.integer();
      const auto found = index_of_number.find(number);
      if (found == index_of_number.end())
        elements.fail(fmt::format("node {} is not in the .node file", number));
      vertex = found->second;
    }
    elements.skip_line();
  }
  require_end(elements);
  return mesh;
}

}  // namespace slipstick
