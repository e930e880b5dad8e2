#include "src/library/bodies.h"

#include <fmt/core.h>
#include <slipstick/errors.h>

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
  throw InputError(place, fmt::format("'{}' is no solid or cloth", name),
                   suggest(name, names_of_bodies(mesh)));
}

Eigen::MatrixXi element_table(const Body& body) {
  const int* nodes = body.is_cloth() ? body.surface.front().data() : body.tets.front().data();
  return Eigen::MatrixXi::Map(nodes, body.is_cloth() ? 3 : 4, static_cast<Index>(body.element_count()))
             .array() -
         body.first_node;
}

}  // namespace slipstick
