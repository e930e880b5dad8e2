#include "geometry/mesh/repair.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "geometry/mesh/groups.h"
#include "geometry/mesh/inspect.h"
#include "geometry/mesh/topology.h"

namespace slipstick {
namespace {

std::vector<Tet>& elements_of(TetMesh& mesh) { return mesh.tets; }
std::vector<Triangle>& elements_of(TriangleMesh& mesh) { return mesh.triangles; }

/// Vertex i becomes vertex `same_as[i]`. Then those that no element uses go. Returns the earlier numbers of
/// the rest, which keep their order.
template <class Mesh>
std::vector<int> merge_vertices(Mesh& mesh, std::vector<int> same_as) {
  std::vector<int> numbers(same_as.size(), -1);
  for (const auto& element : elements_of(mesh)) {
    for (const int vertex : element) numbers[same_as[vertex]] = 0;
  }
  std::vector<int> kept;
  for (int i = 0; i < std::ssize(numbers); ++i) {
    if (numbers[i] < 0) continue;
    numbers[i] = static_cast<int>(kept.size());
    mesh.vertices.col(numbers[i]) = mesh.vertices.col(i);
    kept.push_back(i);
  }
  mesh.vertices.conservativeResize(3, std::ssize(kept));
  for (int& vertex : same_as) vertex = numbers[vertex];
  for (auto& element : elements_of(mesh)) {
    for (int& vertex : element) vertex = same_as[vertex];
  }
  renumber(mesh.groups, same_as);
  if constexpr (std::is_same_v<Mesh, TetMesh>) {
    for (Bulge& bulge : mesh.bulges) bulge.ends = {same_as[bulge.ends[0]], same_as[bulge.ends[1]]};
  }
  return kept;
}

std::vector<int> counting_to(Index count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Returns how many were removed.
template <class Mesh>
Index drop_unused_vertices(Mesh& mesh) {
  const Index before = mesh.vertices.cols();
  return before - std::ssize(merge_vertices(mesh, counting_to(before)));
}

template <class Element>
std::size_t drop_repeated(std::vector<Element>& elements) {
  std::vector<std::pair<Cell, std::size_t>> keyed(elements.size());
  for (std::size_t i = 0; i < elements.size(); ++i) keyed[i] = {sorted_cell(elements[i]), i};
  std::ranges::sort(keyed);
  for (std::size_t i = 1; i < keyed.size(); ++i) {
    if (keyed[i].first == keyed[i - 1].first) elements[keyed[i].second][0] = -1;
  }
  return std::erase_if(elements, [](const Element& element) { return element[0] < 0; });
}

template <class Count>
void note_repair(Notes& notes, const std::string& source, const char* verb, Count count, const char* what) {
  if (count > 0) notes.push_back(fmt::format("{}: {} {} {}", source, verb, count, what));
}

int turn_flipped_tets(TetMesh& mesh) {
  int flipped = 0;
  for (Tet& tet : mesh.tets) {
    if (!(signed_volume(corners(mesh.vertices, tet)) < 0)) continue;
    std::swap(tet[2], tet[3]);
    ++flipped;
  }
  return flipped;
}

/// Two opposite triangles on the same corners enclose nothing. They go if what is left is closed, as where
/// they form a fin, or the wall between two bodies. Otherwise they are the two sides of a sheet.
std::size_t drop_opposite_pairs(std::vector<Triangle>& triangles) {
  std::vector<std::pair<Cell, bool>> keyed(triangles.size());
  std::ranges::transform(triangles, keyed.begin(), [](const Triangle& face) {
    return std::pair(sorted_cell(face), is_wound_upwards(face));
  });
  std::ranges::sort(keyed);
  std::vector<Triangle> rest;
  std::ranges::remove_copy_if(triangles, std::back_inserter(rest), [&](const Triangle& face) {
    return std::ranges::binary_search(keyed, std::pair(sorted_cell(face), !is_wound_upwards(face)));
  });
  if (rest.empty() || rest.size() == triangles.size() || !FaultyEdges(rest).open.empty()) return 0;
  return std::exchange(triangles, rest).size() - rest.size();
}

/// For each vertex, the first of the `candidates` within 1e-7 of their diagonal; for all others, itself.
std::vector<int> first_at_each_place(const Points& vertices, const std::vector<int>& candidates) {
  std::vector<int> first = counting_to(vertices.cols());
  const Points places = vertices(Eigen::indexing::all, candidates);
  const double reach = candidates.empty() ? 0 : 1e-7 * diagonal(places);
  if (!(reach > 0)) return first;
  // A box of the grid is 16 times as wide, so most points have one to look in, and its number fits 21 bits.
  const Vector3 low = places.rowwise().minCoeff();
  const auto box_of = [&](const Vector3& point, double shift) -> Eigen::Array3<long> {
    return ((point - low).array() / (16 * reach) + 0.5 + shift / 16).cast<long>();
  };
  const auto key_of_box = [](const Eigen::Array3<long>& box) {
    return (box[0] << 42) + (box[1] << 21) + box[2];
  };
  std::unordered_multimap<long, int> grid;
  for (const int i : candidates) {
    const Eigen::Array3<long> from = box_of(vertices.col(i), -1);
    const Eigen::Array3<long> to = box_of(vertices.col(i), 1);
    for (int corner = 0; corner < 8; ++corner) {
      const Eigen::Array3<long> box = from + Eigen::Array3<long>(corner % 2, corner / 2 % 2, corner / 4);
      if ((box > to).any()) continue;
      for (auto [entry, end] = grid.equal_range(key_of_box(box)); entry != end; ++entry) {
        if ((vertices.col(entry->second) - vertices.col(i)).norm() <= reach)
          first[i] = std::min(first[i], entry->second);
      }
    }
    if (first[i] == i) grid.emplace(key_of_box(box_of(vertices.col(i), 0)), i);
  }
  return first;
}

/// Whether each vertex that has a twin lies on a face that has one.
bool do_faces_match(std::vector<Triangle> faces, const std::vector<int>& first) {
  for (Triangle& face : faces) {
    for (int& vertex : face) vertex = first[vertex];
    std::ranges::sort(face);
  }
  std::ranges::sort(faces);
  std::vector<bool> is_matched(first.size(), false);
  for (std::size_t i = 1; i < faces.size(); ++i) {
    if (faces[i] != faces[i - 1]) continue;
    for (const int vertex : faces[i]) is_matched[vertex] = true;
  }
  for (int i = 0; i < std::ssize(first); ++i) {
    if (first[i] != i && !is_matched[first[i]]) return false;
  }
  return true;
}

/// The mesh's triangles are some of those `before`, in order, and may have been turned over.
void follow_with_texture(std::span<const Triangle> before, TriangleMesh& mesh) {
  std::vector<Chart> kept;
  for (std::size_t f = 0; f < mesh.texture.size() && kept.size() < mesh.triangles.size(); ++f) {
    const Triangle& now = mesh.triangles[kept.size()];
    if (sorted_cell(now) != sorted_cell(before[f])) continue;
    Chart& chart = kept.emplace_back();
    for (int k = 0; k < 3; ++k)
      chart.col(k) = mesh.texture[f].col(std::ranges::find(before[f], now[k]) - before[f].begin());
  }
  mesh.texture = std::move(kept);
}

}  // namespace

void repair(TetMesh& mesh, const std::string& source, Notes& notes) {
  const int flipped = turn_flipped_tets(mesh);
  const std::size_t repeated = drop_repeated(mesh.tets);
  if (const std::vector<Defect> defects = find_defects(mesh); !defects.empty())
    refuse_defects(defects, source);
  note_repair(notes, source, "turned", flipped, "flipped tetrahedra");
  note_repair(notes, source, "dropped", repeated, "repeated tetrahedra");
  note_repair(notes, source, "dropped", drop_unused_vertices(mesh) - std::ssize(mesh.bulges),
              "vertices that are no tetrahedron's corner");
}

bool needs_new_tets(TetMesh mesh) {
  turn_flipped_tets(mesh);
  drop_repeated(mesh.tets);
  return !find_defects(mesh).empty() || !inspect(mesh).defects.empty();
}

void weld_seams(TetMesh& mesh, std::optional<bool> wanted, bool has_parts, const std::string& source,
                Notes& notes) {
  if (wanted == false) return;
  const std::vector<Triangle> faces = boundary(mesh.tets);
  const std::vector<int> first = first_at_each_place(mesh.vertices, vertices_of(faces));
  Index twins = 0;
  for (int i = 0; i < std::ssize(first); ++i) twins += first[i] != i ? 1 : 0;
  if (twins == 0) return;
  const bool is_loose = mesh.vertices.cols() == 4 * std::ssize(mesh.tets);
  const bool match = is_loose || do_faces_match(faces, first);
  if (!wanted && (has_parts || !match || (!is_loose && has_regions(mesh)))) {
    notes.push_back(fmt::format(
        "{}: {} vertices coincide with others and stay apart, so the parts touch there without a bond. {}",
        source, twins,
        match
            ? "Set `weld` to true to join them, or to false if that is meant"
            : "Their faces do not match, so a bond needs a new mesh. Set `weld` to false if none is meant"));
    return;
  }
  if (!match)
    notes.push_back(source +
                    ": the faces of its parts do not match, so welding joins them at some points only");
  merge_vertices(mesh, first);
  note_repair(notes, source, "welded", twins, "coincident vertices");
  repair(mesh, source, notes);
}

std::vector<int> weld(TriangleMesh& mesh) {
  std::vector<int> first = first_at_each_place(mesh.vertices, vertices_of(mesh.triangles));
  return merge_vertices(mesh, std::move(first));
}

void repair(TriangleMesh& mesh, const std::string& source, Notes& notes) {
  const std::vector<Triangle> before = mesh.texture.empty() ? std::vector<Triangle>() : mesh.triangles;
  note_repair(notes, source, "dropped", std::erase_if(mesh.triangles, is_collapsed), "collapsed triangles");
  note_repair(notes, source, "dropped", drop_opposite_pairs(mesh.triangles),
              "triangles that lie back to back");
  note_repair(notes, source, "dropped", drop_repeated(mesh.triangles), "repeated triangles");
  if (!(area(mesh) > 0)) throw InputError(source, "no triangle has an area", "Export the surface again.");
  const int turned = wind_alike(mesh.triangles);
  follow_with_texture(before, mesh);
  note_repair(notes, source, "dropped", drop_unused_vertices(mesh), "vertices that are no triangle's corner");
  note_repair(notes, source, "turned", turned, "triangles to match their neighbours");
}

bool order_seams(TriangleMesh& mesh) {
  std::map<Cell, std::vector<std::pair<int, Vector3>>> wings;
  for (const auto& ends : FaultyEdges(mesh.triangles).branching) wings[sorted_cell(ends)];
  if (wings.empty()) return false;
  for (int f = 0; f < std::ssize(mesh.triangles); ++f) {
    const Triangle& face = mesh.triangles[f];
    for (int k = 0; k < 3; ++k) {
      const auto seam = wings.find(sorted_cell(std::array{face[k], face[(k + 1) % 3]}));
      if (seam == wings.end()) continue;
      const Vector3 along = mesh.vertices.col(face[(k + 1) % 3]) - mesh.vertices.col(face[k]);
      seam->second.emplace_back(f, area_vector(mesh.vertices, face).cross(along).normalized());
    }
  }
  std::vector<bool> is_flap(mesh.triangles.size(), false);
  for (const auto& [ends, around] : wings) {
    std::tuple<double, int, int> straightest{INFINITY, 0, 0};
    for (const auto& [one, way] : around) {
      for (const auto& [other, other_way] : around)
        straightest = std::min(straightest, {way.dot(other_way), one, other});
    }
    for (const auto& [face, way] : around)
      is_flap[face] = is_flap[face] || (face != std::get<1>(straightest) && face != std::get<2>(straightest));
  }
  std::vector<int> order = counting_to(std::ssize(mesh.triangles));
  std::ranges::stable_partition(order, [&](int face) { return !is_flap[face]; });
  const TriangleMesh before = mesh;
  for (std::size_t f = 0; f < order.size(); ++f) {
    mesh.triangles[f] = before.triangles[order[f]];
    if (!mesh.texture.empty()) mesh.texture[f] = before.texture[order[f]];
  }
  const std::vector<Triangle> unwound = mesh.triangles;
  if (wind_pairs_alike(mesh.triangles) > 0) wind_groups_alike(mesh);
  follow_with_texture(unwound, mesh);
  return true;
}

TriangleMesh surface_of(TetMesh mesh) {
  TriangleMesh surface{std::move(mesh.vertices), boundary(mesh.tets)};
  std::vector<Cell> outer;
  outer.reserve(surface.triangles.size());
  for (const Triangle& face : surface.triangles) outer.push_back(sorted_cell(face));
  std::ranges::sort(outer);
  for (const auto& [name, cells] : mesh.groups) {
    std::vector<Cell>& kept = surface.groups[name];
    std::ranges::copy_if(cells, std::back_inserter(kept), [](const Cell& cell) { return cell[3] < 0; });
    for (const TetFace& face : sorted_faces(cells_with(4, cells))) kept.push_back(cell_of(face.outward));
    std::erase_if(kept, [&](const Cell& cell) {
      return cell[2] >= 0 && !std::ranges::binary_search(outer, sorted_cell(cell));
    });
  }
  drop_unused_vertices(surface);
  wind_groups_alike(surface);
  return surface;
}

}  // namespace slipstick
