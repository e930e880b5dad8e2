#include "src/library/steering.h"

#include <fmt/format.h>

#include "src/library/queries.h"
#include "src/scene/value.h"

namespace slipstick {
namespace {

std::size_t find_pin(const Model& model, const std::string& name) {
  std::vector<std::string> names(model.pins.size());
  std::ranges::transform(model.pins, names.begin(), &PinSpec::name);
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw InputError(model.source, fmt::format("'{}' is no pin", name), suggest(name, names));
  return found - names.begin();
}

void require_fixed_mesh(const Body& body) {
  if (body.changes_mesh())
    throw InputError(body.name, "its mesh changes, so it takes nothing by vertex",
                     "Use the scene's loads and the pins' motions.");
}

void require_columns(const std::string& owner, const Points& values, Index count) {
  if (values.cols() != count)
    throw InputError(owner, fmt::format("it got {} columns", values.cols()),
                     fmt::format("Give one for each of its {} vertices.", count));
  if (!values.allFinite())
    throw InputError(owner, "it got values that are not finite", "Check what computed them.");
}

/// From a body's vertices to the control points that the state holds.
Points by_control_point(const Discretisation& mesh, const Body& body, const Points& values,
                        void (EdgeNodes::*convert)(Eigen::Ref<Matrix>) const) {
  require_columns(body.name, values, body.node_count);
  Points all = Points::Zero(3, mesh.node_count());
  body.part(all) = values;
  all = converted(mesh, std::move(all), convert);
  return body.part(all);
}

}  // namespace

std::vector<int> pin_vertices(const RunningScene& running, const std::string& pin) {
  std::vector<int> nodes = running.mesh().pins[find_pin(running.model(), pin)].vertices.nodes;
  const int first = running.mesh().body_at(nodes.front()).first_node;
  for (int& node : nodes) node -= first;
  return nodes;
}

void set_body_forces(RunningScene& running, const std::string& body, const Points& forces) {
  const Discretisation& mesh = running.mesh();
  const Body& loaded = find_body(mesh, body, running.model().source);
  require_fixed_mesh(loaded);
  Controls controls = running.state().controls;
  if (controls.force.size() == 0) controls.force.setZero(3, mesh.node_count());
  loaded.part(controls.force) = by_control_point(mesh, loaded, forces, &EdgeNodes::to_control_forces);
  running.set_controls(std::move(controls));
}

// A pin that holds an edge holds its ends too.
void set_pin_targets(RunningScene& running, const std::string& pin, const Points& positions) {
  const Discretisation& mesh = running.mesh();
  const std::size_t number = find_pin(running.model(), pin);
  const std::vector<int>& nodes = mesh.pins[number].vertices.nodes;
  require_fixed_mesh(mesh.body_at(nodes.front()));
  require_columns(pin, positions, std::ssize(nodes));
  Points all = Points::Zero(3, mesh.node_count());
  all(Eigen::indexing::all, nodes) = positions - converted(mesh, mesh.rest)(Eigen::indexing::all, nodes);
  Controls controls = running.state().controls;
  controls.pin_targets[number] =
      converted(mesh, std::move(all), &EdgeNodes::to_controls)(Eigen::indexing::all, nodes);
  running.set_controls(std::move(controls));
}

void set_body_state(RunningScene& running, const std::string& body, const Points& positions,
                    const Points& velocities) {
  const Discretisation& mesh = running.mesh();
  const Body& moved = find_body(mesh, body, running.model().source);
  Points displacement = running.state().displacement;
  Points velocity = running.state().velocity;
  moved.part(displacement) =
      by_control_point(mesh, moved, positions, &EdgeNodes::to_controls) - moved.part(mesh.rest);
  moved.part(velocity) = by_control_point(mesh, moved, velocities, &EdgeNodes::to_controls);
  running.set_motion({displacement, velocity, displacement, velocity}, true);
}

}  // namespace slipstick
