#include "geometry/fill/mend.h"

// Without this, hole filling would compile two Delaunay triangulations, which need exact predicates.
#define CGAL_HOLE_FILLING_DO_NOT_USE_DT3
#define CGAL_HOLE_FILLING_DO_NOT_USE_CDT2
#include <CGAL/Polygon_mesh_processing/triangulate_hole.h>
#include <fmt/format.h>
#include <slipstick/errors.h>

#include <set>

#include "geometry/fill/cgal_points.h"
#include "geometry/mesh/disjoint_sets.h"
#include "geometry/mesh/groups.h"
#include "geometry/mesh/inspect.h"
#include "geometry/mesh/repair.h"
#include "geometry/mesh/topology.h"

namespace slipstick {
namespace {

/// What is cut out, and what is covered, may each be this part of the area.
constexpr double greatest_damage = 0.1;

/// A cover that crosses something is cut out again with a wider margin, up to this many rings of triangles.
constexpr int widest_margin = 6;

/// The best cover takes the cube of a rim's length to find.
constexpr std::size_t longest_rim = 600;

/// A piece that a cut leaves with less area than this part of the largest is debris.
constexpr double debris_share = 0.02;

/// It must also have less area than this times its rim squared, as a half sphere just has.
constexpr double flake_area = 0.16;

/// The volume that it would enclose with a cone over each rim, from the middle of that rim.
double capped_volume(TriangleMesh surface) {
  const Topology topology(surface.triangles);
  DisjointSets rims(surface.vertices.cols());
  for (const Edge& edge : topology.edges) {
    if (edge.is_border()) rims.join(edge.ends[0], edge.ends[1]);
  }
  std::map<Index, std::vector<int>> members;
  const Index count = surface.vertices.cols();
  for (const Edge& edge : topology.edges) {
    if (!edge.is_border()) continue;
    members[rims.root(edge.ends[0])].push_back(edge.ends[0]);
    surface.triangles.push_back(
        {edge.ends[1], edge.ends[0], static_cast<int>(count + rims.root(edge.ends[0]))});
  }
  surface.vertices = surface.vertices.replicate(1, 2).eval();
  for (const auto& [root, rim] : members)
    surface.vertices.col(count + root) = middle_of(surface.vertices, rim);
  return enclosed_volume(surface.vertices, surface.triangles);
}

class Mender {
 public:
  Mender(TriangleMesh& surface, const std::string& source)
      : surface_(surface), source_(source), area_(area(surface)) {}

  /// Returns how many holes it has covered in the end.
  std::size_t run() {
    const TriangleMesh given = surface_;
    std::vector<bool> is_cut(given.vertices.cols(), false);
    std::vector<bool> is_faulty = faulty_faces(given);
    for (int margin = 0; margin <= widest_margin; ++margin) {
      cut(given, is_faulty, is_cut);
      const std::size_t holes = cover_holes();
      const std::vector<bool> is_left = faulty_faces(surface_);
      if (std::ranges::count(is_left, true) == 0 && FaultyEdges(surface_.triangles).is_closed()) return holes;
      for (std::size_t f = 0; f < is_left.size(); ++f) {
        for (const int corner : surface_.triangles[f]) is_cut[corner] = is_cut[corner] || is_left[f];
      }
    }
    refuse("no cover for it was found");
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    throw InputError(source_, "the damage is beyond repair, since " + reason,
                     "Mend it in a mesh editor. Bodies that overlap need a boolean union.");
  }

  /// Those that cross another, or lie at an edge with more than two, or at a vertex where two rims meet.
  static std::vector<bool> faulty_faces(const TriangleMesh& surface) {
    std::vector<bool> is_faulty = crossing_faces(surface);
    const FaultyEdges edges(surface.triangles);
    std::vector<int> rim_edges(surface.vertices.cols(), 0);
    for (const auto& ends : edges.open) {
      for (const int end : ends) ++rim_edges[end];
    }
    std::set<Cell> branching;
    for (const auto& ends : edges.branching) branching.insert(sorted_cell(ends));
    for (std::size_t f = 0; f < is_faulty.size(); ++f) {
      const Triangle& face = surface.triangles[f];
      for (int k = 0; k < 3; ++k) {
        is_faulty[f] = is_faulty[f] || rim_edges[face[k]] > 2 ||
                       branching.contains(sorted_cell(std::array{face[k], face[(k + 1) % 3]}));
      }
    }
    return is_faulty;
  }

  /// Cutting out the faces at a vertex where two rims meet joins them into one.
  void join_rims() {
    for (bool goes_on = true; goes_on;) {
      std::vector<int> rim_edges(surface_.vertices.cols(), 0);
      for (const auto& ends : FaultyEdges(surface_.triangles).open) {
        for (const int end : ends) ++rim_edges[end];
      }
      goes_on = std::erase_if(surface_.triangles, [&](const Triangle& face) {
                  return std::ranges::any_of(face, [&](int corner) { return rim_edges[corner] > 2; });
                }) > 0;
    }
  }

  void drop_debris() {
    DisjointSets pieces(surface_.vertices.cols());
    for (const Triangle& face : surface_.triangles) {
      for (const int corner : face) pieces.join(corner, face[0]);
    }
    std::vector<double> sizes(surface_.vertices.cols(), 0);
    for (const Triangle& face : surface_.triangles)
      sizes[pieces.root(face[0])] += area_vector(surface_.vertices, face).norm();
    // A small body or cavity with a hole has far more area than its rim spans, and is no debris.
    std::vector<double> rims(sizes.size(), 0);
    for (const auto& [from, to] : FaultyEdges(surface_.triangles).open)
      rims[pieces.root(from)] += (surface_.vertices.col(from) - surface_.vertices.col(to)).norm();
    const double least = debris_share * std::ranges::max(sizes);
    std::erase_if(surface_.triangles, [&](const Triangle& face) {
      const Index piece = pieces.root(face[0]);
      return sizes[piece] < std::min(least, flake_area * rims[piece] * rims[piece]);
    });
  }

  void cut(const TriangleMesh& given, const std::vector<bool>& is_faulty, const std::vector<bool>& is_cut) {
    surface_.triangles.clear();
    for (std::size_t f = 0; f < is_faulty.size(); ++f) {
      if (!is_faulty[f] &&
          std::ranges::none_of(given.triangles[f], [&](int corner) { return is_cut[corner]; }))
        surface_.triangles.push_back(given.triangles[f]);
    }
    join_rims();
    drop_debris();
    wind_alike(surface_.triangles);
    if (area(surface_) < (1 - greatest_damage) * area_)
      refuse("over a tenth of the surface would be cut out");
  }

  /// With the least folds and area (Liepa 2003). `wings` are the far corners of the faces along the rim.
  void cover(const std::vector<int>& rim, const std::vector<Kernel::Point_3>& wings) {
    if (rim.size() > longest_rim) refuse(fmt::format("a hole has {} edges", rim.size()));
    std::vector<Kernel::Point_3> points(rim.size());
    std::ranges::transform(rim, points.begin(),
                           [&](int vertex) { return to_cgal(surface_.vertices.col(vertex)); });
    std::vector<CGAL::Triple<int, int, int>> faces;
    CGAL::Polygon_mesh_processing::triangulate_hole_polyline(points, wings, std::back_inserter(faces));
    for (const auto& [a, b, c] : faces) {
      Triangle face{a, b, c};
      std::ranges::sort(face);
      surface_.triangles.push_back({rim[face[0]], rim[face[1]], rim[face[2]]});
    }
  }

  std::size_t cover_holes() {
    // From each vertex of a rim: the next one against the faces' winding, and that face's far corner.
    std::map<int, std::pair<int, int>> onwards;
    for (const Edge& edge : Topology(surface_.triangles).edges) {
      if (edge.is_border())
        onwards[edge.ends[1]] = {edge.ends[0], surface_.triangles[edge.faces[0]][edge.sides[0]]};
    }
    const double before = area(surface_);
    std::size_t holes = 0;
    for (; !onwards.empty(); ++holes) {
      std::vector<int> rim;
      std::vector<Kernel::Point_3> wings;
      for (auto next = onwards.extract(onwards.begin()); next; next = onwards.extract(next.mapped().first)) {
        rim.push_back(next.key());
        wings.push_back(to_cgal(surface_.vertices.col(next.mapped().second)));
      }
      if (rim.size() < 3) refuse("the surface has one side only");
      cover(rim, wings);
    }
    if (area(surface_) - before > greatest_damage * area_)
      refuse("covering its holes and cracks would add over a tenth to the surface");
    return holes;
  }

  TriangleMesh& surface_;
  const std::string& source_;
  double area_;
};

}  // namespace

void mend(TriangleMesh& surface, const std::string& source, Notes& notes) {
  const auto is_harmless = [](const Defect& defect) { return defect.kind == Defect::Kind::flat; };
  if (std::ranges::all_of(find_defects(surface), is_harmless)) return;
  const TriangleMesh given = surface;
  const std::size_t holes = Mender(surface, source).run();

  std::set<Cell> kept;
  for (const Triangle& face : surface.triangles) kept.insert(sorted_cell(face));
  const auto is_gone = [&](std::span<const int> face) { return !kept.contains(sorted_cell(face)); };
  const auto cut = std::ranges::count_if(given.triangles, is_gone);
  for (auto& [name, cells] : surface.groups)
    std::erase_if(cells, [&](const Cell& cell) { return corners_of(cell).size() == 3 && is_gone(cell); });

  const double volume = std::abs(enclosed_volume(surface.vertices, surface.triangles));
  const double change = volume / std::abs(capped_volume(given)) - 1;
  const auto percent = [](double part) { return std::round(1e9 * part) / 1e7 + 0.0; };
  notes.push_back(
      fmt::format("{}: the repair cut out {} triangles and covered {} holes, which changed the volume by "
                  "{:+.2g}% and the area by {:+.2g}%",
                  source, cut, holes, percent(change), percent(area(surface) / area(given) - 1)));
  Notes about_unused_vertices;
  repair(surface, source, about_unused_vertices);
}

}  // namespace slipstick
