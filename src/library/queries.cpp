#include "src/library/queries.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include "src/model/overlap.h"
#include "src/scene/value.h"

namespace slipstick {
namespace {

/// `side` is 1 for the site's `body`, and −1 for the other.
std::vector<std::pair<int, double>> vertices_on(const State& state, const ContactSite& site, int side) {
  const int number = side > 0 ? site.body : site.other_body;
  if (number == nobody) return {};
  const Discretisation& mesh = *state.mesh;
  const Body& body = mesh.bodies[number];
  std::vector<std::pair<int, double>> found;
  if (site.is_of_kind(Lever::Kind::between_shapes) || (side < 0 && site.is_of_kind(Lever::Kind::on_shape))) {
    const RigidBody& rigid = *mesh.rigids[mesh.surfaces.parts[number].rigid];
    const RigidPose pose = rigid.pose(state.displacement);
    const Eigen::Vector4d weights = pose.weights_at(site.lever->end - (rigid.centre + pose.shift), 1);
    for (int k = 0; k < frame_size; ++k) found.emplace_back(k, weights[k]);
    return found;
  }
  site.for_each_share([&](int node, double share, double own_side) {
    if (own_side == side) found.emplace_back(node - body.first_node, share);
  });
  if (body.edge_nodes.empty()) return found;
  Matrix weights = Matrix::Zero(1, mesh.node_count());
  for (const auto& [vertex, share] : found) weights(body.first_node + vertex) += share;
  body.edge_nodes.to_value_forces(weights);
  found.clear();
  for (int vertex = 0; vertex < body.node_count; ++vertex) {
    if (const double weight = weights(body.first_node + vertex); weight != 0)
      found.emplace_back(vertex, weight);
  }
  return found;
}

}  // namespace

std::vector<std::string> names_of_bodies(const Discretisation& mesh) {
  std::vector<std::string> names(mesh.bodies.size());
  std::ranges::transform(mesh.bodies, names.begin(), &Body::name);
  return names;
}

const Body& find_body(const Discretisation& mesh, const std::string& name, const std::string& place) {
  const auto found = std::ranges::find(mesh.bodies, name, &Body::name);
  if (found != mesh.bodies.end()) return *found;
  throw InputError(place, fmt::format("'{}' is no body", name), suggest(name, names_of_bodies(mesh)));
}

Eigen::MatrixXi element_table(const Body& body) { return body.cells().array() - body.first_node; }

std::vector<ContactPoint> contact_points(const RunningScene& running) {
  const Model& model = running.model();
  const State& state = running.state();
  std::vector<ContactPoint> points;
  for (const ActiveContact& contact : running.report().contacts) {
    const ContactSite& site = contact.site;
    points.push_back({model.body(site.body).name, partner_name(model, site),
                      site.place(state.mesh->rest, state.displacement), contact.normal, contact.force,
                      contact.slip_speed, contact.sliding, vertices_on(state, site, 1),
                      vertices_on(state, site, -1)});
  }
  return points;
}

double column_value(const RunningScene& running, const std::string& column) {
  return running.row()[find_column(running.columns(), column, running.model().source)];
}

}  // namespace slipstick
