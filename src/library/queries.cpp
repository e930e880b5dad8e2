#include "src/library/queries.h"

#include <fmt/core.h>
#include <slipstick/errors.h>

#include "src/model/overlap.h"
#include "src/scene/value.h"

namespace slipstick {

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
                      contact.slip_speed, contact.sliding});
  }
  return points;
}

double column_value(const RunningScene& running, const std::string& column) {
  return running.row()[find_column(running.columns(), column, running.model().source)];
}

}  // namespace slipstick
