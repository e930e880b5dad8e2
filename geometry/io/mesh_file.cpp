#include "geometry/io/mesh_file.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include "geometry/io/readers.h"
#include "geometry/mesh/groups.h"
#include "geometry/mesh/repair.h"

namespace slipstick {
namespace {

struct Reader {
  std::string_view extension;
  void (*read)(const std::filesystem::path&, MeshBuilder&);
};

constexpr std::array<Reader, 14> readers{{{".msh", read_gmsh},
                                          {".node", read_tetgen},
                                          {".ele", read_tetgen},
                                          {".mesh", read_medit},
                                          {".meshb", read_medit},
                                          {".veg", read_vega},
                                          {".inp", read_abaqus},
                                          {".feb", read_febio},
                                          {".vtk", read_legacy_vtk},
                                          {".vtu", read_vtu},
                                          {".obj", read_obj},
                                          {".stl", read_stl},
                                          {".ply", read_ply},
                                          {".off", read_off}}};

AnyMesh build_mesh(const std::filesystem::path& path, MeshBuilder& builder, ReadingLog& log) {
  const std::string extension = lower_case(path.extension().string());
  std::string known;
  for (const Reader& reader : readers) {
    known += fmt::format(" {}", reader.extension);
    if (reader.extension != extension) continue;
    reader.read(path, builder);
    log.files.insert(log.files.end(), builder.files().begin(), builder.files().end());
    AnyMesh mesh = builder.finish();
    for (const std::string& note : builder.notes) log.notes.push_back(path.string() + ": " + note);
    return mesh;
  }
  throw InputError(path.string(), fmt::format("the extension '{}' is not a known mesh format", extension),
                   "Convert the mesh to one of:" + known);
}

AnyMesh read_and_repair(const std::filesystem::path& path, ReadingLog& log, std::optional<bool> welds,
                        bool with_texture) {
  MeshBuilder builder;
  builder.wants_texture = with_texture;
  AnyMesh mesh = build_mesh(path, builder, log);
  const bool repeats_vertices = builder.repeats_vertices;
  const bool has_parts = builder.has_parts;
  const bool has_sided_groups = builder.has_sided_groups;
  builder = {};
  const std::string source = path.string();
  if (auto* solid = std::get_if<TetMesh>(&mesh)) {
    repair(*solid, source, log.notes);
    weld_seams(*solid, repeats_vertices && !welds ? true : welds, has_parts, source, log.notes);
    return mesh;
  }
  auto& surface = std::get<TriangleMesh>(mesh);
  if (repeats_vertices || welds.value_or(true)) {
    const Index listed = surface.vertices.cols();
    const Index used = std::ssize(vertices_of(surface.triangles));
    const Index kept = std::ssize(weld(surface));
    if (listed > used)
      log.notes.push_back(
          fmt::format("{}: dropped {} vertices that are no triangle's corner", source, listed - used));
    if (used > kept && !repeats_vertices)
      log.notes.push_back(fmt::format("{}: welded {} coincident vertices", source, used - kept));
  }
  repair(surface, source, log.notes);
  if (!has_sided_groups) wind_groups_alike(surface);
  return mesh;
}

}  // namespace

AnyMesh read_raw_mesh(const std::filesystem::path& path, ReadingLog& log) {
  MeshBuilder builder;
  return build_mesh(path, builder, log);
}

AnyMesh read_mesh(const std::filesystem::path& path, ReadingLog& log, std::optional<bool> welds) {
  return read_and_repair(path, log, welds, false);
}

TriangleMesh read_panels(const std::filesystem::path& path, ReadingLog& log, std::optional<bool> welds) {
  if (lower_case(path.extension().string()) != ".obj") {
    throw InputError(path.string(), "panels come from texture coordinates, which only OBJ files supply",
                     "Export the garment as OBJ with its UVs, or remove `panels`.");
  }
  return std::get<TriangleMesh>(read_and_repair(path, log, welds, true));
}

TriangleMesh read_surface(const std::filesystem::path& path, ReadingLog& log, std::optional<bool> welds) {
  AnyMesh mesh = read_mesh(path, log, welds);
  auto* solid = std::get_if<TetMesh>(&mesh);
  return solid != nullptr ? surface_of(std::move(*solid)) : std::get<TriangleMesh>(std::move(mesh));
}

}  // namespace slipstick
