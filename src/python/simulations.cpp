#include "contact/problem/local_problem.h"
#include "src/adjoint/backward_pass.h"
#include "src/library/queries.h"
#include "src/python/bindings.h"
#include "src/results/grids.h"
#include "src/studies/recording.h"

namespace slipstick::python {
namespace {

/// Displacements and velocities, now and a step earlier.
using Motion = std::array<Points, 4>;
using PinTargets = std::map<std::size_t, Points>;

// A structure of its own, so that nanobind does not turn it into a list.
struct TapeHandle {
  std::shared_ptr<const Tape> tape;
};

/// A running scene that can look back.
struct LiveScene : RunningScene {
  using RunningScene::RunningScene;

  /// Lets `look` change the scene, and then puts it back.
  template <class Look>
  auto visit_past(const Look& look) {
    Progress now = progress();
    const auto put_back = [&](void*) { restore(std::move(now)); };
    const std::unique_ptr<void, decltype(put_back)> guard(this, put_back);
    return look();
  }

  std::optional<State> before;  ///< At the start of the latest step.
  std::optional<Recording> recording;
};

/// Walks back through a recording, and leaves that as it is.
struct Replay {
  TapeHandle tape_of(long step) {
    if (!left || left->end() <= step) left.emplace(live.recording.value());
    left->cut(step + 1);
    const auto pop = [&] { return TapeHandle{left->pop([] { return true; })}; };
    return left->must_repeat() ? live.visit_past(pop) : pop();
  }

  LiveScene& live;
  std::optional<Recording> left;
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
    all(Eigen::indexing::all, nodes) = targets;
    targets = converted(mesh, std::move(all), of_targets)(Eigen::indexing::all, nodes);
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

auto layout_of(const LiveScene& running) {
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

/// Names, and for each contact its position, normal, force, slip speed, whether it slides, and its vertices.
auto contacts_of(const LiveScene& running) {
  const std::vector<ContactPoint> points = contact_points(running);
  std::vector<std::pair<std::string, std::string>> names;
  names.reserve(points.size());
  std::vector<std::array<decltype(ContactPoint::vertices), 2>> vertices;
  vertices.reserve(points.size());
  Matrix numbers(11, points.size());
  for (const ContactPoint& point : points) {
    numbers.col(std::ssize(names)) << point.position, point.normal, point.force, point.slip_speed,
        point.sliding ? 1 : 0;
    names.emplace_back(point.body, point.other);
    vertices.push_back({point.vertices, point.other_vertices});
  }
  return std::tuple(names, numbers, vertices);
}

/// It solves the latest step again, to hold its problem still.
auto problem_of(LiveScene& live) {
  refuse_realtime(live.scene(), "a step's contact problem");
  if (!live.before) throw InputError("problem", "there has been no step", "Call step() first.");
  GlobalProblem global;
  Eigen::SparseMatrix<double> mass;
  Eigen::SparseMatrix<double> stiffness;
  Vector velocity;
  Vector impulses;
  std::pair<double, double> spans;
  std::vector<std::tuple<std::string, int, Matrix>> rigids;
  live.visit_past([&, &before = *live.before] {
    live.restore(before);
    live.freeze_step([&](const FrozenStep& step) {
      step.pose([&](const ContactProblem& problem) {
        global = linearise(problem, step.velocity);
        mass = problem.balance.mass().asDiagonal();
      });
      const auto whole = [&](const Eigen::SparseMatrix<double>& lower) {
        Eigen::SparseMatrix<double> matrix = lower.selfadjointView<Eigen::Lower>();
        matrix.conservativeResize(mass.rows(), mass.cols());
        return matrix;
      };
      stiffness = whole(step.stiffness());
      mass += whole(step.carried_mass()).pruned();
      velocity = step.velocity;
      impulses = step.impulses;
      spans = {step.span, step.impulse_span};
      for (const auto& [name, first, twists] : step.rigids) rigids.emplace_back(name, first, twists);
    });
  });
  for (auto* matrix : {&mass, &stiffness, &global.mass, &global.transposed_jacobian})
    matrix->makeCompressed();
  return std::tuple(mass, stiffness, global.mass, global.transposed_jacobian, global.momentum, global.offset,
                    global.friction, velocity, impulses, spans.first, spans.second, !global.is_made_positive,
                    rigids);
}

void bind_running_scene(nb::module_& module) {
  nb::class_<LiveScene>(module, "RunningScene")
      .def(
          "__init__", [](LiveScene* self, const SceneRecipe& scene) { new (self) LiveScene(scene.parse()); },
          WithoutGil())
      .def("record", [](LiveScene& live, double bytes) { live.recording.emplace(live, bytes); })
      .def(
          "step",
          [](LiveScene& live) {
            std::optional<State> before = live.model().realtime ? std::nullopt : std::optional(live.state());
            const auto [converged, residual, iterations] =
                result_of(live.recording ? live.recording->step() : live.step());
            live.before = std::move(before);
            return std::tuple(converged, residual, iterations);
          },
          WithoutGil())
      .def("steps", [](const LiveScene& live) { return live.state().step; })
      .def("problem", problem_of, WithoutGil())
      .def(
          "frame", [](const LiveScene& live) { return frame_of(live); }, WithoutGil())
      .def("is_finished", [](const LiveScene& running) { return running.is_finished(); })
      .def("solver", [](const LiveScene& running) { return running.report().solver; })
      .def("layout", layout_of)
      .def("motion",
           [](const LiveScene& running) {
             const State& state = running.state();
             return converted_motion(
                 running.mesh(),
                 {state.displacement, state.velocity, state.previous_displacement, state.previous_velocity},
                 &EdgeNodes::to_values);
           })
      .def("elements",
           [](const LiveScene& running, const std::string& name) {
             return element_table(find_body(running.mesh(), name, running.model().source));
           })
      .def("contacts", contacts_of)
      .def("columns", &RunningScene::columns)
      .def("value",
           [](const LiveScene& live, const std::string& column) { return column_value(live, column); })
      .def("warnings", &RunningScene::warnings)
      .def(
          "set_motion",
          [](LiveScene& running, const Motion& motion, bool is_jump) {
            running.set_motion(converted_motion(running.mesh(), motion, &EdgeNodes::to_controls), is_jump);
          },
          WithoutGil())
      .def(
          "set_controls",
          [](LiveScene& running, const Points& force, const PinTargets& targets) {
            running.set_controls(converted_controls(running.mesh(), {force, targets},
                                                    &EdgeNodes::to_control_forces, &EdgeNodes::to_controls));
          },
          WithoutGil());
}

Fields fields_of(std::vector<Field> fields) {
  Fields named;
  for (Field& field : fields) named.emplace_back(field.name, std::move(field.values));
  return named;
}

}  // namespace

FrameArrays frame_of(const RunningScene& running) {
  Grid grid = body_grid(running.state(), running.report().contacts);
  std::ranges::move(sizing_fields(running.model(), running.state()), std::back_inserter(grid.cell_fields));
  if (!grid.triangles.empty())
    grid.volumes.emplace_back(
        Eigen::MatrixXi::Map(grid.triangles.front().data(), 3, std::ssize(grid.triangles)));
  return {std::move(grid.points), std::move(grid.volumes), fields_of(std::move(grid.point_fields)),
          fields_of(std::move(grid.cell_fields))};
}

void bind_simulations(nb::module_& module) {
  const nb::class_<TapeHandle> tape_class(module, "Tape");
  bind_running_scene(module);
  nb::class_<Replay>(module, "Replay")
      .def(
          "__init__", [](Replay* self, LiveScene& live) { new (self) Replay{live}; }, nb::keep_alive<1, 2>())
      .def("tape_of", &Replay::tape_of, WithoutGil());
  nb::class_<BackwardPass>(module, "BackwardPass")
      .def(
          "__init__",
          [](BackwardPass* self, const LiveScene& running, const std::vector<std::string>& names,
             bool is_stabilised) {
            new (self) BackwardPass(running.scene(), running.model(), running.state(), names,
                                    {.is_stabilised = is_stabilised});
          },
          nb::keep_alive<1, 2>(), WithoutGil())
      .def(
          "pull",
          [](BackwardPass& backward, const TapeHandle& handle, const Motion& motion) {
            StateCotangent pulled = cotangent_of(backward.mesh(), motion);
            const Controls controls = converted_controls(backward.mesh(), backward.pull(*handle.tape, pulled),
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
