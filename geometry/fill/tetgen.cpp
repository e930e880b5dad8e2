#include "geometry/fill/tetgen.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <map>
#include <set>
#include <system_error>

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
    // TetGen reads the numbers among its switches in the locale.
    uselocale(newlocale(LC_ALL_MASK, "C", nullptr));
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

}  // namespace

std::optional<TetMesh> fill_by_tetgen(const TriangleMesh& surface, const std::string& switches) {
  // Quiet, numbered from zero, with regions, and with nearly coplanar triangles left unmerged. It removes
  // slivers with dihedral angles above 165°, which is TetGen 1.5's default. 1.6 would stop at 177°.
  std::optional<TetgenOutput> output = run_tetgen(surface, "pQzAMo/165" + switches);
  if (!output || output->mesh.tets.empty()) return std::nullopt;
  return without_cavities(*std::move(output));
}

std::vector<Vector3> touching_places(const TriangleMesh& surface) {
  std::vector<Vector3> places;
  if (const std::optional<TetgenOutput> output = run_tetgen(surface, "pdQz")) {
    for (const Triangle& face : output->faces) places.push_back(middle_of(output->mesh.vertices, face));
  }
  return places;
}

}  // namespace slipstick
