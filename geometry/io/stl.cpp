#include <cstdint>

#include "geometry/io/formats.h"
#include "geometry/io/scanner.h"

namespace slipstick {
namespace {

std::vector<Vector3> read_binary(Scanner& in) {
  constexpr std::size_t header_bytes = 80;
  constexpr std::size_t normal_bytes = 12;
  constexpr std::size_t attribute_bytes = 2;
  in.skip_bytes(header_bytes);
  std::vector<Vector3> vertices;
  for (long left = in.plausible(in.binary<std::uint32_t>()); left > 0; --left) {
    in.skip_bytes(normal_bytes);
    for (int corner = 0; corner < 3; ++corner) {
      for (double& coordinate : vertices.emplace_back()) coordinate = in.finite(in.binary<float>());
    }
    in.skip_bytes(attribute_bytes);
  }
  return vertices;
}

std::vector<Vector3> read_text(Scanner& in) {
  std::vector<Vector3> vertices;
  while (!in.at_end()) {
    in.expect("solid");
    in.skip_line();
    for (std::string word = lower_case(in.word()); word != "endsolid"; word = lower_case(in.word())) {
      if (word != "facet") in.fail("expected 'facet' or 'endsolid'");
      // The normal is redundant, and often zero or NaN.
      while (lower_case(in.word()) != "outer") {
      }
      in.expect("loop");
      for (int corner = 0; corner < 3; ++corner) {
        in.expect("vertex");
        vertices.push_back(in.point());
      }
      in.expect("endloop");
      in.expect("endfacet");
    }
    in.skip_line();
  }
  return vertices;
}

}  // namespace

TriangleMesh read_stl(const std::filesystem::path& path) {
  Scanner in(path);
  // Binary files may start with "solid" too, but their triangle count holds a zero byte.
  const bool is_binary = in.rest().substr(0, 134).find('\0') != std::string_view::npos;
  TriangleMesh mesh{to_points(is_binary ? read_binary(in) : read_text(in)), {}};
  if (mesh.vertices.cols() == 0) in.fail("the file holds no triangles", "Export the surface again.");
  for (int first = 0; first < mesh.vertices.cols(); first += 3) {
    mesh.triangles.push_back({first, first + 1, first + 2});
  }
  return mesh;
}

}  // namespace slipstick
