#include <fmt/core.h>

#include "geometry/io/formats.h"
#include "geometry/io/scanner.h"
#include "geometry/mesh/polygon.h"

namespace slipstick {
namespace {

/// Corners are `v`, `v/vt`, `v//vn` or `v/vt/vn`. They count from 1, or back from the latest vertex.
std::vector<int> read_face(Scanner& in, long vertex_count) {
  std::vector<int> polygon;
  while (!in.at_line_end()) {
    const std::string_view corner = in.word();
    if (corner == "\\") {
      in.skip_line();
      continue;
    }
    const long number = in.to_integer(corner.substr(0, corner.find('/')));
    if (number == 0 || number > vertex_count || number < -vertex_count) {
      in.fail(fmt::format("a face uses vertex {}, but {} are defined above it", number, vertex_count));
    }
    polygon.push_back(static_cast<int>(number > 0 ? number - 1 : vertex_count + number));
  }
  if (polygon.size() < 3) in.fail("a face needs at least three vertices");
  return polygon;
}

}  // namespace

TriangleMesh read_obj(const std::filesystem::path& path) {
  Scanner in(path, '#');
  std::vector<Vector3> vertices;
  std::vector<std::vector<int>> polygons;
  while (!in.at_end()) {
    const std::string_view keyword = in.word();
    if (keyword == "v") vertices.push_back(in.point());
    if (keyword == "f") polygons.push_back(read_face(in, std::ssize(vertices)));
    in.skip_line();
  }
  if (polygons.empty()) in.fail("the file holds no faces", "Export the surface as polygons.");

  TriangleMesh mesh{to_points(vertices), {}};
  for (const std::vector<int>& polygon : polygons) {
    for (const Triangle& triangle : triangulate(mesh.vertices, polygon)) mesh.triangles.push_back(triangle);
  }
  return mesh;
}

}  // namespace slipstick
