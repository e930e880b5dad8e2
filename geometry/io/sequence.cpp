#include "geometry/io/sequence.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include "geometry/io/mesh_file.h"
#include "geometry/io/scanner.h"
#include "geometry/io/wires.h"
#include "geometry/mesh/repair.h"

namespace slipstick {

std::vector<std::filesystem::path> numbered_files(const std::filesystem::path& first) {
  constexpr const char* digits = "0123456789";
  std::vector<std::filesystem::path> files{first};
  const std::string stem = first.stem().string();
  const std::size_t end = stem.find_last_of(digits) + 1;
  if (end == 0) return files;
  const std::size_t begin = stem.find_last_not_of(digits, end - 1) + 1;
  if (end - begin > 15) return files;
  const auto file = [&](long number) {
    return first.parent_path() / fmt::format("{}{:0{}}{}{}", stem.substr(0, begin), number, end - begin,
                                             stem.substr(end), first.extension().string());
  };
  std::error_code error;
  long number = std::stol(stem.substr(begin, end - begin)) + 1;
  for (; exists(file(number), error); ++number) files.push_back(file(number));
  for (long later = number + 1; later <= number + 20; ++later) {
    if (!exists(file(later), error)) continue;
    throw InputError(file(number).string(),
                     fmt::format("it is missing, though {} follows", file(later).filename().string()),
                     "Number the sequence's files without a gap.");
  }
  return files;
}

MeshSequence read_sequence(const std::vector<std::filesystem::path>& files) {
  const auto read_frame = [](const std::filesystem::path& file) {
    ReadingLog unused;
    if (auto wires = read_wires(file, unused)) return std::move(*wires);
    AnyMesh mesh = read_raw_mesh(file, unused);
    if (const auto* solid = std::get_if<TetMesh>(&mesh))
      return TriangleMesh{solid->vertices, boundary(solid->tets)};
    return std::get<TriangleMesh>(std::move(mesh));
  };
  if (lower_case(files.front().extension().string()) == ".stl") {
    throw InputError(files.front().string(), "STL files do not keep the order of their vertices",
                     "Export the animation as numbered OBJ or PLY files.");
  }
  const TriangleMesh first = read_frame(files.front());
  TriangleMesh welded = first;
  std::vector<int> kept = vertices_of(first.triangles);
  if (ReadingLog unused; !read_wires(files.front(), unused)) {
    kept = weld(welded);
    std::erase_if(welded.triangles, is_collapsed);
    if (!(area(welded) > 0))
      throw InputError(files.front().string(), "no triangle has an area", "Export the surface again.");
  }

  MeshSequence sequence{std::move(welded.triangles), {}};
  for (const std::filesystem::path& file : files) {
    const TriangleMesh frame = read_frame(file);
    if (frame.vertices.cols() != first.vertices.cols() || frame.triangles.size() != first.triangles.size()) {
      throw InputError(
          file.string(),
          fmt::format("it has {} vertices and {} triangles, but {} has {} and {}", frame.vertices.cols(),
                      frame.triangles.size(), files.front().filename().string(), first.vertices.cols(),
                      first.triangles.size()),
          "Export every frame from the same mesh, and keep the order of its vertices.");
    }
    sequence.frames.emplace_back(frame.vertices(Eigen::indexing::all, kept));
  }
  return sequence;
}

}  // namespace slipstick
