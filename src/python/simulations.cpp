#include "src/adjoint/backward_pass.h"
#include "src/library/queries.h"
#include "src/python/bindings.h"

namespace slipstick::python {
namespace {

/// Displacements and velocities, now and a step earlier.
using Motion = std::array<Points, 4>;
using PinTargets = std::map<std::size_t, Points>;

// Structures of their own, so that nanobind does not turn them into lists.
struct TapeHandle {
  Tape tape;
};

struct SnapshotHandle {
  RunningScene::Progress progress;
};

// Python sees the vertices of quadratic elements, and the state holds their control points.
using Conversion = void (EdgeNodes::*)(Eigen::Ref<Matrix>) const;

Motion converted_motion(const Discretisation& mesh, Motion motion, Conversion convert) {
  for (Points& values : motion) values = converted(mesh, std::move(values), convert);
  return motion;
}

/// A pin that holds an edge holds its ends too.
Controls converted_controls(const Discretisation& mesh, Controls controls, Conversion of_forces,
                            Conversion of_targets) {
  if (controls.force.size() > 0) controls.force = converted(mesh, std::move(controls.force), of_forces);
  for (auto& [pin, targets] : controls.pin_targets) {
    const std::vector<int>& nodes = mesh.pins.at(pin).vertices.nodes;
    if (mesh.body_at(nodes.front()).edge_nodes.empty()) continue;
    Points all = Points::Zero(3, mesh.node_count());
    all(Eigen::all, nodes) = targets;
    targets = converted(mesh, std::move(all), of_targets)(Eigen::all, nodes);
  }
  return controls;
}

StateCotangent cotangent_of(const Discretisation& mesh, const Motion& by_values) {
  const Motion motion = converted_motion(mesh, by_values, &EdgeNodes::to_control_forces);
  StateCotangent cotangent(0);
  std::tie(cotangent.now.position, cotangent.now.velocity, cotangent.previous.position,
           cotangent.previous.velocity) = std::tuple_cat(motion);
  return cotangent;
}

auto layout_of(const RunningScene& running) {
  const Discretisation& mesh = running.mesh();
  std::vector<std::tuple<std::string, int, int, bool>> bodies;
  std::vector<std::pair<std::string, std::vector<int>>> pins;
  bodies.reserve(mesh.bodies.size());
  pins.reserve(mesh.pins.size());
  for (const Body& body : mesh.bodies)
    bodies.emplace_back(body.name, body.first_node, body.node_count, body.changes_mesh());
  for (std::size_t p = 0; p < mesh.pins.size(); ++p)
    pins.emplace_back(running.model().pins[p].name, mesh.pins[p].vertices.nodes);
  return std::tuple(bodies, pins, converted(mesh, mesh.rest), mesh.mass);
}

/// Names, and for each contact its position, normal, force, slip speed and whether it slides.
auto contacts_of(const RunningScene& running) {
  const std::vector<ContactPoint> points = contact_points(running);
  std::vector<std::pair<std::string, std::string>> names;
  names.reserve(points.size());
  Matrix numbers(11, points.size());
  for (const ContactPoint& point : points) {
    numbers.col(std::ssize(names)) << point.position, point.normal, point.force, point.slip_speed,
        point.sliding ? 1 : 0;
    names.emplace_back(point.body, point.other);
  }
  return std::pair(names, numbers);
}

void bind_running_scene(nb::module_& module) {
  nb::class_<RunningScene>(module, "RunningScene")
      .def(
          "__init__",
          [](RunningScene* self, const SceneRecipe& scene) { new (self) RunningScene(scene.parse()); },
          WithoutGil())
      .def(
          "step",
          [](RunningScene& running, bool is_taped) {
            TapeHandle handle;
            const auto [converged, residual, iterations] =
                result_of(running.step(is_taped ? &handle.tape : nullptr));
            return std::tuple(converged, residual, iterations, std::move(handle));
          },
          WithoutGil())
      .def("is_finished", [](const RunningScene& running) { return running.is_finished(); })
      .def("solver", [](const RunningScene& running) { return running.report().solver; })
      .def("layout", layout_of)
      .def("motion",
           [](const RunningScene& running) {
             const State& state = running.state();
             return converted_motion(
                 running.mesh(),
                 {state.displacement, state.velocity, state.previous_displacement, state.previous_velocity},
                 &EdgeNodes::to_values);
           })
      .def("elements",
           [](const RunningScene& running, const std::string& name) {
             return element_table(find_body(running.mesh(), name, running.model().source));
           })
      .def("contacts", contacts_of)
      .def("columns", &RunningScene::columns)
      .def("value", column_value)
      .def("warnings", &RunningScene::warnings)
      .def(
          "set_motion",
          [](RunningScene& running, const Motion& motion, bool is_jump) {
            running.set_motion(converted_motion(running.mesh(), motion, &EdgeNodes::to_controls), is_jump);
          },
          WithoutGil())
      .def(
          "set_controls",
          [](RunningScene& running, const Points& force, const PinTargets& targets) {
            running.set_controls(converted_controls(running.mesh(), {force, targets},
                                                    &EdgeNodes::to_control_forces, &EdgeNodes::to_controls));
          },
          WithoutGil())
      .def("save", [](const RunningScene& running) { return SnapshotHandle{running.progress()}; })
      .def("restore",
           [](RunningScene& running, const SnapshotHandle& handle) { running.restore(handle.progress); });
}

}  // namespace

void bind_simulations(nb::module_& module) {
  const nb::class_<TapeHandle> tape_class(module, "Tape");
  const nb::class_<SnapshotHandle> snapshot_class(module, "Snapshot");
  bind_running_scene(module);
  nb::class_<BackwardPass>(module, "BackwardPass")
      .def(
          "__init__",
          [](BackwardPass* self, const RunningScene& running, const std::vector<std::string>& names,
             bool is_stabilised) {
            new (self) BackwardPass(running.scene(), running.model(), running.state(), names,
                                    {.is_stabilised = is_stabilised});
          },
          nb::keep_alive<1, 2>(), WithoutGil())
      .def(
          "pull",
          [](BackwardPass& backward, const TapeHandle& handle, const Motion& motion) {
            StateCotangent pulled = cotangent_of(backward.mesh(), motion);
            const Controls controls = converted_controls(backward.mesh(), backward.pull(handle.tape, pulled),
                                                         &EdgeNodes::to_values, &EdgeNodes::to_value_forces);
            return std::tuple(converted_motion(backward.mesh(),
                                               {pulled.now.position, pulled.now.velocity,
                                                pulled.previous.position, pulled.previous.velocity},
                                               &EdgeNodes::to_value_forces),
                              controls.force, controls.pin_targets, backward.sensitivities().take());
          },
          WithoutGil())
      .def(
          "pull_start",
          [](BackwardPass& backward, const Motion& motion) {
            backward.pull_start(cotangent_of(backward.mesh(), motion));
            return backward.sensitivities().take();
          },
          WithoutGil())
      .def("warnings", [](const BackwardPass& backward) {
        Notes notes = backward.kinks().notes();
        if (backward.growth().has_exploded())
          notes.emplace_back(
              "the run amplifies a small kick over a thousand times, so the gradient may be far from the "
              "loss's trend. See `stabilised`");
        return notes;
      });
}

}  // namespace slipstick::python
