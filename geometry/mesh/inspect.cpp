#include "geometry/mesh/inspect.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <numeric>

#include "geometry/collision/bvh.h"
#include "geometry/collision/continuous.h"
#include "geometry/mesh/disjoint_sets.h"
#include "geometry/mesh/topology.h"

namespace slipstick {
namespace {

void add_edge_defects(const TriangleMesh& surface, std::vector<Defect>& defects) {
  const auto add = [&](Defect::Kind kind, const std::vector<std::array<int, 2>>& edges, const char* cause,
                       const char* remedy) {
    if (edges.empty()) return;
    const std::string others = edges.size() > 1 ? fmt::format(" and {} more", edges.size() - 1) : "";
    defects.push_back(
        {kind, edges.size(),
         fmt::format("{} the edge from {} to {}{}", cause, describe(surface.vertices.col(edges[0][0])),
                     describe(surface.vertices.col(edges[0][1])), others),
         remedy});
  };
  const FaultyEdges edges(surface.triangles);
  add(Defect::Kind::open, edges.open, "the surface is open at",
      "A solid needs a closed surface. Fill the holes in a mesh editor.");
  add(Defect::Kind::branching, edges.branching, "more than two triangles meet at",
      "Remove inner faces, and make a flap a mesh of its own.");
  add(Defect::Kind::one_sided, edges.one_sided, "the surface has one side only, as seen at",
      "Cut it open there, or mend the faces that join its front to its back.");
}

void add_flat_triangles(const TriangleMesh& surface, std::vector<Defect>& defects) {
  const auto is_flat = [&](const Triangle& face) { return !(quality(surface.vertices, face) > 1e-7); };
  const auto first = std::ranges::find_if(surface.triangles, is_flat);
  if (first == surface.triangles.end()) return;
  const std::size_t count = std::count_if(first, surface.triangles.end(), is_flat);
  defects.push_back({Defect::Kind::flat, count,
                     fmt::format("{} triangles have no area, the first at {}", count,
                                 describe(middle_of(surface.vertices, *first))),
                     "Merge or dissolve degenerate faces in a mesh editor."});
}

/// Where an edge of one triangle passes through the other. Touching does not count.
std::optional<Vector3> crossing_of(const Points& vertices, const Triangle& one, const Triangle& other,
                                   double margin) {
  for (int k = 0; k < 6; ++k) {
    const Triangle& face = k < 3 ? one : other;
    const int from = (k < 3 ? other : one)[k % 3];
    const int to = (k < 3 ? other : one)[(k + 1) % 3];
    if (std::ranges::count(face, from) + std::ranges::count(face, to) > 0) continue;
    if (auto place = piercing_point(vertices.col(from), vertices.col(to),
                                    vertices(Eigen::indexing::all, face), margin))
      return place;
  }
  return std::nullopt;
}

/// By triangle. `first` gets the place of one crossing.
std::vector<bool> find_crossings(const TriangleMesh& surface, std::optional<Vector3>& first) {
  const std::vector<Triangle>& faces = surface.triangles;
  Points middles(3, std::ssize(faces));
  std::vector<MovingBox> boxes;
  for (const Triangle& face : faces) {
    middles.col(std::ssize(boxes)) = middle_of(surface.vertices, face);
    boxes.push_back(MovingBox::of(surface.vertices, face, surface.vertices.col(0), 0));
  }
  const double margin = 1e-7 * diagonal(surface.vertices);
  std::vector<bool> crosses(faces.size(), false);
  Bvh tree;
  const int root = tree.add_tree(0, middles);
  tree.for_each_overlap({root, root}, tree.fit(boxes), [&](int one, int other) {
    if (crosses[one] && crosses[other]) return;
    const std::optional<Vector3> place = crossing_of(surface.vertices, faces[one], faces[other], margin);
    if (place) crosses[one] = crosses[other] = true;
    if (!first) first = place;
  });
  return crosses;
}

void add_crossings(const TriangleMesh& surface, std::vector<Defect>& defects) {
  std::optional<Vector3> first;
  const std::vector<bool> crosses = find_crossings(surface, first);
  if (!first) return;
  const std::size_t count = std::count(crosses.begin(), crosses.end(), true);
  defects.push_back({Defect::Kind::crossing, count,
                     fmt::format("the surface intersects itself in {} triangles, the first near {}", count,
                                 describe(*first)),
                     "Join the overlapping parts with a boolean union in a mesh editor."});
}

template <class Element>
int pieces_of(Index vertices, const std::vector<Element>& elements) {
  DisjointSets pieces(vertices);
  for (const Element& element : elements) {
    for (const int vertex : element) pieces.join(vertex, element[0]);
  }
  return static_cast<int>(pieces.count());
}

double quality_of(const Points& vertices, const Tet& tet) { return quality(corners(vertices, tet)); }
double quality_of(const Points& vertices, const Triangle& face) { return quality(vertices, face); }

template <std::size_t n>
MeshFacts measure_elements(const Points& vertices, const std::vector<std::array<int, n>>& elements) {
  MeshFacts facts{.has_tets = n == 4,
                  .vertices = vertices.cols(),
                  .elements = elements.size(),
                  .pieces = pieces_of(vertices.cols(), elements),
                  .low = vertices.rowwise().minCoeff(),
                  .high = vertices.rowwise().maxCoeff()};
  const auto add = [&](Spread& spread, double value, std::size_t each) {
    spread = {std::min(spread.least, value),
              spread.mean + value / static_cast<double>(each * elements.size()),
              std::max(spread.greatest, value)};
  };
  for (const std::array<int, n>& element : elements) {
    const double own = quality_of(vertices, element);
    if (!(own >= facts.quality.least)) facts.worst_place = middle_of(vertices, element);
    add(facts.quality, own, 1);
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < i; ++j)
        add(facts.edges, (vertices.col(element[i]) - vertices.col(element[j])).norm(), n * (n - 1) / 2);
    }
  }
  return facts;
}

}  // namespace

std::vector<Defect> find_defects(const TriangleMesh& surface) {
  std::vector<Defect> defects;
  add_edge_defects(surface, defects);
  add_flat_triangles(surface, defects);
  add_crossings(surface, defects);
  return defects;
}

std::vector<bool> crossing_faces(const TriangleMesh& surface) {
  std::optional<Vector3> first;
  return find_crossings(surface, first);
}

std::vector<Defect> find_defects(const TetMesh& mesh) {
  std::vector<Defect> defects;
  const auto is_flat = [&](const Tet& tet) {
    return !(quality(corners(mesh.vertices, tet)) > flat_tet_quality);
  };
  if (const auto first = std::ranges::find_if(mesh.tets, is_flat); first != mesh.tets.end()) {
    const std::size_t count = std::count_if(first, mesh.tets.end(), is_flat);
    defects.push_back({Defect::Kind::flat, count,
                       fmt::format("tetrahedron {} at {} has no volume{}", first - mesh.tets.begin() + 1,
                                   describe(middle_of(mesh.vertices, *first)),
                                   count > 1 ? fmt::format(", and neither have {} more", count - 1) : ""),
                       "Remove it, or mesh the shape again with a quality bound."});
  }
  // Two tetrahedra that wind a shared face alike lie on the same side of it.
  const std::vector<TetFace> faces = sorted_faces(mesh.tets);
  std::vector<Triangle> folds;
  for (std::size_t i = 1; i < faces.size(); ++i) {
    if (faces[i].sorted != faces[i - 1].sorted || is_flat(mesh.tets[faces[i].tet]) ||
        is_flat(mesh.tets[faces[i - 1].tet]))
      continue;
    if (is_wound_upwards(faces[i].outward) == is_wound_upwards(faces[i - 1].outward) ||
        (i > 1 && faces[i].sorted == faces[i - 2].sorted))
      folds.push_back(faces[i].sorted);
  }
  if (folds.empty()) return defects;
  defects.push_back({Defect::Kind::folded, folds.size(),
                     fmt::format("tetrahedra overlap at {} faces, the first at {}", folds.size(),
                                 describe(middle_of(mesh.vertices, folds.front()))),
                     "The mesh is folded over itself there. Mesh the shape again."});
  return defects;
}

void refuse_defects(std::span<const Defect> defects, const std::string& source) {
  std::string causes;
  for (const Defect& defect : defects) causes += (causes.empty() ? "" : "; ") + defect.cause;
  const bool may_be_mended = std::ranges::count(defects, Defect::Kind::one_sided, &Defect::kind) == 0;
  throw InputError(
      source, causes,
      defects.front().remedy +
          (may_be_mended
               ? " If the damage is small, `repair = true` in a solid mends it, and so does `mesh --repair`."
               : ""));
}

void require_sound(const TriangleMesh& surface, std::initializer_list<Defect::Kind> allowed,
                   const std::string& source) {
  std::vector<Defect> defects = find_defects(surface);
  std::erase_if(defects, [&](const Defect& defect) { return std::ranges::count(allowed, defect.kind) > 0; });
  if (!defects.empty()) refuse_defects(defects, source);
}

MeshFacts measure(const TetMesh& mesh) { return measure_elements(mesh.vertices, mesh.tets); }

int count_pieces(const TetMesh& mesh) { return pieces_of(mesh.vertices.cols(), mesh.tets); }

MeshFacts inspect(const AnyMesh& mesh) {
  if (const auto* solid = std::get_if<TetMesh>(&mesh)) {
    MeshFacts facts = measure_elements(solid->vertices, solid->tets);
    const TriangleMesh surface{solid->vertices, boundary(solid->tets)};
    add_crossings(surface, facts.defects);
    facts.area = area(surface);
    facts.volume = volume(*solid);
    return facts;
  }
  const auto& surface = std::get<TriangleMesh>(mesh);
  MeshFacts facts = measure_elements(surface.vertices, surface.triangles);
  facts.defects = find_defects(surface);
  facts.area = area(surface);
  std::vector<Triangle> faces = surface.triangles;
  const auto is_harmless = [](const Defect& defect) {
    return defect.kind == Defect::Kind::flat || defect.kind == Defect::Kind::branching;
  };
  if (std::ranges::all_of(facts.defects, is_harmless) && wind_outwards(surface.vertices, faces))
    facts.volume = enclosed_volume(surface.vertices, faces);
  return facts;
}

}  // namespace slipstick
