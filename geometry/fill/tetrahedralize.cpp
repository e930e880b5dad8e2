#include "geometry/fill/tetrahedralize.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "geometry/fill/resurface.h"
#include "geometry/fill/slivers.h"
#include "geometry/fill/tetgen.h"
#include "geometry/mesh/disjoint_sets.h"
#include "geometry/mesh/groups.h"
#include "geometry/mesh/inspect.h"
#include "geometry/mesh/repair.h"
#include "geometry/mesh/topology.h"

namespace slipstick {
namespace {

/// A regular tetrahedron's volume over its edge cubed.
constexpr double regular_volume = 1 / (6 * std::numbers::sqrt2);

constexpr double default_elements = 500;

/// Without a size, a mesh of more tetrahedra than this is told of. Its count then comes from how the file was
/// tessellated, and not from the shape.
constexpr std::size_t many_unasked_elements = 20000;

/// The new surface aims to lie within this part of the size from the given one.
constexpr double usual_sag = 0.02;

/// It is made again with less sag if it changes the volume, or that of a piece or a cavity, by more than this
/// part, or crosses itself.
constexpr double greatest_volume_change = 0.018;
constexpr int most_surfaces = 4;

/// A change of volume is told from this part on.
constexpr double noted_volume_change = 1e-4;

/// TetGen's elements have about half the volume that it allows.
constexpr double allowed_volumes = 2;

/// Its refinements, from the one that makes the fewest elements. The first leaves the surface as it is.
constexpr std::array refinements{"Yq1.4", "q2", "q1.6", "q1.4"};

// TetGen may add the first multiple of the vertices that the size asks for, and the second number more.
// Without a limit it would divide a foil down to its thickness.
constexpr double most_added_vertices = 4;
constexpr double spare_vertices = 2000;

/// The next refinement is tried while the worst element is below this quality.
constexpr double good_quality = 0.1;

/// Below this, an element slows the solvers and its stress is poor. It is peeled off if it can be, or else
/// told of.
constexpr double poor_quality = 0.05;

/// Below this, an element is so stiff that it spoils the solvers' digits.
constexpr double least_usable_quality = 1e-4;

/// The size counts as missed if the mean edge is below this part of it.
constexpr double missed_size = 0.5;

/// Marks a group of vertices while it is held as the faces and edges between them.
constexpr char spanned = '\0';

/// A set of vertices stands for the surface between them, so the new vertices there belong to it too.
void span_vertex_groups(TriangleMesh& surface) {
  Groups spans;
  const Topology topology(surface.triangles);
  for (auto& [name, cells] : surface.groups) {
    // 1 for a member, and 2 once a face or an edge covers it.
    std::vector<char> marks(surface.vertices.cols(), 0);
    for (const Cell& point : cells_with(1, cells)) marks[point[0]] = 1;
    if (std::erase_if(cells, [](const Cell& cell) { return cell[1] < 0; }) == 0) continue;
    const auto is_within = [&](std::span<const int> corners) {
      return std::ranges::all_of(corners, [&](int corner) { return marks[corner] > 0; });
    };
    std::vector<Cell>& span = spans[spanned + name];
    for (const Triangle& face : surface.triangles) {
      if (is_within(face)) span.push_back(cell_of(face));
    }
    for (const Edge& edge : topology.edges) {
      if (is_within(edge.ends) && !is_within(surface.triangles[edge.faces[0]]) &&
          !is_within(surface.triangles[edge.faces[1]]))
        span.push_back(cell_of(edge.ends));
    }
    for (const int covered : vertices_of(span)) marks[covered] = 2;
    for (int vertex = 0; vertex < std::ssize(marks); ++vertex) {
      if (marks[vertex] == 1) span.push_back(cell_of({&vertex, 1}));
    }
  }
  surface.groups.merge(spans);
}

void restore_vertex_groups(Groups& groups) {
  while (!groups.empty() && groups.begin()->first.starts_with(spanned)) {
    const auto span = groups.extract(groups.begin());
    for (const int vertex : vertices_of(span.mapped()))
      groups[span.key().substr(1)].push_back(cell_of({&vertex, 1}));
  }
}

double worst_quality(const TetMesh& mesh) {
  double worst = 1;
  for (const Tet& tet : mesh.tets) worst = std::min(worst, quality(corners(mesh.vertices, tet)));
  return worst;
}

/// The connected shells of a closed surface: its pieces and cavities.
class Shells {
 public:
  explicit Shells(const TriangleMesh& surface) : roots_(surface.vertices.cols()) {
    DisjointSets joined(surface.vertices.cols());
    for (const Triangle& face : surface.triangles) {
      for (const int corner : face) joined.join(corner, face[0]);
    }
    for (int vertex = 0; vertex < std::ssize(roots_); ++vertex)
      roots_[vertex] = static_cast<int>(joined.root(vertex));
    volumes_ = volumes_of(surface, roots_);
  }

  Index count() const { return (volumes_.array() != 0).count(); }

  /// By given vertex: the relative change of its shell's volume.
  Vector volume_changes(const Resurfaced& made) const {
    std::vector<int> roots(made.origins.size());
    std::ranges::transform(made.origins, roots.begin(), [&](int origin) { return roots_[origin]; });
    const Vector changes =
        (volumes_.array() != 0).select(volumes_of(made.surface, roots).array() / volumes_.array() - 1, 0);
    return changes(roots_);
  }

 private:
  /// By root.
  Vector volumes_of(const TriangleMesh& surface, const std::vector<int>& roots) const {
    std::map<int, std::vector<Triangle>> shells;
    for (const Triangle& face : surface.triangles) shells[roots[face[0]]].push_back(face);
    Vector volumes = Vector::Zero(std::ssize(roots_));
    for (const auto& [root, faces] : shells) volumes[root] = enclosed_volume(surface.vertices, faces);
    return volumes;
  }

  std::vector<int> roots_;  ///< By given vertex.
  Vector volumes_;
};

class Filler {
 public:
  // A power of two brings the surface to unit size without rounding, so the mesh does not depend on units.
  Filler(const TriangleMesh& surface, const std::string& source, Notes& notes)
      : unit_(std::exp2(std::ceil(std::log2(diagonal(surface.vertices))))),
        surface_{surface.vertices / unit_, surface.triangles, surface.groups},
        outwards_(surface.triangles),
        source_(source),
        notes_(notes) {
    wind_outwards(surface_.vertices, outwards_);
    volume_ = enclosed_volume(surface_.vertices, outwards_);
  }

  TetMesh run(const FillOptions& options) {
    if (!(volume_ > 0)) fail();
    const double size =
        options.size ? *options.size / unit_ : std::cbrt(volume_ / default_elements / regular_volume);
    if (2 * volume_ / (regular_volume * std::pow(size, 3)) + 4 * area(surface_) / (size * size) > max_tets) {
      throw InputError(source_, fmt::format("this element size needs more than {} tetrahedra", max_tets),
                       "Choose a larger size.");
    }
    TetMesh mesh = fill(options, size);
    if (std::abs(enclosed_volume(surface_.vertices, surface_.triangles)) > (1 + 1e-6) * volume_)
      note(
          "an inner shell is wound as a solid, but is left as a cavity. For an insert, remove that shell and "
          "give its place a region");
    const double change = volume(mesh) / volume_ - 1;
    mesh.vertices *= unit_;
    if (!(worst_quality(mesh) > flat_tet_quality)) fail();
    Notes about_cavity_vertices;
    repair(mesh, source_, about_cavity_vertices);
    if (std::abs(change) > noted_volume_change)
      note(fmt::format("remeshing its surface changed the volume by {:+.2g}%", 100 * change));
    judge(mesh, options);
    return mesh;
  }

 private:
  void note(const std::string& text) { notes_.push_back(source_ + ": " + text); }

  [[noreturn]] void fail() const {
    if (const std::vector<Vector3> places = touching_places(surface_); !places.empty()) {
      throw InputError(source_,
                       fmt::format("the surface touches itself in {} triangles, the first near {}",
                                   places.size(), describe(unit_ * places.front())),
                       "Part it there, or join the parts with a boolean union in a mesh editor.");
    }
    throw InputError(source_, "Slipstick could not fill the surface with usable tetrahedra",
                     "Check that it encloses a volume. Try another size, or supply a volume mesh.");
  }

  /// Each way stands in for the other, unless the surface is to be kept.
  TetMesh fill(const FillOptions& options, double size) {
    const bool prefers_given = options.keeps_surface || !options.size;
    const auto given = [&] { return fill_given_surface(options.size ? std::optional(size) : std::nullopt); };
    std::optional<TetMesh> mesh = prefers_given ? given() : std::nullopt;
    const bool is_usable = mesh && worst_quality(*mesh) > least_usable_quality;
    if (!options.keeps_surface && !is_usable) {
      std::optional<TetMesh> remade = fill_new_surface(size);
      is_remeshed_ = remade.has_value();
      if (is_remeshed_) mesh = std::move(remade);
      if (is_remeshed_ && prefers_given)
        note("its own triangles give no usable tetrahedra, so the surface is remeshed");
    }
    if (!mesh && !prefers_given) {
      mesh = given();
      note("its surface could not be remeshed, so its own triangles are kept");
    }
    if (!mesh) fail();
    return *std::move(mesh);
  }

  /// Stored runs depend on this mesh, so it must stay as it is.
  std::optional<TetMesh> fill_given_surface(std::optional<double> size) const {
    const TriangleMesh bare{surface_.vertices, surface_.triangles};
    const std::optional<TetMesh> coarse =
        touching_places(bare).empty() ? fill_by_tetgen(bare, "") : std::nullopt;
    if (!coarse) return std::nullopt;
    const double largest =
        size ? std::pow(*size, 3) / (6 * std::numbers::sqrt2) : volume(*coarse) / default_elements;
    std::optional<TetMesh> mesh = fill_by_tetgen(bare, fmt::format("q1.6a{:.6e}", largest));
    if (!mesh) return std::nullopt;
    mesh->groups = carried_over(surface_.groups, surface_.vertices, *mesh);
    peel_slivers(*mesh, flat_tet_quality);
    return worst_quality(*mesh) > flat_tet_quality ? mesh : std::nullopt;
  }

  std::optional<TriangleMesh> new_surface(double size) {
    TriangleMesh given{surface_.vertices, outwards_, surface_.groups};
    span_vertex_groups(given);
    const Shells shells(given);
    std::optional<TriangleMesh> best;
    Vector changes;
    Vector sag_shares = Vector::Ones(given.vertices.cols());
    for (int k = 0; k < most_surfaces; ++k) {
      std::optional<Resurfaced> made = resurface(given, size, usual_sag * size, sag_shares);
      if (!made) break;
      if (!find_defects(made->surface).empty()) {
        sag_shares *= 0.4;
        continue;
      }
      changes = shells.volume_changes(*made);
      best = std::move(made->surface);
      const double whole = std::abs(enclosed_volume(best->vertices, best->triangles) / volume_ - 1);
      const Eigen::ArrayXd excess = changes.array().abs().max(whole) / greatest_volume_change;
      if (excess.maxCoeff() <= 1) break;
      // The change of volume is about in proportion to the sag.
      sag_shares.array() *= (excess > 1).select((0.85 / excess).max(0.1), 1);
    }
    if (Index worst = 0;
        best && shells.count() > 1 && changes.cwiseAbs().maxCoeff(&worst) > greatest_volume_change) {
      note(fmt::format(
          "the piece or cavity at {} changed its volume by {:+.2g}%. A smaller size keeps it better",
          describe(unit_ * given.vertices.col(worst)), 100 * changes[worst]));
    }
    return best;
  }

  std::optional<TetMesh> fill_new_surface(double size) {
    const std::optional<TriangleMesh> surface = new_surface(size);
    if (!surface) return std::nullopt;
    const double ideal_vertices = static_cast<double>(surface->vertices.cols()) + volume_ / std::pow(size, 3);
    const std::string budget = fmt::format("S{:.0f}", spare_vertices + most_added_vertices * ideal_vertices);
    std::optional<TetMesh> best;
    double reached = flat_tet_quality;
    for (const char* refinement : refinements) {
      std::optional<TetMesh> mesh =
          fill_by_tetgen(*surface, fmt::format("{}a{:.6e}{}", refinement,
                                               allowed_volumes * regular_volume * std::pow(size, 3), budget));
      if (!mesh) continue;
      mesh->groups = carried_over(surface->groups, surface->vertices, *mesh);
      peel_slivers(*mesh, poor_quality);
      smooth_interior(*mesh);
      restore_vertex_groups(mesh->groups);
      // More elements must bring a clear gain.
      const double worst = worst_quality(*mesh);
      if (worst < 1.5 * reached) continue;
      reached = worst;
      best = std::move(mesh);
      if (reached >= good_quality) break;
    }
    return best;
  }

  void judge(const TetMesh& mesh, const FillOptions& options) {
    const MeshFacts facts = measure(mesh);
    if (options.size && facts.edges.mean < missed_size * *options.size) {
      note(fmt::format("its edges came out {:.2g} times the size asked for, in {} tetrahedra, {}",
                       facts.edges.mean / *options.size, facts.elements,
                       is_remeshed_ ? "to follow its small features, curves or thin walls"
                                    : "since its own triangles are kept"));
    }
    if (!options.size && !options.keeps_surface && !is_remeshed_ &&
        mesh.tets.size() > many_unasked_elements) {
      note(fmt::format(
          "its own triangles need {} tetrahedra. Give `mesh_size` or --size to remesh the surface",
          mesh.tets.size()));
    }
    if (facts.quality.least < poor_quality) {
      note(
          fmt::format("the worst tetrahedron that Slipstick made has the quality {:.2g}, at {}. Stresses "
                      "there are poor. {} may help",
                      facts.quality.least, describe(facts.worst_place),
                      is_remeshed_ ? "A smaller size" : "Remeshing the surface to a size"));
    }
  }

  double unit_;
  TriangleMesh surface_;
  std::vector<Triangle> outwards_;
  double volume_ = 0;
  bool is_remeshed_ = false;
  const std::string& source_;
  Notes& notes_;
};

}  // namespace

TetMesh tetrahedralize(const TriangleMesh& surface, const FillOptions& options, const std::string& source,
                       Notes& notes) {
  require_sound(surface, {Defect::Kind::flat}, source);
  return Filler(surface, source, notes).run(options);
}

}  // namespace slipstick
