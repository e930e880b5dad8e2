// TetGen's files, and Vega's, which hold the same tables.

#include <fmt/format.h>

#include "geometry/io/readers.h"

namespace slipstick {
namespace {

/// Each row starts with its own number, from 0 or 1, and may end with attributes.
class Tables {
 public:
  Tables(MeshBuilder& mesh, const Syntax& syntax) : mesh_(mesh), commas_separate_(syntax.commas) {}

  void read_nodes(Scanner& in) {
    const long count = in.plausible(in.integer(), 8);
    if (optional(in, 3) != 3) in.fail("the points are not three-dimensional", "Supply a tetrahedral mesh.");
    const long attributes = optional(in, 0);
    const bool has_markers = optional(in, 0) != 0;
    for (long i = 0; i < count; ++i) {
      const long number = in.integer();
      const int vertex = mesh_.add_vertex(in.point());
      nodes_.add(number, vertex, in);
      for (long k = 0; k < attributes && !in.at_line_end(); ++k) in.word();
      if (const long marker = has_markers ? optional(in, 0) : 0; marker != 0)
        mesh_.group(numbered_group(CellKind::point, marker)).push_back(mesh_.add_point(vertex));
      if (commas_separate_ && !in.at_line_end())
        in.fail("this vertex has more values than the table's first line says",
                "Write decimals with points, not commas.");
      in.line();
    }
  }

  void read_tets(Scanner& in) {
    const long count = in.plausible(in.integer(), 10);
    const long nodes = optional(in, 4);
    if (nodes != 4 && nodes != 10) mesh_.refuse_cell(fmt::format("an element of {} nodes", nodes));
    const long attributes = optional(in, 0);
    in.line();
    for (long i = 0; i < count; ++i) {
      const long number = in.integer();
      const int cell = read_cell(in, {CellKind::volume, 4, static_cast<int>(nodes)});
      elements_.add(number, cell, in);
      // The region is the last attribute.
      double region = NAN;
      for (long k = 0; k < attributes && !in.at_line_end(); ++k) region = in.real();
      if (std::abs(region) < 1e9 && region == std::round(region))
        mesh_.group(numbered_group(CellKind::volume, in.whole(region))).push_back(cell);
      in.line();
    }
    has_mid_nodes_ = nodes == 10;
  }

  void read_faces(Scanner& in) {
    const long count = in.plausible(in.integer(), 8);
    if (optional(in, 0) == 0) return;
    for (long i = 0; i < count; ++i) {
      in.integer();
      const int cell = read_cell(in, {CellKind::polygon, 3, has_mid_nodes_ ? 6 : 3});
      if (const long marker = optional(in, 0); marker != 0)
        mesh_.group(numbered_group(CellKind::polygon, marker)).push_back(cell);
      in.line();
    }
  }

  void read_set(Scanner& in) {
    std::vector<int>& cells = mesh_.group(std::string(in.line()));
    while (!in.at_end() && !in.peek().starts_with('*')) cells.push_back(elements_.at(in.integer(), in));
  }

 private:
  static long optional(Scanner& in, long otherwise) { return in.at_line_end() ? otherwise : in.integer(); }

  int read_cell(Scanner& in, const ElementType& type) {
    ElementNodes nodes{};
    for (int k = 0; k < type.nodes; ++k) {
      if (in.at_line_end() && in.bytes_left() > 0)
        in.fail(fmt::format("this element needs {} nodes", type.nodes));
      const int node = nodes_.at(in.integer(), in);
      if (k < type.kept()) nodes.at(k) = node;
    }
    return mesh_.add_element(type, nodes);
  }

  MeshBuilder& mesh_;
  bool commas_separate_;
  Numbering nodes_{"node"};
  Numbering elements_{"element"};
  bool has_mid_nodes_ = false;
};

std::filesystem::path sibling(std::filesystem::path path, const char* lower, const char* upper) {
  if (lower_case(path.extension().string()) == lower) return path;
  std::error_code error;
  return exists(path.replace_extension(upper), error) ? path : path.replace_extension(lower);
}

void require_end_of_table(Scanner& in) {
  if (!in.at_end() && !in.peek().starts_with('*'))
    in.fail("the table holds more rows than its first line says", "Correct the count there.");
}

constexpr Syntax tetgen_syntax{.comment = '#'};
constexpr Syntax vega_syntax{.comment = '#', .commas = true};

/// A table stands in the file itself, or in one that it includes.
void read_vega_table(Scanner& in, MeshBuilder& mesh, Tables& tables, void (Tables::*read)(Scanner&)) {
  const bool is_included = in.accept("*INCLUDE");
  Scanner& source = is_included ? mesh.include(in.line(), vega_syntax) : in;
  (tables.*read)(source);
  require_end_of_table(source);
  if (is_included) mesh.close();
}

void read_vega_sections(Scanner& in, MeshBuilder& mesh, Tables& tables) {
  while (!in.at_end()) {
    const std::string keyword = lower_case(in.word());
    if (keyword == "*vertices") {
      read_vega_table(in, mesh, tables, &Tables::read_nodes);
    } else if (keyword == "*elements") {
      if (!in.accept("TET") && !in.accept("TETS"))
        mesh.refuse_cell(fmt::format("the element type {}", printable(in.word())));
      read_vega_table(in, mesh, tables, &Tables::read_tets);
    } else if (keyword == "*set") {
      tables.read_set(in);
    } else if (keyword == "*include") {
      read_vega_sections(mesh.include(in.line(), vega_syntax), mesh, tables);
      mesh.close();
    } else {
      in.skip_line();
    }
  }
}

}  // namespace

void read_tetgen(const std::filesystem::path& path, MeshBuilder& mesh) {
  Tables tables(mesh, tetgen_syntax);
  Scanner& nodes = mesh.open(sibling(path, ".node", ".NODE"), tetgen_syntax);
  tables.read_nodes(nodes);
  require_end_of_table(nodes);
  Scanner& elements = mesh.open(sibling(path, ".ele", ".ELE"), tetgen_syntax);
  tables.read_tets(elements);
  require_end_of_table(elements);
  if (!mesh.has(CellKind::volume)) elements.fail("the file holds no tetrahedra", "Run TetGen again.");
  const std::filesystem::path faces = sibling(path, ".face", ".FACE");
  if (std::error_code error; exists(faces, error)) tables.read_faces(mesh.open(faces, tetgen_syntax));
}

void read_vega(const std::filesystem::path& path, MeshBuilder& mesh) {
  Tables tables(mesh, vega_syntax);
  read_vega_sections(mesh.open(path, vega_syntax), mesh, tables);
}

}  // namespace slipstick
