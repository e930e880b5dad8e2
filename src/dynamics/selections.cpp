#include "src/dynamics/selections.h"

#include <fmt/core.h>
#include <slipstick/errors.h>

#include "fem/loads/surface_loads.h"
#include "geometry/collision/closest.h"

namespace slipstick {
namespace {

std::string describe_extent(const Discretisation& mesh, const Body& body) {
  const auto vertices = body.part(mesh.rest);
  return fmt::format("As placed, '{}' spans {} to {}.", body.name, describe(vertices.rowwise().minCoeff()),
                     describe(vertices.rowwise().maxCoeff()));
}

NodeMean select(const Selection& where, const Discretisation& mesh, const Body& body) {
  std::vector<int> nodes;
  for (int node = body.first_node; node < body.first_node + body.node_count; ++node) {
    if (where.contains(mesh.rest.col(node))) nodes.push_back(node);
  }
  if (nodes.empty()) {
    throw InputError(where.place, fmt::format("\"{}\" selects no vertex", where.text),
                     describe_extent(mesh, body) + " Leave a small margin for round-off.");
  }
  const Index count = std::ssize(nodes);
  return {std::move(nodes), Vector::Constant(count, 1.0 / static_cast<double>(count))};
}

/// The barycentric coordinates of a point: each is linear, and 1 at its own corner.
Eigen::Vector4d barycentric(const TetVertices& x, const Vector3& point) {
  const TetVertices gradient = volume_gradient(x) / signed_volume(x);
  return Eigen::Vector4d::Ones() -
         (gradient.array() * (x.colwise() - point).array()).colwise().sum().matrix().transpose();
}

NodeMean point_on_cloth(const ProbeSpec& probe, const Vector3& point, const Discretisation& mesh,
                        const Body& body) {
  NodeMean nearest;
  double least = INFINITY;
  for (const Triangle& face : body.surface) {
    PairVertices pair;
    pair << point, mesh.rest(Eigen::all, face);
    const ClosestPoints closest = closest_points(PairKind::vertex_face, pair);
    if (closest.distance >= least) continue;
    least = closest.distance;
    nearest = {{face.begin(), face.end()}, -closest.weights.tail<3>()};
  }
  if (least > body.thickness / 2 + body.element_size / 4) {
    throw InputError(probe.place,
                     fmt::format("the point {} is {:.3g} m from '{}'", describe(point), least, body.name),
                     describe_extent(mesh, body) + " Choose a point on it.");
  }
  return nearest;
}

}  // namespace

std::vector<PinNodes> select_pins(const Scene& scene, const Discretisation& mesh) {
  std::vector<PinNodes> pins;
  std::vector<const PinSpec*> holder(mesh.node_count(), nullptr);
  for (const PinSpec& pin : scene.pins) {
    NodeMean vertices = select(pin.where, mesh, mesh.bodies[pin.body]);
    for (const int node : vertices.nodes) {
      if (holder[node] != nullptr) {
        throw InputError(pin.where.place,
                         fmt::format("the pin '{}' already holds the vertex at {}", holder[node]->name,
                                     describe(mesh.rest.col(node))),
                         "Narrow one selection, so that no vertex has two pins.");
      }
      holder[node] = &pin;
    }
    const Vector3 pivot = pin.has_pivot ? pin.motion.pivot : vertices.of(mesh.rest);
    pins.push_back({std::move(vertices), pivot});
  }
  return pins;
}

LoadNodes select_load(const LoadSpec& load, const Discretisation& mesh) {
  const Body& body = mesh.bodies[load.body];
  LoadNodes selected{select(load.where, mesh, body), {}};
  selected.shares.weights = load_shares(mesh.rest, body.surface, selected.shares.nodes);
  if (!load.pressure) return selected;
  selected.faces = faces_within(body.surface, selected.shares.nodes);
  if (selected.faces.empty()) {
    throw InputError(load.where.place,
                     fmt::format("\"{}\" selects no face for the pressure", load.where.text),
                     "Widen it to take in all three corners of each face.");
  }
  return selected;
}

NodeMean select_probe(const ProbeSpec& probe, const Discretisation& mesh) {
  const Body& body = mesh.bodies[probe.body];
  if (const auto* where = std::get_if<Selection>(&probe.target)) return select(*where, mesh, body);

  const auto& point = std::get<Vector3>(probe.target);
  if (body.is_cloth()) return point_on_cloth(probe, point, mesh, body);
  Tet nearest = body.tets.front();
  Eigen::Vector4d weights = Eigen::Vector4d::Constant(-INFINITY);
  for (const Tet& tet : body.tets) {
    const Eigen::Vector4d candidate = barycentric(corners(mesh.rest, tet), point);
    if (candidate.minCoeff() > weights.minCoeff()) {
      weights = candidate;
      nearest = tet;
    }
  }
  // A point on a curved surface lies a little outside the flat faces that stand for it.
  if (weights.minCoeff() < -0.25) {
    throw InputError(probe.place, fmt::format("the point {} is outside '{}'", describe(point), body.name),
                     describe_extent(mesh, body) + " Choose a point in its material.");
  }
  return {{nearest.begin(), nearest.end()}, weights};
}

}  // namespace slipstick
