#include "geometry/mesh/tetrahedralize.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <slipstick/errors.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <map>
#include <numbers>
#include <set>
#include <system_error>

#include "geometry/mesh/groups.h"
#include "geometry/mesh/inspect.h"
#include "geometry/mesh/repair.h"

#define TETLIBRARY
#include <tetgen.h>

namespace slipstick {
namespace {

struct TetgenOutput {
  TetMesh mesh;
  std::vector<double> region;   ///< Of each tetrahedron; the surface divides the regions.
  std::vector<Triangle> faces;  ///< With the switch `d`: the triangles that cross others.
};

/// Runs in the child, which exits straight after. It frees nothing, so TetGen may borrow our arrays.
[[noreturn]] void mesh_and_send(TriangleMesh surface, std::string switches, std::FILE* pipe) {
  std::vector<tetgenio::polygon> polygons;
  std::vector<tetgenio::facet> facets;
  polygons.reserve(surface.triangles.size());
  for (Triangle& triangle : surface.triangles) {
    polygons.push_back({triangle.data(), 3});
    facets.push_back({&polygons.back(), 1, nullptr, 0});
  }
  tetgenio in;
  in.pointlist = surface.vertices.data();
  in.numberofpoints = static_cast<int>(surface.vertices.cols());
  in.facetlist = facets.data();
  in.numberoffacets = static_cast<int>(facets.size());
  tetgenio out;
  try {
    ::tetrahedralize(switches.data(), &in, &out);
  } catch (...) {
    _exit(1);
  }
  const std::array<int, 3> counts{out.numberofpoints, out.numberoftetrahedra, out.numberoftrifaces};
  std::fwrite(counts.data(), sizeof(int), 3, pipe);
  std::fwrite(out.pointlist, 3 * sizeof(double), counts[0], pipe);
  std::fwrite(out.tetrahedronlist, sizeof(Tet), counts[1], pipe);
  std::fwrite(out.tetrahedronattributelist, sizeof(double), counts[1], pipe);
  std::fwrite(out.trifacelist, sizeof(Triangle), counts[2], pipe);
  _exit(std::fflush(pipe));
}

std::optional<TetgenOutput> receive(std::FILE* pipe) {
  const auto read = [&](void* to, std::size_t size, std::size_t count) {
    return std::fread(to, size, count, pipe) == count;
  };
  std::array<int, 3> counts{};
  if (!read(counts.data(), sizeof(int), 3)) return std::nullopt;
  TetgenOutput output{{Points(3, counts[0]), std::vector<Tet>(counts[1])},
                      std::vector<double>(counts[1]),
                      std::vector<Triangle>(counts[2])};
  if (read(output.mesh.vertices.data(), 3 * sizeof(double), counts[0]) &&
      read(output.mesh.tets.data(), sizeof(Tet), counts[1]) &&
      read(output.region.data(), sizeof(double), counts[1]) &&
      read(output.faces.data(), sizeof(Triangle), counts[2])) {
    return output;
  }
  return std::nullopt;
}

/// TetGen can crash or spin on bad input and is not thread-safe, so it gets a process of its own.
std::optional<TetgenOutput> run_tetgen(const TriangleMesh& surface, const std::string& switches) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe for TetGen");
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "process for TetGen");
  if (child == 0) {
    close(ends[0]);
    const int silence = open("/dev/null", O_WRONLY);
    dup2(silence, STDOUT_FILENO);
    dup2(silence, STDERR_FILENO);
    const rlimit no_core{0, 0};
    const rlimit cpu_seconds{600, 600};
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_CPU, &cpu_seconds);
    mesh_and_send(surface, switches, fdopen(ends[1], "wb"));
  }
  close(ends[1]);
  std::FILE* from_child = fdopen(ends[0], "rb");
  std::optional<TetgenOutput> output = receive(from_child);
  std::fclose(from_child);
  waitpid(child, nullptr, 0);
  return output;
}

/// Keeps the regions that lie behind an odd number of surfaces: matter, cavity, matter and so on.
TetMesh without_cavities(TetgenOutput output) {
  const std::vector<TetFace> faces = sorted_faces(output.mesh.tets);
  std::map<double, bool> is_matter;
  std::set<std::pair<double, double>> neighbours;
  for (std::size_t i = 0; i < faces.size(); ++i) {
    const double region = output.region[faces[i].tet];
    if (i + 1 < faces.size() && faces[i].sorted == faces[i + 1].sorted) {
      const double other = output.region[faces[++i].tet];
      neighbours.insert({{region, other}, {other, region}});
    } else {
      is_matter[region] = true;
    }
  }
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto& [from, to] : neighbours) {
      if (is_matter.contains(from)) grew = is_matter.emplace(to, !is_matter[from]).second || grew;
    }
  }
  TetMesh mesh{std::move(output.mesh.vertices), {}};
  for (std::size_t t = 0; t < output.region.size(); ++t) {
    if (is_matter[output.region[t]]) mesh.tets.push_back(output.mesh.tets[t]);
  }
  return mesh;
}

TetMesh fill(const TriangleMesh& surface, const std::string& refinement, const std::string& source) {
  // Quiet, numbered from zero, with regions, and with nearly coplanar triangles left unmerged.
  std::optional<TetgenOutput> output = run_tetgen(surface, "pQzAM" + refinement);
  if (!output || output->mesh.tets.empty()) {
    throw InputError(source, "TetGen could not fill the surface",
                     "Check that it encloses a volume and has no sliver triangles, or supply a volume mesh.");
  }
  return without_cavities(*std::move(output));
}

}  // namespace

TetMesh tetrahedralize(const TriangleMesh& surface, std::optional<double> size, const std::string& source,
                       Notes& notes) {
  require_sound(surface, {Defect::Kind::flat}, source);

  // A power of two brings the surface to unit size without rounding, so the mesh does not depend on units.
  const double unit = std::exp2(std::ceil(std::log2(diagonal(surface.vertices))));
  const TriangleMesh scaled{surface.vertices / unit, surface.triangles};

  // TetGen also finds the faces that only touch, which it cannot mesh either.
  if (const auto crossing = run_tetgen(scaled, "pdQz"); crossing && !crossing->faces.empty()) {
    const Vector3 place = unit * crossing->mesh.vertices(Eigen::all, crossing->faces[0]).rowwise().mean();
    throw InputError(source,
                     fmt::format("the surface intersects itself in {} triangles, the first near {}",
                                 crossing->faces.size(), describe(place)),
                     "Join the overlapping parts with a boolean union in a mesh editor.");
  }

  const double whole = volume(fill(scaled, "", source));
  const double largest = size ? std::pow(*size / unit, 3) / (6 * std::numbers::sqrt2) : whole / 500;
  if (2 * whole / largest > max_tets) {
    throw InputError(source, fmt::format("this element size needs more than {} tetrahedra", max_tets),
                     "Choose a larger size.");
  }
  TetMesh mesh = fill(scaled, fmt::format("q1.6a{:.6e}", largest), source);
  mesh.vertices *= unit;
  Notes about_cavity_vertices;
  repair(mesh, source, about_cavity_vertices);
  mesh.groups = carried_over(surface.groups, surface.vertices, mesh);
  if (std::abs(enclosed_volume(surface.vertices, surface.triangles)) > (1 + 1e-6) * volume(mesh)) {
    notes.push_back(
        source +
        ": an inner shell is wound as a solid, but is left as a cavity. For an insert, remove that "
        "shell and give its place a region");
  }
  return mesh;
}

}  // namespace slipstick
