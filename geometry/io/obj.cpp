#include <fmt/format.h>

#include "geometry/io/readers.h"

namespace slipstick {
namespace {

/// Numbers count from 1, or back from the latest.
int position_among(Scanner& in, std::string_view word, long count, const char* what) {
  const long number = in.to_integer(word.substr(0, word.find('/')));
  if (number == 0 || number > count || number < -count)
    in.fail(fmt::format("a face uses {} {}, but {} are defined above it", what, number, count));
  return static_cast<int>(number > 0 ? number - 1 : count + number);
}

/// Corners are `v`, `v/vt`, `v//vn` or `v/vt/vn`.
void read_corners(Scanner& in, std::span<const Vector2> texture, MeshBuilder& mesh,
                  std::vector<int>& corners) {
  corners.clear();
  while (!in.at_line_end()) {
    std::string_view corner = in.word();
    if (corner.ends_with('\\')) {
      corner.remove_suffix(1);
      in.skip_line();
      if (corner.empty()) continue;
    }
    corners.push_back(position_among(in, corner, mesh.vertex_count(), "vertex"));
    if (!mesh.wants_texture) continue;
    const std::string_view rest = corner.substr(std::min(corner.find('/'), corner.size() - 1) + 1);
    if (rest.empty() || rest.front() == '/')
      in.fail("a corner has no texture coordinates", "Export the garment with its UVs, or remove `panels`.");
    mesh.texture.push_back(texture[position_among(in, rest, std::ssize(texture), "texture vertex")]);
  }
}

/// A # within a name starts no comment. Only `g` takes several names.
std::vector<std::string> read_names(Scanner& in, bool are_words) {
  constexpr std::size_t most_names = 32;
  std::vector<std::string> names;
  if (in.at_line_end()) return names;
  std::string_view line = in.line();
  if (!are_words) return {std::string(line)};
  while (!line.empty() && !line.starts_with('#') && names.size() < most_names) {
    line = trimmed(line.substr(names.emplace_back(line.substr(0, line.find_first_of(" \t"))).size()));
  }
  return names;
}

Vector2 read_texture_vertex(Scanner& in) {
  Vector2 place;
  for (double& coordinate : place) {
    if (in.at_line_end()) in.fail("a texture vertex needs two coordinates");
    coordinate = in.finite(in.real());
  }
  return place;
}

}  // namespace

void read_obj(const std::filesystem::path& path, MeshBuilder& mesh) {
  Scanner& in = mesh.open(path, {.comment = '#'});
  // A face belongs to the latest object, groups and material at once.
  std::map<std::string_view, std::vector<std::vector<int>*>> current;
  std::vector<int> corners;
  std::vector<Vector2> texture;
  while (!in.at_end()) {
    const std::string_view keyword = in.word();
    if (keyword == "v") {
      mesh.add_vertex(in.point());
    } else if (keyword == "vt" && mesh.wants_texture) {
      texture.push_back(read_texture_vertex(in));
    } else if (keyword == "f") {
      read_corners(in, texture, mesh, corners);
      const int cell = mesh.add_cell(CellKind::polygon, corners);
      for (const auto& [kind, groups] : current) {
        for (std::vector<int>* group : groups) group->push_back(cell);
      }
    } else if (keyword == "g" || keyword == "o" || keyword == "usemtl") {
      std::vector<std::vector<int>*>& groups = current[keyword];
      groups.clear();
      for (const std::string& name : read_names(in, keyword == "g")) groups.push_back(&mesh.group(name));
    } else if (keyword == "surf") {
      in.fail("free-form surfaces are not supported", "Export the surface as polygons.");
    }
    in.skip_line();
  }
}

}  // namespace slipstick
