#include "geometry/io/mesh_builder.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <set>

#include "geometry/io/encoding.h"
#include "geometry/mesh/polygon.h"
#include "geometry/mesh/quadratic_tables.h"
#include "geometry/mesh/split_cell.h"

namespace slipstick {
namespace {

constexpr std::size_t max_include_depth = 8;
constexpr std::size_t max_files = 10'000;
constexpr std::size_t max_groups = 100'000;

/// Splitting a polygon takes the square of its corners.
constexpr std::size_t max_corners = 2000;

/// For two polygons on the same corners.
bool is_wound_alike(std::span<const int> one, std::span<const int> other) {
  return other[(std::ranges::find(other, one[0]) - other.begin() + 1) % other.size()] == one[1];
}

}  // namespace

std::string numbered_group(CellKind kind, long number) {
  constexpr std::array words{"point", "line", "surface", "volume"};
  return fmt::format("{} {}", words.at(static_cast<std::size_t>(kind)), number);
}

void Numbering::add(long number, int position, const Scanner& in) {
  if (!positions_.emplace(number, position).second)
    in.fail(fmt::format("{} {} is defined twice", what_, number));
}

int Numbering::at(long number, const Scanner& in) const {
  const auto found = positions_.find(number);
  if (found == positions_.end()) in.fail(fmt::format("{} {} is used but not defined", what_, number));
  return found->second;
}

Scanner& MeshBuilder::open(const std::filesystem::path& path, Syntax syntax) {
  files_.push_back(path);
  return open_.emplace_back(path, syntax);
}

Scanner& MeshBuilder::include(std::string_view name, Syntax syntax) {
  if (open_.size() > max_include_depth || files_.size() > max_files) {
    in().fail(fmt::format("it includes files more than {} deep, or more than {} of them", max_include_depth,
                          max_files),
              "Check that no file includes itself.");
  }
  std::string portable(name);
  std::ranges::replace(portable, '\\', '/');
  const std::filesystem::path path = files_.front().parent_path() / portable;
  if (std::error_code error; !is_regular_file(path, error))
    in().fail(fmt::format("it includes '{}', which is missing", printable(name)), "Put that file beside it.");
  return open(path, syntax);
}

void MeshBuilder::require_room(std::size_t count, const char* what) const {
  if (count >= max_tets)
    in().fail(fmt::format("it has more than the limit of {} {}", max_tets, what), "Use a coarser mesh.");
}

int MeshBuilder::add_vertex(const Vector3& point) {
  // Repeated vertices are bounded by their cells.
  require_room(vertices_.size() / (repeats_vertices ? 3 : 1), "vertices");
  for (const double coordinate : point) in().finite(coordinate);
  vertices_.push_back(point);
  return vertex_count() - 1;
}

int MeshBuilder::add_cell(CellKind kind, std::span<const int> corners) {
  if (kind == CellKind::polygon && corners.size() < 3) in().fail("a face needs at least three vertices");
  if (corners.size() > max_corners) {
    in().fail(fmt::format("a face has {} corners, and the limit is {}", corners.size(), max_corners),
              "Export the surface as triangles.");
  }
  require_room(counts_.at(static_cast<std::size_t>(kind))++, "elements");
  kinds_.push_back(kind);
  corners_.insert(corners_.end(), corners.begin(), corners.end());
  starts_.push_back(corners_.size());
  return cell_count() - 1;
}

int MeshBuilder::add_element(const ElementType& type, std::span<const int> nodes) {
  if (type.is_quadratic_tet())
    std::ranges::copy(nodes.first(type.nodes), quadratic_tets_.emplace_back().begin());
  return add_cell(type.kind, nodes.first(type.corners));
}

/// Programs order the edges' nodes in three ways, and converters do not always reorder them. So the order
/// that puts them nearest to their edges is taken.
std::vector<Bulge> MeshBuilder::find_bulges() const {
  using Order = std::array<std::array<int, 2>, 6>;
  constexpr Order gmsh{{{0, 1}, {1, 2}, {0, 2}, {0, 3}, {2, 3}, {1, 3}}};
  constexpr Order tetgen{{{2, 3}, {0, 3}, {0, 1}, {1, 2}, {1, 3}, {0, 2}}};
  const auto bulge = [&](const ElementNodes& tet, const Order& order, std::size_t k) {
    const auto [a, b] = std::minmax(tet[order[k][0]], tet[order[k][1]]);
    return Bulge{{a, b}, vertices_[tet[4 + k]] - (vertices_[a] + vertices_[b]) / 2};
  };
  const Order order = std::ranges::min({tet_edges, gmsh, tetgen}, {}, [&](const Order& tried) {
    double sum = 0;
    for (const ElementNodes& tet : quadratic_tets_) {
      for (std::size_t k = 0; k < tried.size(); ++k) sum += bulge(tet, tried, k).offset.norm();
    }
    return sum;
  });
  std::vector<Bulge> bulges;
  for (const ElementNodes& tet : quadratic_tets_) {
    for (std::size_t k = 0; k < order.size(); ++k) bulges.push_back(bulge(tet, order, k));
  }
  std::ranges::stable_sort(bulges, {}, &Bulge::ends);
  bulges.erase(std::ranges::unique(bulges, {}, &Bulge::ends).begin(), bulges.end());
  return bulges;
}

int MeshBuilder::add_side(std::span<const int> corners) {
  return sides_.emplace_back(add_cell(CellKind::polygon, corners));
}

std::span<const int> MeshBuilder::corners_of(int cell) const {
  return std::span(corners_).subspan(starts_[cell], starts_[cell + 1] - starts_[cell]);
}

int MeshBuilder::vertex_numbered(long number, long count, long first) const {
  if (number < first || number - first >= count) {
    in().fail(
        fmt::format("an element uses vertex {}, but there are {}, numbered from {}", number, count, first));
  }
  return static_cast<int>(number - first);
}

std::vector<int>& MeshBuilder::group(const std::string& name) {
  if (groups_.size() >= max_groups && !groups_.contains(name))
    in().fail(fmt::format("it has more than the limit of {} groups", max_groups), "Export it without them.");
  return groups_[name];
}

void MeshBuilder::refuse_cell(const std::string& description) const {
  in().fail(description + " is not supported",
            "Mesh the volume with tetrahedra, hexahedra, wedges and pyramids, or export its surface for "
            "Slipstick to fill.");
}

/// All cells are polygons, and the triangles are theirs in order.
std::vector<Chart> MeshBuilder::texture_of(std::span<const Triangle> triangles) const {
  std::vector<Chart> charts;
  for (int cell = 0; wants_texture && cell < cell_count(); ++cell) {
    const std::span<const int> corners = corners_of(cell);
    for (const Triangle& triangle : triangles.subspan(charts.size(), corners.size() - 2)) {
      Chart& chart = charts.emplace_back();
      for (int k = 0; k < 3; ++k)
        chart.col(k) = texture[starts_[cell] + (std::ranges::find(corners, triangle[k]) - corners.begin())];
    }
  }
  return charts;
}

void MeshBuilder::note_losses(const std::vector<Tet>& tets, std::span<const Triangle> triangles) {
  long split = 0;
  for (int cell = 0; cell < cell_count(); ++cell)
    split += kinds_[cell] == CellKind::volume && corners_of(cell).size() > 4 ? 1 : 0;
  if (split > 0) {
    notes.push_back(fmt::format(
        "split {} hexahedra, wedges or pyramids into tetrahedra, which are stiffer in bending", split));
  }
  if (triangles.empty()) return;
  // Unwelded vertices may hide a side, so the sides are compared by their places.
  const auto place_of = [&](const Triangle& face) {
    std::array<std::array<double, 3>, 3> places{};
    for (int k = 0; k < 3; ++k) std::ranges::copy(vertices_[face[k]], places[k].begin());
    std::ranges::sort(places);
    return places;
  };
  const std::vector<TetFace> sides = sorted_faces(tets);
  std::set<decltype(place_of({}))> loose;
  for (Triangle face : triangles) {
    std::ranges::sort(face);
    if (!std::ranges::binary_search(sides, face, {}, &TetFace::sorted)) loose.insert(place_of(face));
  }
  for (std::size_t i = 0; i < sides.size() && !loose.empty(); ++i) loose.erase(place_of(sides[i].sorted));
  if (loose.empty()) return;
  notes.push_back(
      fmt::format("left out {} triangles that are no side of a volume element, one at {}. Shells need a file "
                  "and a cloth of their own",
                  loose.size(), describe(Vector3::Map(loose.begin()->front().data()))));
}

void MeshBuilder::split(const Points& vertices, int cell, std::vector<Tet>& tets,
                        std::vector<Triangle>& triangles) const {
  const std::span<const int> corners = corners_of(cell);
  if (kinds_[cell] == CellKind::polygon) {
    (has(CellKind::volume) && corners.size() == 4 ? split_side : triangulate)(vertices, corners, triangles);
  } else if (corners.size() > 4) {
    split_cell(vertices, corners, tets);
  } else if (!corners.empty()) {
    tets.push_back(cell_of(corners));
  }
}

Groups MeshBuilder::split_groups(const Points& vertices) const {
  // A side of a quadrilateral shell is cut along the same diagonal as the shell.
  std::map<Cell, int> shells;
  for (int cell = 0; cell < cell_count() && !has(CellKind::volume) && !sides_.empty(); ++cell) {
    if (corners_of(cell).size() == 4 && !std::ranges::binary_search(sides_, cell))
      shells.emplace(sorted_cell(corners_of(cell)), cell);
  }
  Groups groups;
  for (const auto& [name, members] : groups_) {
    std::vector<Cell>& cells = groups[name_in_utf8(name)];
    std::vector<Triangle> faces;
    for (const int cell : members) {
      const auto shell = shells.empty() || corners_of(cell).size() != 4
                             ? shells.end()
                             : shells.find(sorted_cell(corners_of(cell)));
      split(vertices, shell != shells.end() ? shell->second : cell, cells, faces);
      if (shell == shells.end() || is_wound_alike(corners_of(cell), corners_of(shell->second))) continue;
      for (Triangle& face : std::span(faces).last(2)) std::swap(face[1], face[2]);
    }
    for (const Triangle& face : faces) cells.push_back(cell_of(face));
  }
  return groups;
}

AnyMesh MeshBuilder::finish() {
  open_.clear();
  if (!has(CellKind::volume) && !has(CellKind::polygon)) {
    throw InputError(
        files_.front().string(), "the file holds no tetrahedra and no faces",
        "It may be truncated. In Gmsh, one physical group must hold the volume, if there are any.");
  }
  Points vertices = to_points(vertices_);
  std::vector<Tet> tets;
  std::vector<Triangle> triangles;
  for (int cell = 0; cell < cell_count(); ++cell) {
    if (kinds_[cell] >= CellKind::polygon && !std::ranges::binary_search(sides_, cell))
      split(vertices, cell, tets, triangles);
  }
  if (tets.size() > max_tets || (has(CellKind::volume) && tets.empty())) {
    throw InputError(
        files_.front().string(),
        fmt::format("its elements make {} tetrahedra, and from 1 to {} are needed", tets.size(), max_tets),
        "Mesh the shape again.");
  }
  Groups groups = split_groups(vertices);
  if (!tets.empty()) {
    note_losses(tets, triangles);
    return TetMesh{std::move(vertices), std::move(tets), std::move(groups), find_bulges()};
  }
  std::vector<Chart> charts = texture_of(triangles);
  return TriangleMesh{std::move(vertices), std::move(triangles), std::move(groups), std::move(charts)};
}

}  // namespace slipstick
