#include <chrono>
#include <nlohmann/json.hpp>

#include "src/python/bindings.h"
#include "src/run/run.h"
#include "src/studies/compare.h"
#include "src/studies/converge.h"
#include "src/studies/fit.h"
#include "src/studies/scoreboard/scoreboard.h"
#include "src/studies/sweep.h"
#include "src/studies/threshold.h"

namespace slipstick::python {
namespace {

/// Lets other Python threads run while it lives, and Python's signal handlers now and then.
class Interruptible {
 public:
  /// False once a handler has raised, as Ctrl-C's does.
  bool may_go_on() {
    if (error_ || Clock::now() < next_) return !error_;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) error_ = std::make_exception_ptr(nb::python_error());
    next_ = Clock::now() + std::chrono::milliseconds(100);
    return !error_;
  }

  Observer observer(const std::string& plots = "png") {
    return {[this](const std::string& warning) { warnings_.push_back(warning); },
            [this](const std::string& /*work*/, double /*done*/) { return may_go_on(); },
            plot_format_named(plots, "plot_format")};
  }

  /// A study's result, with the warnings that the observer got.
  std::pair<std::string, Notes> finish(const Json& result) const {
    raise_if_interrupted();
    return {json_text(result), warnings_};
  }

  void raise_if_interrupted() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  nb::gil_scoped_release released_;
  Clock::time_point next_ = Clock::now() + std::chrono::milliseconds(100);
  std::exception_ptr error_;
  Notes warnings_;
};

std::tuple<std::string, Columns, Matrix, FrameArrays> run_scene(
    const SceneRecipe& scene, const std::optional<std::filesystem::path>& folder) {
  Interruptible work;
  RunningScene running(scene.parse());
  const Columns& columns = running.columns();
  std::vector<double> cells;
  const auto observe = [&](const Row& row) {
    cells.insert(cells.end(), row.begin(), row.end());
    return work.may_go_on();
  };
  const Summary summary =
      folder ? run(running, {.folder = *folder, .observe = observe}) : run_in_memory(running, observe);
  work.raise_if_interrupted();
  return {summary_text(summary), columns,
          Matrix::Map(cells.data(), std::ssize(columns), std::ssize(cells) / std::ssize(columns)),
          frame_of(running)};
}

std::tuple<double, Vector, Notes> differentiate(const SceneRecipe& scene,
                                                const std::vector<std::string>& names, double memory,
                                                bool is_stabilised) {
  Interruptible work;
  const Gradient found =
      find_gradient({scene, names, memory, {.is_stabilised = is_stabilised}}, work.observer())
          .value_or(Gradient{});
  work.raise_if_interrupted();
  Notes warnings = found.warnings;
  std::ranges::copy(found.idle_variables, std::back_inserter(warnings));
  return {found.loss, found.slopes, warnings};
}

std::pair<std::string, std::vector<double>> fit_scene(
    const SceneRecipe& scene, const std::vector<std::string>& names,
    const std::map<std::string, std::pair<double, double>>& bounds, const std::string& optimiser,
    int simulations, std::optional<double> goal, const std::optional<std::filesystem::path>& folder,
    const std::string& plots) {
  Interruptible work;
  FitRequest request{{scene, names}, {}, {optimiser}, simulations, goal, folder.value_or("")};
  for (const auto& [name, ends] : bounds) request.bounds[name] = {ends.first, ends.second};
  const Fit found = fit(request, work.observer(plots));
  work.raise_if_interrupted();
  return {json_text(to_json(found)), found.outcomes.front().losses};
}

using Words = std::vector<std::string>;
using Folder = std::filesystem::path;

auto compare_methods(const SceneRecipe& scene, const std::string& methods, const Words& settings,
                     std::optional<double> time, std::optional<double> fine_step, const Folder& folder,
                     const std::string& plots) {
  Interruptible work;
  const Observer observer = work.observer(plots);
  Contest contest{scene.text, scene.overrides, parse_contenders(methods, settings)};
  if (methods.empty()) contest.drop_refusals(observer.warn);
  const Comparison found =
      time ? compare_step(contest, *time, folder, observer) : compare(contest, fine_step, folder, observer);
  return work.finish(found.table.json());
}

auto score_methods(const Words& tests, const std::string& methods, double limit, const Folder& folder,
                   const std::string& plots) {
  Interruptible work;
  const ScoreboardRequest request{
      friction_tests_named(tests, "tests"), parse_contenders(methods, {}), {}, limit, folder};
  Pool pool(std::bind_front(do_scoreboard_task, request));
  return work.finish(run_scoreboard(request, pool, work.observer(plots)).runs.json());
}

auto sweep_scene(const SceneRecipe& scene, const Words& varied, bool zip, bool resume, const Folder& folder,
                 const std::string& plots) {
  Interruptible work;
  Pool pool(do_sweep_task);
  const Sweep sweep{scene.text, scene.overrides, RunGrid(varied, zip, std::nullopt), folder, {},
                    false,      resume};
  return work.finish(run_sweep(sweep, pool, work.observer(plots)).finished);
}

auto bisect(const SceneRecipe& scene, const std::string& range, const std::string& condition,
            const Folder& folder) {
  Interruptible work;
  const Threshold found =
      find_threshold({scene.text, scene.overrides, range, condition, folder}, work.observer());
  return work.finish({found.bracket[0], found.bracket[1], found.verdicts[0], found.verdicts[1]});
}

auto refine(const SceneRecipe& scene, int levels, bool steps, bool meshes, const Folder& folder,
            const std::string& plots) {
  Interruptible work;
  return work.finish(to_json(converge({scene, levels, steps, meshes, folder}, work.observer(plots))));
}

}  // namespace

void bind_studies(nb::module_& module) {
  module.def("find_scene", [](const std::filesystem::path& name) {
    const SceneText found = find_scene(name.string());
    return std::tuple(found.text, found.source, found.folder);
  });
  nb::class_<SceneRecipe>(module, "Recipe")
      .def("__init__",
           [](SceneRecipe* self, const std::string& text, const std::string& source,
              const std::filesystem::path& folder, const std::vector<std::string>& overrides) {
             new (self) SceneRecipe{{text, source, folder}, overrides};
           })
      .def(
          "resolved", [](const SceneRecipe& scene) { return scene.parse().resolved; }, WithoutGil())
      .def(
          "parameters", [](const SceneRecipe& scene) { return scene.parse().parameters; }, WithoutGil())
      .def("run", run_scene)
      .def("gradient", differentiate)
      .def("fit", fit_scene)
      .def("compare", compare_methods)
      .def("sweep", sweep_scene)
      .def("threshold", bisect)
      .def("converge", refine);
  module.def("scoreboard", score_methods);
}

}  // namespace slipstick::python
