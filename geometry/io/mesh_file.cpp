#include "geometry/io/mesh_file.h"

#include <fmt/core.h>
#include <slipstick/errors.h>

#include "geometry/io/formats.h"
#include "geometry/io/scanner.h"
#include "geometry/mesh/repair.h"

namespace slipstick {
namespace {

using AnyMesh = std::variant<TetMesh, TriangleMesh>;
using Path = std::filesystem::path;

template <TetMesh (*read)(const Path&)>
AnyMesh read_volume(const Path& path, Notes& notes) {
  TetMesh mesh = read(path);
  repair(mesh, path.string(), notes);
  return mesh;
}

template <TriangleMesh (*read)(const Path&), bool shares_vertices>
AnyMesh read_welded(const Path& path, Notes& notes) {
  TriangleMesh mesh = read(path);
  if (const int welded = weld(mesh); welded > 0 && shares_vertices) {
    notes.push_back(fmt::format("{}: welded {} coincident vertices", path.string(), welded));
  }
  if (mesh.triangles.empty() || !(diagonal(mesh.vertices) > 0)) {
    throw InputError(path.string(), "no triangle has an area", "Export the surface again.");
  }
  return mesh;
}

struct Format {
  std::string_view extension;
  AnyMesh (*read)(const Path&, Notes&);
};

constexpr std::array<Format, 5> formats{{{".msh", read_volume<read_gmsh>},
                                         {".node", read_volume<read_tetgen>},
                                         {".ele", read_volume<read_tetgen>},
                                         {".obj", read_welded<read_obj, true>},
                                         {".stl", read_welded<read_stl, false>}}};

}  // namespace

std::variant<TetMesh, TriangleMesh> read_mesh(const std::filesystem::path& path, Notes& notes) {
  const std::string extension = lower_case(path.extension().string());
  std::string known;
  for (const Format& format : formats) {
    if (format.extension == extension) return format.read(path, notes);
    known += fmt::format(" {}", format.extension);
  }
  throw InputError(path.string(), fmt::format("the extension '{}' is not a known mesh format", extension),
                   "Convert the mesh to one of:" + known);
}

TriangleMesh read_surface(const std::filesystem::path& path, Notes& notes) {
  AnyMesh mesh = read_mesh(path, notes);
  const auto* volume = std::get_if<TetMesh>(&mesh);
  if (volume == nullptr) return std::get<TriangleMesh>(std::move(mesh));
  TriangleMesh surface{volume->vertices, boundary(volume->tets)};
  weld(surface);
  return surface;
}

}  // namespace slipstick
