#include "geometry/mesh/repair.h"

#include <fmt/core.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace slipstick {
namespace {

/// Keeps the order of the vertices that remain. Returns how many went.
template <class Element>
Index drop_unused_vertices(Points& vertices, std::vector<Element>& elements) {
  std::vector<int> renumbered(vertices.cols(), -1);
  for (const Element& element : elements) {
    for (const int vertex : element) renumbered[vertex] = 0;
  }
  int kept = 0;
  for (Index i = 0; i < vertices.cols(); ++i) {
    if (renumbered[i] < 0) continue;
    vertices.col(kept) = vertices.col(i);
    renumbered[i] = kept++;
  }
  for (Element& element : elements) {
    for (int& vertex : element) vertex = renumbered[vertex];
  }
  const Index dropped = vertices.cols() - kept;
  vertices.conservativeResize(3, kept);
  return dropped;
}

std::size_t drop_repeated_tets(std::vector<Tet>& tets) {
  std::set<Tet> seen;
  return std::erase_if(tets, [&](Tet tet) {
    std::ranges::sort(tet);
    return !seen.insert(tet).second;
  });
}

int turn_flipped_tets(TetMesh& mesh, const std::string& source) {
  // A volume of 1e-12 of the edge cubed is round-off, and the element's stiffness would be noise.
  constexpr double flat = 1e-8;
  int flipped = 0;
  for (std::size_t t = 0; t < mesh.tets.size(); ++t) {
    const TetVertices x = corners(mesh.vertices, mesh.tets[t]);
    if (!(quality(x) > flat)) {
      throw InputError(source,
                       fmt::format("tetrahedron {} at {} has no volume", t + 1, describe(x.rowwise().mean())),
                       "Remove it, or mesh the shape again with a quality bound.");
    }
    if (signed_volume(x) < 0) {
      std::swap(mesh.tets[t][2], mesh.tets[t][3]);
      ++flipped;
    }
  }
  return flipped;
}

/// With all volumes positive, two tetrahedra that wind a shared face alike lie on the same side of it.
void require_no_overlap(const TetMesh& mesh, const std::string& source) {
  const auto winding = [](const TetFace& face) {
    const auto [a, b, c] = face.outward;
    return (int{a < b} + int{b < c} + int{c < a}) == 2;
  };
  const std::vector<TetFace> faces = sorted_faces(mesh.tets);
  for (std::size_t i = 1; i < faces.size(); ++i) {
    if (faces[i].sorted != faces[i - 1].sorted) continue;
    if (winding(faces[i]) == winding(faces[i - 1]) || (i > 1 && faces[i].sorted == faces[i - 2].sorted)) {
      throw InputError(
          source, fmt::format("tetrahedra overlap at {}", describe(mesh.vertices.col(faces[i].sorted[0]))),
          "The mesh is folded over itself there. Mesh the shape again.");
    }
  }
}

/// For each vertex, the first one within `reach` of it.
std::vector<int> first_within(const Points& vertices, double reach) {
  using Cell = std::array<long, 3>;
  const Vector3 low = vertices.rowwise().minCoeff();
  const auto cell_of = [&](const Vector3& point) {
    const Eigen::Vector3<long> at = ((point - low) / (4 * reach)).array().floor().cast<long>();
    return Cell{at.x(), at.y(), at.z()};
  };
  std::multimap<Cell, int> grid;
  std::vector<int> first(vertices.cols());
  for (int i = 0; i < vertices.cols(); ++i) {
    first[i] = i;
    // Cells are wider than the box around a point, so its corners find all that it overlaps.
    for (int corner = 0; corner < 8 && first[i] == i; ++corner) {
      const Vector3 side(corner % 2 - 0.5, (corner >> 1) % 2 - 0.5, (corner >> 2) - 0.5);
      const auto [begin, end] = grid.equal_range(cell_of(vertices.col(i) + 2 * reach * side));
      for (auto entry = begin; entry != end; ++entry) {
        if ((vertices.col(entry->second) - vertices.col(i)).norm() <= reach) first[i] = entry->second;
      }
    }
    if (first[i] == i) grid.emplace(cell_of(vertices.col(i)), i);
  }
  return first;
}

}  // namespace

void repair(TetMesh& mesh, const std::string& source, Notes& notes) {
  if (const int flipped = turn_flipped_tets(mesh, source); flipped > 0) {
    notes.push_back(fmt::format("{}: turned {} flipped tetrahedra", source, flipped));
  }
  if (const std::size_t repeated = drop_repeated_tets(mesh.tets); repeated > 0) {
    notes.push_back(fmt::format("{}: dropped {} repeated tetrahedra", source, repeated));
  }
  require_no_overlap(mesh, source);
  if (const Index unused = drop_unused_vertices(mesh.vertices, mesh.tets); unused > 0) {
    notes.push_back(fmt::format("{}: dropped {} vertices that are no tetrahedron's corner", source, unused));
  }
}

int weld(TriangleMesh& mesh) {
  drop_unused_vertices(mesh.vertices, mesh.triangles);
  const double reach = 1e-7 * diagonal(mesh.vertices);
  if (!(reach > 0) || !std::isfinite(reach)) return 0;
  const std::vector<int> first = first_within(mesh.vertices, reach);
  for (Triangle& triangle : mesh.triangles) {
    for (int& vertex : triangle) vertex = first[vertex];
  }
  std::erase_if(mesh.triangles,
                [](const Triangle& t) { return t[0] == t[1] || t[1] == t[2] || t[2] == t[0]; });
  return static_cast<int>(drop_unused_vertices(mesh.vertices, mesh.triangles));
}

void require_closed(const TriangleMesh& mesh, const std::string& source) {
  std::map<std::pair<int, int>, int> uses;
  for (const Triangle& triangle : mesh.triangles) {
    for (int k = 0; k < 3; ++k) ++uses[std::minmax(triangle[k], triangle[(k + 1) % 3])];
  }
  for (const auto& [edge, count] : uses) {
    if (count == 2) continue;
    const std::string place = fmt::format("the edge from {} to {}", describe(mesh.vertices.col(edge.first)),
                                          describe(mesh.vertices.col(edge.second)));
    if (count == 1) {
      throw InputError(source, "the surface is open: a hole borders " + place,
                       "A solid needs a closed surface. Fill the holes in a mesh editor.");
    }
    throw InputError(source, fmt::format("{} triangles meet at {}", count, place),
                     "A closed surface has two at each edge. Remove repeated and inner faces.");
  }
}

int count_pieces(const TetMesh& mesh) {
  std::vector<int> parent(mesh.vertices.cols());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](int vertex) {
    while (parent[vertex] != vertex) vertex = parent[vertex] = parent[parent[vertex]];
    return vertex;
  };
  auto pieces = static_cast<int>(parent.size());
  for (const Tet& tet : mesh.tets) {
    for (const int vertex : tet) {
      const int a = root(vertex);
      const int b = root(tet[0]);
      if (a != b) --pieces;
      parent[a] = b;
    }
  }
  return pieces;
}

}  // namespace slipstick
