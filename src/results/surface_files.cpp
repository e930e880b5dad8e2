#include "src/results/surface_files.h"

#include <fmt/format.h>

namespace slipstick {
namespace {

/// A line for each node of the surface. `number_of` gets each one's position among them.
std::string vertex_lines(const State& state, std::string_view prefix, int first,
                         std::vector<int>& number_of) {
  const Discretisation& mesh = *state.mesh;
  number_of.resize(mesh.node_count());
  std::string text;
  for (const SurfaceNode& vertex : mesh.surface) {
    const Vector3 x = mesh.rest.col(vertex.node) + state.displacement.col(vertex.node);
    fmt::format_to(std::back_inserter(text), "{}{} {} {}\n", prefix, x[0], x[1], x[2]);
    number_of[vertex.node] = first++;
  }
  return text;
}

void add_face_lines(const Body& body, std::string_view prefix, const std::vector<int>& number_of,
                    std::string& text) {
  for (const auto& [a, b, c] : body.surface) {
    fmt::format_to(std::back_inserter(text), "{}{} {} {}\n", prefix, number_of[a], number_of[b],
                   number_of[c]);
  }
}

}  // namespace

std::string encode_obj(const State& state) {
  std::vector<int> number_of;
  std::string text = vertex_lines(state, "v ", 1, number_of);
  for (const Body& body : state.mesh->bodies) {
    text += "o " + body.name + "\n";
    add_face_lines(body, "f ", number_of, text);
  }
  return text;
}

std::string encode_ply(const State& state) {
  std::vector<int> number_of;
  std::string text = vertex_lines(state, "", 0, number_of);
  std::size_t faces = 0;
  for (const Body& body : state.mesh->bodies) {
    add_face_lines(body, "3 ", number_of, text);
    faces += body.surface.size();
  }
  return fmt::format(
      "ply\nformat ascii 1.0\nelement vertex {}\nproperty double x\nproperty double y\nproperty double z\n"
      "element face {}\nproperty list uchar int vertex_indices\nend_header\n{}",
      state.mesh->surface.size(), faces, text);
}

}  // namespace slipstick
