#include "src/results/mesh_export.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <set>

#include "geometry/io/scanner.h"
#include "geometry/io/writers.h"
#include "geometry/mesh/groups.h"
#include "geometry/mesh/repair.h"
#include "geometry/mesh/topology.h"
#include "src/results/digest.h"
#include "src/results/folder.h"
#include "src/results/vtu.h"

namespace slipstick {
namespace {

/// Each group becomes a field of ones and zeros: on the cells if it is a region, and else on the points.
void mark_groups(const Groups& groups, std::span<const Cell> elements, Grid& grid) {
  for (const auto& [name, cells] : groups) {
    std::set<Cell> members;
    for (const Cell& cell : cells) members.insert(sorted_cell(cell));
    Field field{name, Matrix::Zero(1, std::ssize(elements)), true};
    for (Index e = 0; e < field.values.size(); ++e)
      field.values(e) = members.contains(sorted_cell(elements[e])) ? 1 : 0;
    if (field.values.any()) grid.cell_fields.push_back(field);
    const std::vector<Cell> lowest = lowest_cells(cells);
    if (corners_of(lowest.front()).size() == corners_of(elements.front()).size()) continue;
    field.values.setZero(1, grid.points.cols());
    for (const int vertex : vertices_of(lowest)) field.values(vertex) = 1;
    grid.point_fields.push_back(field);
  }
}

std::string encode_for_paraview(const AnyMesh& mesh) {
  Grid grid;
  std::vector<double> qualities;
  if (const auto* solid = std::get_if<TetMesh>(&mesh)) {
    grid.points = solid->vertices;
    grid.add_cells({solid->tets.front().data(), std::tuple_size_v<Tet>, std::ssize(solid->tets)});
    for (const Tet& tet : solid->tets) qualities.push_back(quality(corners(grid.points, tet)));
    mark_groups(solid->groups, solid->tets, grid);
  } else {
    const auto& surface = std::get<TriangleMesh>(mesh);
    grid = {.points = surface.vertices, .triangles = surface.triangles};
    for (const Triangle& face : grid.triangles) qualities.push_back(quality(grid.points, face));
    mark_groups(surface.groups, cells_of(surface.triangles), grid);
  }
  grid.cell_fields.push_back({"quality", Matrix::Map(qualities.data(), 1, std::ssize(qualities))});
  std::string text = encode_vtu(grid);
  return text.insert(text.find("<VTKFile"), fmt::format("<!-- {} -->\n", mesh_signature));
}

/// It has one of the three.
struct Writer {
  std::string_view extension;
  std::string (*of_any)(const AnyMesh&) = nullptr;
  std::string (*of_solid)(const TetMesh&) = nullptr;
  std::string (*of_surface)(const TriangleMesh&) = nullptr;
};

constexpr std::array<Writer, 12> writers{
    {{".vtu", encode_for_paraview},
     {".msh", encode_gmsh},
     {".mesh", encode_medit},
     {".inp", encode_abaqus},
     {".vtk", encode_legacy_vtk},
     {".node", nullptr, encode_tetgen_nodes},
     {".ele", nullptr, encode_tetgen_elements},
     {".veg", nullptr, encode_vega},
     {".obj", nullptr, nullptr, [](const TriangleMesh& surface) { return encode_obj(surface); }},
     {".stl", nullptr, nullptr, encode_stl},
     {".ply", nullptr, nullptr, encode_ply},
     {".off", nullptr, nullptr, encode_off}}};

const Writer& writer_for(const std::filesystem::path& path) {
  std::string known;
  for (const Writer& writer : writers) {
    if (writer.extension == lower_case(path.extension().string())) return writer;
    known += fmt::format(" {}", writer.extension);
  }
  throw InputError(path.string(), "the extension names no format that Slipstick writes",
                   "Choose one of:" + known);
}

/// TetGen's format has two.
std::vector<std::filesystem::path> files_for(const std::filesystem::path& path) {
  const std::string_view extension = writer_for(path).extension;
  if (extension != ".node" && extension != ".ele") return {path};
  return {path, std::filesystem::path(path).replace_extension(extension == ".node" ? ".ele" : ".node")};
}

/// It follows the signature, and covers the rest of the file.
std::string seal_of(std::string_view unsealed) {
  return fmt::format(" {:016x}", Digest().add(unsealed).value);
}

/// The first release wrote no seal.
bool is_edited(std::string text, std::size_t after_signature) {
  const std::string seal = text.substr(after_signature, seal_of("").size());
  const bool is_sealed =
      seal.size() == seal_of("").size() && seal.find_first_not_of("0123456789abcdef", 1) == std::string::npos;
  return is_sealed && seal != seal_of(text.erase(after_signature, seal.size()));
}

}  // namespace

void check_export(const std::filesystem::path& path) {
  const std::filesystem::path faces = std::filesystem::path(path).replace_extension(".face");
  if (std::error_code error; files_for(path).size() > 1 && exists(faces, error))
    throw InputError(faces.string(), "this file would be read as part of the new mesh",
                     "Move it, or choose another name with -o.");
  for (const std::filesystem::path& file : files_for(path)) {
    std::error_code error;
    if (!exists(symlink_status(file, error))) continue;
    std::string text = is_regular_file(file, error) ? read_file(file) : "";
    const std::size_t signature = text.find(mesh_signature);
    const bool is_foreign = signature == std::string::npos;
    if (is_foreign || is_edited(std::move(text), signature + mesh_signature.size())) {
      throw InputError(file.string(),
                       is_foreign
                           ? "Slipstick did not write this file, so it will not replace it"
                           : "this file has been edited since Slipstick wrote it, so it will not be replaced",
                       "Move it, or choose another name with -o.");
    }
  }
}

Notes export_mesh(const AnyMesh& mesh, const std::filesystem::path& path) {
  check_export(path);
  const auto* solid = std::get_if<TetMesh>(&mesh);
  for (const std::filesystem::path& file : files_for(path)) {
    const Writer& writer = writer_for(file);
    std::string text;
    if (writer.of_any != nullptr) {
      text = writer.of_any(mesh);
    } else if (writer.of_surface != nullptr) {
      TriangleMesh surface = solid != nullptr ? surface_of(*solid) : std::get<TriangleMesh>(mesh);
      if (solid == nullptr) wind_outwards(surface.vertices, surface.triangles);
      text = writer.of_surface(surface);
    } else if (solid != nullptr) {
      text = writer.of_solid(*solid);
    } else {
      throw InputError(path.string(), "this format holds tetrahedra only",
                       "Add --tetrahedralize, or choose another.");
    }
    text.insert(text.find(mesh_signature) + mesh_signature.size(), seal_of(text));
    replace_file(file, [&](OutputFile& output) { output.append(text); });
  }
  const std::string_view extension = writer_for(path).extension;
  if (extension == ".msh" && solid == nullptr && !groups_of_backs(std::get<TriangleMesh>(mesh)).empty())
    return {path.string() + ": the groups that mean the back of a shell will read back as its front"};
  if (extension == ".msh" || std::visit([](const auto& any) { return any.groups.empty(); }, mesh)) return {};
  return {fmt::format("{}: the groups are {}. Write .msh to keep them", path.string(),
                      extension == ".vtu" ? "fields there, which read back as 'NAME 1'" : "left out")};
}

}  // namespace slipstick
