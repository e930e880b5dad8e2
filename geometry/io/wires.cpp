#include "geometry/io/wires.h"

#include <fmt/format.h>

#include <set>

#include "geometry/io/scanner.h"

namespace slipstick {
namespace {

struct ObjCells {
  bool has_faces = false;
  long lines = 0;
};

ObjCells cells_in(Scanner& in) {
  ObjCells contents;
  for (; !in.at_end(); in.skip_line()) {
    const std::string_view keyword = in.word();
    contents.has_faces = contents.has_faces || keyword == "f" || keyword == "surf";
    contents.lines += keyword == "l" ? 1 : 0;
  }
  return contents;
}

/// The vertices that the rest of the line names. Numbers count from 1, or back from the latest.
std::vector<int> read_chain(Scanner& in, long count) {
  std::vector<int> chain;
  while (!in.at_line_end()) {
    const std::string_view word = in.word();
    const long number = in.to_integer(word.substr(0, word.find('/')));
    if (number == 0 || number > count || number < -count)
      in.fail(fmt::format("it uses vertex {}, but {} are defined above it", number, count));
    chain.push_back(static_cast<int>(number > 0 ? number - 1 : count + number));
  }
  return chain;
}

/// A segment repeats its second vertex, and a lone point its only one.
TriangleMesh as_triangles(const std::vector<Vector3>& vertices,
                          const std::set<std::pair<int, int>>& segments) {
  TriangleMesh mesh{to_points(vertices)};
  std::vector<bool> is_alone(vertices.size(), true);
  for (const auto& [from, to] : segments) {
    mesh.triangles.push_back({from, to, to});
    is_alone[from] = is_alone[to] = false;
  }
  for (int vertex = 0; vertex < std::ssize(vertices); ++vertex) {
    if (is_alone[vertex]) mesh.triangles.push_back({vertex, vertex, vertex});
  }
  return mesh;
}

}  // namespace

std::optional<TriangleMesh> read_wires(const std::filesystem::path& path, ReadingLog& log) {
  const std::string extension = lower_case(path.extension().string());
  if (extension != ".obj" && extension != ".seg" && extension != ".pt") return std::nullopt;
  Scanner in(path, {.comment = '#'});
  const std::size_t start = in.position();
  if (const ObjCells contents = cells_in(in); contents.has_faces && extension == ".obj") {
    if (contents.lines > 0) {
      log.notes.push_back(fmt::format(
          "{}: its {} lines make no contact, because it has faces too. Give them as an obstacle of their own",
          path.string(), contents.lines));
    }
    return std::nullopt;
  }
  in.seek(start);

  std::vector<Vector3> vertices;
  std::set<std::pair<int, int>> segments;
  bool names_cells = false;
  for (; !in.at_end(); in.skip_line()) {
    const std::string_view keyword = in.word();
    const bool is_line = keyword == "l" || (keyword == "s" && extension == ".seg");
    names_cells = names_cells || is_line || keyword == "p";
    if (keyword == "v") vertices.push_back(in.point());
    const std::vector<int> chain = is_line ? read_chain(in, std::ssize(vertices)) : std::vector<int>();
    for (std::size_t k = 1; k < chain.size(); ++k) {
      if (vertices[chain[k - 1]] != vertices[chain[k]]) segments.insert(std::minmax(chain[k - 1], chain[k]));
    }
  }
  if (vertices.empty()) in.fail("the file holds no vertices");
  if (!names_cells && extension != ".pt") {
    log.notes.push_back(
        fmt::format("{}: it holds no faces and no lines, so its {} vertices are taken as points",
                    path.string(), vertices.size()));
  }
  log.files.push_back(path);

  return as_triangles(vertices, segments);
}

}  // namespace slipstick
