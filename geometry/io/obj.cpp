#include <fmt/core.h>

#include "geometry/io/readers.h"

namespace slipstick {
namespace {

/// Corners are `v`, `v/vt`, `v//vn` or `v/vt/vn`. They count from 1, or back from the latest vertex.
void read_corners(Scanner& in, long vertex_count, std::vector<int>& corners) {
  corners.clear();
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
    corners.push_back(static_cast<int>(number > 0 ? number - 1 : vertex_count + number));
  }
}

}  // namespace

void read_obj(const std::filesystem::path& path, MeshBuilder& mesh) {
  Scanner& in = mesh.open(path, {.comment = '#'});
  // A face belongs to the latest object, groups and material at once.
  std::map<std::string_view, std::vector<std::vector<int>*>> current;
  std::vector<int> corners;
  while (!in.at_end()) {
    const std::string_view keyword = in.word();
    if (keyword == "v") {
      mesh.add_vertex(in.point());
    } else if (keyword == "f") {
      read_corners(in, mesh.vertex_count(), corners);
      const int cell = mesh.add_cell(CellKind::polygon, corners);
      for (const auto& [kind, groups] : current) {
        for (std::vector<int>* group : groups) group->push_back(cell);
      }
    } else if (keyword == "g" || keyword == "o" || keyword == "usemtl") {
      constexpr std::size_t most_names = 32;
      auto& groups = current[keyword];
      for (groups.clear(); !in.at_line_end() && groups.size() < most_names;)
        groups.push_back(&mesh.group(std::string(keyword == "g" ? in.word() : in.line())));
    } else if (keyword == "surf") {
      in.fail("free-form surfaces are not supported", "Export the surface as polygons.");
    }
    in.skip_line();
  }
}

}  // namespace slipstick
