#include "geometry/io/sequence.h"

#include <fmt/core.h>
#include <slipstick/errors.h>

#include <map>

#include "geometry/io/formats.h"
#include "geometry/io/scanner.h"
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
  if (lower_case(files.front().extension().string()) != ".obj") {
    throw InputError(files.front().string(), "a sequence must be OBJ files, which keep their vertices' order",
                     "Export the animation as numbered OBJ files.");
  }
  const TriangleMesh first = read_obj(files.front());
  TriangleMesh welded = first;
  weld(welded);
  if (welded.triangles.empty())
    throw InputError(files.front().string(), "no triangle has an area", "Export the surface again.");

  // Welding keeps the coordinates of the first vertex at each place.
  const auto place = [](const Vector3& point) { return std::array{point.x(), point.y(), point.z()}; };
  std::map<std::array<double, 3>, int> number_at;
  for (const int vertex : vertices_of(first.triangles))
    number_at.emplace(place(first.vertices.col(vertex)), vertex);
  std::vector<int> kept(welded.vertices.cols());
  for (Index i = 0; i < welded.vertices.cols(); ++i) kept[i] = number_at.at(place(welded.vertices.col(i)));

  MeshSequence sequence{std::move(welded.triangles), {}};
  for (const std::filesystem::path& file : files) {
    const TriangleMesh frame = read_obj(file);
    if (frame.vertices.cols() != first.vertices.cols() || frame.triangles.size() != first.triangles.size()) {
      throw InputError(
          file.string(),
          fmt::format("it has {} vertices and {} triangles, but {} has {} and {}", frame.vertices.cols(),
                      frame.triangles.size(), files.front().filename().string(), first.vertices.cols(),
                      first.triangles.size()),
          "Export every frame from the same mesh, and keep the order of its vertices.");
    }
    sequence.frames.emplace_back(frame.vertices(Eigen::all, kept));
  }
  return sequence;
}

}  // namespace slipstick
