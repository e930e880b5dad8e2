#include "src/model/body.h"

#include <fmt/format.h>

#include <limits>
#include <numeric>

#include "geometry/mesh/groups.h"

namespace slipstick {
namespace {

/// A gap counts as zero below this part of the body's diagonal, plus the round-off of its coordinates.
constexpr double negligible_gap = 1e-9;
constexpr double coordinate_round_off = 16 * std::numeric_limits<double>::epsilon();

}  // namespace

NodeMean NodeMean::from(const std::map<int, double>& by_node) {
  NodeMean mean{{}, Vector(by_node.size())};
  for (const auto& [node, weight] : by_node) {
    mean.weights[std::ssize(mean.nodes)] = weight;
    mean.nodes.push_back(node);
  }
  return mean;
}

Vector3 NodeMean::of(const Points& by_node) const {
  // Differences from the first node keep the digits of a mean far from the origin.
  const Vector3 first = by_node.col(nodes.front());
  Vector3 sum = Vector3::Zero();
  for (Index i = 0; i < weights.size(); ++i) sum += weights[i] * (by_node.col(nodes[i]) - first);
  return first + sum;
}

Body::Body(const BodySpec& spec, const BodyIndices& indices, const BodyTraits& own_traits, Points placed,
           Groups own_groups)
    : BodyIndices(indices),
      name(spec.name),
      traits(own_traits),
      node_count(static_cast<int>(placed.cols())),
      vertices(std::move(placed)),
      groups(std::move(own_groups)),
      up(spec.rotation.col(1)),
      mass_damping(spec.mass_damping),
      stiffness_damping(spec.stiffness_damping) {
  set_extent(vertices);
  std::vector<int> nodes(node_count);
  std::iota(nodes.begin(), nodes.end(), first_node);
  renumber(groups, nodes);
}

void Body::set_extent(const Points& placed) {
  diagonal = slipstick::diagonal(placed);
  tolerance = negligible_gap * diagonal + coordinate_round_off * placed.cwiseAbs().maxCoeff();
}

void Body::set_mass(Vector by_node) {
  node_mass = std::move(by_node);
  mass = node_mass.sum();
  centre = vertices.col(0) + (vertices.colwise() - vertices.col(0)) * node_mass / mass;
  const Points arms = vertices.colwise() - centre;
  second_moment = (arms * node_mass.asDiagonal()).lazyProduct(arms.transpose());
}

void Body::set_surface(std::vector<Triangle> faces) {
  (edge_nodes.empty() ? surface : corner_faces_) = std::move(faces);
  for (const Triangle& face : corner_faces_)
    std::ranges::copy(control_net(edge_nodes.nodes_of(face)), std::back_inserter(surface));
}

std::string Body::describe_extent() const {
  return fmt::format("As placed, '{}' spans {} to {}.", name, describe(outline().rowwise().minCoeff()),
                     describe(outline().rowwise().maxCoeff()));
}

}  // namespace slipstick
