#include "src/results/surface_files.h"

#include "geometry/io/writers.h"
#include "src/results/rigid_grid.h"

namespace slipstick {
namespace {

TriangleMesh outer_surface(const State& state) {
  const Discretisation& mesh = *state.mesh;
  TriangleMesh surface{Points(3, std::ssize(mesh.surface))};
  const Points positions = vertex_positions(mesh, state.displacement);
  std::vector<int> number_of(mesh.node_count());
  for (int i = 0; i < surface.vertices.cols(); ++i) {
    const int node = mesh.surface[i].node;
    surface.vertices.col(i) = positions.col(node);
    number_of[node] = i;
  }
  for (const Body& body : mesh.bodies) {
    for (const auto& [a, b, c] : body.surface)
      surface.triangles.push_back({number_of[a], number_of[b], number_of[c]});
    if (!body.surface.empty()) continue;
    const RigidBody& shape = *mesh.rigids[mesh.surfaces.parts[body.number].rigid];
    const Index first = surface.vertices.cols();
    surface.vertices.conservativeResize(3, first + shape.outline().cols());
    surface.vertices.rightCols(shape.outline().cols()) = picture_at(shape, state.displacement);
    std::ranges::copy(renumbered(shape.picture.triangles, static_cast<int>(first)),
                      std::back_inserter(surface.triangles));
  }
  return surface;
}

}  // namespace

std::string encode_obj(const State& state) {
  std::vector<std::pair<std::string, std::size_t>> objects;
  for (const Body& body : state.mesh->bodies) objects.emplace_back(body.name, body.surface.size());
  for (const RigidBody* body : state.mesh->rigids)
    objects[body->number].second = body->picture.triangles.size();
  return encode_obj(outer_surface(state), objects);
}

std::string encode_ply(const State& state) { return encode_ply(outer_surface(state)); }

}  // namespace slipstick
