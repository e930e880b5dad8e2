#include "geometry/io/writers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "geometry/mesh/groups.h"

namespace slipstick {
namespace {

/// How a format writes one vertex or element on a line.
struct LineStyle {
  std::string_view prefix;
  bool is_numbered = false;  ///< From 1.
  int first_vertex = 0;
  std::string_view separator = " ";
  std::string_view suffix;

  template <class Values>
  void add(Index row, const Values& values, std::string& text) const {
    text += prefix;
    if (is_numbered) fmt::format_to(std::back_inserter(text), "{}{}", row + 1, separator);
    fmt::format_to(std::back_inserter(text), "{}{}\n", fmt::join(values, separator), suffix);
  }

  std::string of(const Points& vertices) const {
    std::string text;
    for (Index i = 0; i < vertices.cols(); ++i) add(i, std::span(&vertices(0, i), 3), text);
    return text;
  }

  std::string of(std::span<const Cell> cells) const {
    std::string text;
    for (Index i = 0; i < std::ssize(cells); ++i) {
      Cell shifted = cells[i];
      for (int& corner : shifted) corner += first_vertex;
      add(i, std::span<const int>(shifted).first(corners_of(cells[i]).size()), text);
    }
    return text;
  }
};

/// Either kind of mesh.
struct Contents {
  const Points& vertices;
  std::vector<Cell> cells;
  const Groups& groups;
  bool has_tets;
};

Contents contents_of(const AnyMesh& mesh) {
  if (const auto* solid = std::get_if<TetMesh>(&mesh))
    return {solid->vertices, solid->tets, solid->groups, true};
  const auto& surface = std::get<TriangleMesh>(mesh);
  return {surface.vertices, cells_of(surface.triangles), surface.groups, false};
}

/// CalculiX reads 20 characters of a number, and silently drops the rest, exponent and all.
std::string within_a_field(double value) {
  constexpr std::size_t field = 20;
  std::string text = fmt::format("{}", value);
  for (int digits = 16; text.size() > field; --digits) text = fmt::format("{:.{}g}", value, digits);
  return text;
}

constexpr LineStyle numbered{.is_numbered = true, .first_vertex = 1};

}  // namespace

std::string encode_gmsh(const AnyMesh& mesh) {
  const auto [vertices, cells, groups, has_tets] = contents_of(mesh);
  // By its sorted corners: a cell as its first group winds it, and the numbers of its groups.
  std::map<Cell, std::pair<Cell, std::vector<int>>> physicals;
  std::string names;
  int count = 0;
  const auto add_group = [&](std::string name, const std::vector<Cell>& members) {
    std::ranges::replace(name, '"', '\'');
    names += fmt::format("{} {} \"{}\"\n", corners_of(members[0]).size() - 1, ++count, name);
    for (const Cell& cell : members)
      physicals.try_emplace(sorted_cell(cell), cell, std::vector<int>())
          .first->second.second.push_back(count);
  };
  for (const auto& [name, members] : groups) {
    const std::vector<Cell> lowest = lowest_cells(members);
    add_group(name, lowest);
    if (const std::vector<Cell> own = cells_with(corners_of(cells[0]).size(), members);
        !own.empty() && own != lowest)
      add_group(name + " elements", own);
  }
  // An element stands once for each of its groups. Gmsh gives groups to whole entities, so each combination
  // of groups is an entity.
  std::map<std::vector<int>, std::size_t> entities;
  std::string elements;
  long number = 0;
  const auto add = [&](const Cell& cell, const std::vector<int>& labels) {
    constexpr std::array types{15, 1, 2, 4};
    const std::size_t entity = entities.try_emplace(labels, entities.size() + 1).first->second;
    for (const int label : labels) {
      elements +=
          fmt::format("{} {} 2 {} {} ", ++number, types.at(corners_of(cell).size() - 1), label, entity);
      elements += LineStyle{.first_vertex = 1}.of(std::span(&cell, 1));
    }
  };
  // Those that are the mesh keep their order and winding.
  for (const Cell& cell : cells) {
    const auto own = physicals.extract(sorted_cell(cell));
    add(cell, own ? own.mapped().second : std::vector{0});
  }
  for (const auto& [sorted, entry] : physicals) add(entry.first, entry.second);
  return fmt::format(
      "$MeshFormat\n2.2 0 "
      "8\n$EndMeshFormat\n$Comments\n{}\n$EndComments\n$PhysicalNames\n{}\n{}$EndPhysicalNames\n"
      "$Nodes\n{}\n{}$EndNodes\n$Elements\n{}\n{}$EndElements\n",
      mesh_signature, count, names, vertices.cols(), numbered.of(vertices), number, elements);
}

std::string encode_medit(const AnyMesh& mesh) {
  const auto [vertices, cells, groups, has_tets] = contents_of(mesh);
  const LineStyle style{.first_vertex = 1, .suffix = " 0"};
  return fmt::format("MeshVersionFormatted 2\n# {}\nDimension 3\nVertices\n{}\n{}{}\n{}\n{}End\n",
                     mesh_signature, vertices.cols(), style.of(vertices),
                     has_tets ? "Tetrahedra" : "Triangles", cells.size(), style.of(cells));
}

std::string encode_abaqus(const AnyMesh& mesh) {
  const auto [vertices, cells, groups, has_tets] = contents_of(mesh);
  const LineStyle style{.is_numbered = true, .first_vertex = 1, .separator = ", "};
  std::string nodes;
  for (Index i = 0; i < vertices.cols(); ++i) {
    std::array<std::string, 3> coordinates;
    std::ranges::transform(vertices.col(i), coordinates.begin(), within_a_field);
    style.add(i, coordinates, nodes);
  }
  return fmt::format("** {}\n*NODE\n{}*ELEMENT, TYPE={}\n{}", mesh_signature, nodes, has_tets ? "C3D4" : "S3",
                     style.of(cells));
}

std::string encode_legacy_vtk(const AnyMesh& mesh) {
  const auto [vertices, cells, groups, has_tets] = contents_of(mesh);
  std::string types;
  for (std::size_t i = 0; i < cells.size(); ++i) types += has_tets ? "10\n" : "5\n";
  return fmt::format(
      "# vtk DataFile Version 2.0\n{0}\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS {1} double\n{2}CELLS {3} "
      "{4}\n{5}"
      "CELL_TYPES {3}\n{6}",
      mesh_signature, vertices.cols(), LineStyle{}.of(vertices), cells.size(),
      (has_tets ? 5 : 4) * cells.size(), LineStyle{.prefix = has_tets ? "4 " : "3 "}.of(cells), types);
}

std::string encode_tetgen_nodes(const TetMesh& mesh) {
  return fmt::format("# {}\n{} 3 0 0\n{}", mesh_signature, mesh.vertices.cols(), numbered.of(mesh.vertices));
}

std::string encode_tetgen_elements(const TetMesh& mesh) {
  return fmt::format("# {}\n{} 4 0\n{}", mesh_signature, mesh.tets.size(), numbered.of(mesh.tets));
}

std::string encode_vega(const TetMesh& mesh) {
  return fmt::format("# {}\n*VERTICES\n{} 3 0 0\n{}*ELEMENTS\nTET\n{} 4 0\n{}", mesh_signature,
                     mesh.vertices.cols(), numbered.of(mesh.vertices), mesh.tets.size(),
                     numbered.of(mesh.tets));
}

std::string encode_obj(const TriangleMesh& mesh,
                       std::span<const std::pair<std::string, std::size_t>> objects) {
  std::string text = fmt::format("# {}\n{}", mesh_signature, LineStyle{.prefix = "v "}.of(mesh.vertices));
  const LineStyle style{.prefix = "f ", .first_vertex = 1};
  const std::vector<Cell> cells = cells_of(mesh.triangles);
  std::span<const Cell> rest = cells;
  for (const auto& [name, count] : objects) {
    text += "o " + name + "\n" + style.of(rest.first(count));
    rest = rest.subspan(count);
  }
  return text + style.of(rest);
}

std::string encode_ply(const TriangleMesh& mesh) {
  return fmt::format(
      "ply\nformat ascii 1.0\ncomment {}\nelement vertex {}\nproperty double x\nproperty double y\nproperty "
      "double z\n"
      "element face {}\nproperty list uchar int vertex_indices\nend_header\n{}{}",
      mesh_signature, mesh.vertices.cols(), mesh.triangles.size(), LineStyle{}.of(mesh.vertices),
      LineStyle{.prefix = "3 "}.of(cells_of(mesh.triangles)));
}

std::string encode_off(const TriangleMesh& mesh) {
  // Gmsh takes no comment before the data.
  return fmt::format("OFF\n{} {} 0\n{}{}# {}\n", mesh.vertices.cols(), mesh.triangles.size(),
                     LineStyle{}.of(mesh.vertices), LineStyle{.prefix = "3 "}.of(cells_of(mesh.triangles)),
                     mesh_signature);
}

std::string encode_stl(const TriangleMesh& mesh) {
  std::string text = fmt::format("solid {}\n", mesh_signature);
  for (const Triangle& face : mesh.triangles) {
    text += LineStyle{.prefix = "facet normal "}.of(Points(area_vector(mesh.vertices, face).normalized()));
    text +=
        "outer loop\n" + LineStyle{.prefix = "vertex "}.of(Points(mesh.vertices(Eigen::indexing::all, face)));
    text += "endloop\nendfacet\n";
  }
  return text + "endsolid\n";
}

}  // namespace slipstick
