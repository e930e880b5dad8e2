#include "geometry/io/vtk_piece.h"

#include <fmt/format.h>

#include <set>

namespace slipstick {
namespace {

/// An array with more values than this holds identifiers or measurements.
constexpr std::size_t most_label_values = 256;

void add_vtk_cell(long type, std::span<int> nodes, MeshBuilder& mesh, const Scanner& in) {
  using enum CellKind;
  static const std::map<long, ElementType> fixed{
      {1, {point, 1}},       {3, {line, 2}},        {21, {line, 2, 3}},    {5, {polygon, 3}},
      {22, {polygon, 3, 6}}, {34, {polygon, 3, 7}}, {8, {polygon, 4}},     {9, {polygon, 4}},
      {23, {polygon, 4, 8}}, {28, {polygon, 4, 9}}, {10, {volume, 4}},     {24, {volume, 4, 10}},
      {68, {line, 2, 0}},    {69, {polygon, 3, 0}}, {70, {polygon, 4, 0}}, {71, {volume, 4, 0}},
      {11, {volume, 8}},     {12, {volume, 8}},     {25, {volume, 8, 20}}, {29, {volume, 8, 27}},
      {33, {volume, 8, 24}}, {72, {volume, 8, 0}},  {13, {volume, 6}},     {26, {volume, 6, 15}},
      {32, {volume, 6, 18}}, {73, {volume, 6, 0}},  {14, {volume, 5}},     {27, {volume, 5, 13}}};
  // Poly-vertices, poly-lines and strips: a cell starts at each node.
  static const std::map<long, ElementType> chains{{2, {point, 1}}, {4, {line, 2}}, {6, {polygon, 3}}};
  constexpr long empty = 0;
  constexpr long any_polygon = 7;
  constexpr long pixel = 8;
  constexpr long voxel = 11;
  constexpr long polyhedron = 42;

  if (const auto found = fixed.find(type); found != fixed.end()) {
    const auto [kind, corners, count] = found->second;
    if (std::ssize(nodes) < corners || (count > 0 && std::ssize(nodes) != count))
      in.fail(fmt::format("a cell of VTK type {} has {} points", type, nodes.size()));
    if (type == pixel || type == voxel) std::swap(nodes[2], nodes[3]);
    if (type == voxel) std::swap(nodes[6], nodes[7]);
    mesh.add_element({kind, corners, static_cast<int>(nodes.size())}, nodes);
  } else if (const auto chain = chains.find(type); chain != chains.end()) {
    const int corners = chain->second.corners;
    for (long first = 0; first + corners <= std::ssize(nodes); ++first) {
      Cell link = cell_of(nodes.subspan(first, corners));
      if (corners == 3 && first % 2 == 1) std::swap(link[0], link[1]);
      mesh.add_cell(chain->second.kind, std::span(link).first(corners));
    }
  } else if (type == any_polygon) {
    mesh.add_cell(polygon, nodes);
  } else if (type != empty) {
    mesh.refuse_cell(fmt::format("VTK cell type {}{}", type, type == polyhedron ? " (polyhedron)" : ""));
  }
}

/// Item i of the labels stands for the cells from `firsts[i]` to `firsts[i + 1]`.
void add_groups(const VtkPiece::Labels& labels, std::span<const int> firsts, MeshBuilder& mesh) {
  std::map<std::pair<CellKind, double>, std::vector<int>> members;
  std::set<CellKind> kinds;
  for (std::size_t i = 0; i < labels.values.size(); ++i) {
    for (int cell = firsts[i]; cell < firsts[i + 1]; ++cell) {
      members[{mesh.kind_of(cell), labels.values[i]}].push_back(cell);
      kinds.insert(mesh.kind_of(cell));
    }
    if (members.size() > most_label_values) return;
  }
  for (const auto& [label, cells] : members) {
    const auto value = static_cast<long>(std::clamp(label.second, -1e18, 1e18));
    std::vector<int>& group = mesh.group(
        labels.name + " " + (kinds.size() > 1 ? numbered_group(label.first, value) : std::to_string(value)));
    group.insert(group.end(), cells.begin(), cells.end());
  }
}

}  // namespace

void VtkPiece::add_to(MeshBuilder& mesh, const Scanner& in) const {
  const int first_vertex = mesh.vertex_count();
  const long vertices = std::ssize(points) / 3;
  for (long i = 0; i < vertices; ++i) mesh.add_vertex(Vector3::Map(&points[3 * i]));
  if (types.size() != ends.size())
    in.fail(fmt::format("there are {} cells but {} cell types", ends.size(), types.size()));

  // A piece repeats some cells of its neighbours, and may hide others.
  constexpr std::string_view ghost_name = "vtkGhostType";
  constexpr long repeated_or_hidden = 1 + 32;
  const auto ghosts = std::ranges::find_if(labels, [&](const Labels& one) {
    return one.of_cells && one.name == ghost_name && one.values.size() == ends.size();
  });

  std::vector<int> first_cells{mesh.cell_count()};
  std::vector<int> nodes;
  long next = 0;
  for (std::size_t cell = 0; cell < ends.size(); ++cell) {
    const long end = in.whole(ends[cell]);
    if (end < next || end > std::ssize(connectivity))
      in.fail(fmt::format("the offset of cell {} lies outside the connectivity", cell));
    for (nodes.clear(); next < end; ++next)
      nodes.push_back(first_vertex + mesh.vertex_numbered(in.whole(connectivity[next]), vertices));
    if (ghosts == labels.end() || (in.whole(ghosts->values[cell]) & repeated_or_hidden) == 0)
      add_vtk_cell(in.whole(types[cell]), nodes, mesh, in);
    first_cells.push_back(mesh.cell_count());
  }

  std::vector<int> first_points{mesh.cell_count()};
  for (const Labels& one : labels) {
    if (one.name == ghost_name) continue;
    if (std::ssize(one.values) != (one.of_cells ? std::ssize(ends) : vertices))
      in.fail(fmt::format("the array '{}' has the wrong length", printable(one.name)));
    for (int i = static_cast<int>(first_points.size()) - 1; !one.of_cells && i < vertices; ++i)
      first_points.push_back(mesh.add_point(first_vertex + i) + 1);
    add_groups(one, one.of_cells ? first_cells : first_points, mesh);
  }
}

std::optional<NumberType> vtk_number_type(std::string_view name) {
  using enum NumberType::Kind;
  static const std::map<std::string, NumberType, std::less<>> types{{"int8", {whole, 1}},
                                                                    {"char", {whole, 1}},
                                                                    {"signed_char", {whole, 1}},
                                                                    {"uint8", {natural, 1}},
                                                                    {"unsigned_char", {natural, 1}},
                                                                    {"int16", {whole, 2}},
                                                                    {"short", {whole, 2}},
                                                                    {"uint16", {natural, 2}},
                                                                    {"unsigned_short", {natural, 2}},
                                                                    {"int32", int32},
                                                                    {"int", int32},
                                                                    {"vtkidtype", int32},
                                                                    {"uint32", {natural, 4}},
                                                                    {"unsigned_int", {natural, 4}},
                                                                    {"int64", int64},
                                                                    {"long", int64},
                                                                    {"uint64", {natural, 8}},
                                                                    {"unsigned_long", {natural, 8}},
                                                                    {"float32", float32},
                                                                    {"float", float32},
                                                                    {"float64", float64},
                                                                    {"double", float64}};
  std::string lower = lower_case(name);
  if (lower.starts_with("vtktype")) lower.erase(0, 7);
  return types.contains(lower) ? std::optional(types.at(lower)) : std::nullopt;
}

}  // namespace slipstick
