// Times a scene's steps on one thread, beside the work that they cannot avoid. Usage: step_parts SCENE
// [KEY=VALUE...] Prints the seconds of a step, of a solve with the reused factorisation and of a pass over
// the elements, and the outer iterations of a step.

#include <fmt/format.h>
#include <tbb/global_control.h>

#include <chrono>

#include "fem/linear/serial_blas.h"
#include "src/model/discretise.h"
#include "src/step/forces.h"
#include "src/step/initial_state.h"
#include "src/step/step.h"

namespace {

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Work>
double least_seconds_of(const Work& work) {
  double least = INFINITY;
  for (int repeat = 0; repeat < 50; ++repeat) least = std::min(least, seconds_of(work));
  return least;
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace slipstick;
  if (argc < 2) return 2;
  dismiss_blas_threads();
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  const Model model(load_scene(argv[1], {argv + 2, argv + argc}));
  ReadingLog log;
  Stopwatch stopwatch;
  State state = initial_state(model, discretise(model, log), log.notes);
  Workspace workspace(model, stopwatch);

  // The first step also factors, and is left out.
  step(model, state, workspace);
  const auto steps = static_cast<double>(model.time.steps - 1);
  double iterations = 0;
  const double stepping = seconds_of([&] {
    while (state.step < model.time.steps) iterations += step(model, state, workspace).iterations;
  });

  const Cholesky& factor = workspace.factor_at(state.linearisations.back()).cholesky();
  const double solve = least_seconds_of([&] { factor.solve(workspace.unknowns().mass); });
  const Points shape = without_translation(*state.mesh, state.displacement);
  Points gradient = Points::Zero(3, shape.cols());
  const double pass = least_seconds_of([&] {
    add_internal_gradient(*state.mesh, shape, {&state.previous_strain, model.time.step}, gradient);
  });
  fmt::print("{} {} {} {}\n", stepping / steps, solve, pass, iterations / steps);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
