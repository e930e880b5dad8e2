// One frozen step under several methods.

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <chrono>

#include "contact/problem/checked_solve.h"
#include "src/results/plot.h"
#include "src/run/running_scene.h"
#include "src/studies/compare.h"

namespace slipstick {
namespace {

/// Both clocks, s.
struct Times {
  static Times now() {
    return {std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(),
            process_cpu_seconds()};
  }
  Times operator-(const Times& other) const { return {wall - other.wall, cpu - other.cpu}; }

  double wall;
  double cpu;
};

struct TracePoint {
  Times elapsed;
  double residual;  ///< Against the exact cone.
};

struct Trace {
  ContactSolution solution;
  std::vector<TracePoint> points;
  double first_residual = 0;

  double cpu_seconds() const { return points.back().elapsed.cpu; }
};

/// Notes the residual whenever the method asks for its own, and at the end. The clocks stop for that.
Trace trace_solve(const SolverSpec& solver, const ContactProblem& posed) {
  Trace trace{.first_residual = posed.residual(posed.velocity, posed.impulses)};
  Times start{};
  const auto note = [&](const Vector& velocity, const Vector& impulses) {
    const Times elapsed = Times::now() - start;
    trace.points.push_back({elapsed, posed.residual(velocity, impulses)});
    start = Times::now() - elapsed;
  };
  ContactProblem problem = posed;
  problem.tolerance = solver.tolerance;
  problem.max_iterations = solver.iteration_limit();
  problem.residual_under = [&](const Vector& velocity, const Vector& impulses, const Projection& law) {
    const double own = posed.residual_under(velocity, impulses, law);
    note(velocity, impulses);
    return own;
  };
  const std::unique_ptr<ContactMethod> method = solver.method.create(solver.settings);
  start = Times::now();
  trace.solution = solve_checked(*method, solver.method.name, problem);
  note(trace.solution.velocity, trace.solution.impulses);
  return trace;
}

/// The fastest of a few tries, so that what a run keeps between steps is ready for every method alike.
Trace fastest_trace(const SolverSpec& solver, const FrozenStep& step) {
  Trace fastest;
  double spent = 0;
  for (int tries = 0; tries < 2 || (tries < 7 && spent < 1); ++tries) {
    step.pose([&](const ContactProblem& problem) {
      // Another method may have replaced the kept factorisation.
      problem.inverse.compliance(
          problem.contacts.jacobian.topRows(std::min<Index>(3 * problem.contacts.size(), 6000)));
      Trace trace = trace_solve(solver, problem);
      spent += trace.cpu_seconds();
      if (tries == 0 || trace.cpu_seconds() < fastest.cpu_seconds()) fastest = std::move(trace);
    });
  }
  return fastest;
}

std::vector<SolverSpec> solvers_of(const Contest& contest, const Observer& observer) {
  std::vector<SolverSpec> solvers;
  for (const Contender& contender : contest.contenders) {
    for (const std::string& text : contender.overrides) {
      const auto sets = [&](const std::string& key) { return text.starts_with("contact." + key); };
      if (sets(contender.method()) || sets("tolerance") || sets("max_iterations")) continue;
      throw InputError(contender.name + ":" + text, "with --at, all methods get the same problem",
                       "Give a method only its own settings, contact.tolerance or contact.max_iterations. "
                       "Use --set for the rest.");
    }
    const RunningScene own(contest.scene_for(contender));
    for (const std::string& warning : own.scene_warnings()) observer.warn(contender.name + ": " + warning);
    solvers.push_back(own.model().contact.solver);
  }
  return solvers;
}

Table::Record record_of(const std::string& name, const SolverSpec& solver, const Trace& trace,
                        const FrozenStep& step) {
  const ContactSolution& solution = trace.solution;
  const double residual = trace.points.back().residual;
  const bool converged = solver.accepts(solution, residual);
  return {{"method", name},
          {"time", step.end_time},
          {"contacts", static_cast<double>(step.impulses.size()) / 3},
          {"converged", converged ? 1.0 : 0.0},
          {"first_residual", trace.first_residual},
          {"residual", residual},
          {"velocity_error", (solution.velocity - step.velocity).lpNorm<Eigen::Infinity>()},
          {"iterations", static_cast<double>(solution.iterations)},
          {"inner_iterations", static_cast<double>(solution.inner_iterations)},
          {"seconds", trace.points.back().elapsed.wall},
          {"cpu_seconds", trace.cpu_seconds()},
          {"solvers", solution.solver + "=1"}};
}

}  // namespace

Comparison compare_step(const Contest& contest, double time, const std::filesystem::path& folder,
                        const Observer& observer) {
  const std::vector<SolverSpec> solvers = solvers_of(contest, observer);
  RunningScene running(contest.reference_scene({}));
  const long number = step_reaching(running.model(), time, "--at");
  while (running.state().step + 1 < number) {
    if (!observer.progress("reference",
                           static_cast<double>(running.state().step) / static_cast<double>(number)))
      return {Status::interrupted};
    running.step();
  }

  Comparison comparison;
  Table traces;
  Panel panel{{"CPU time to solve (s)", true}, {"residual against the exact cone", true}, {}, true};
  running.freeze_step([&](const FrozenStep& step) {
    for (std::size_t k = 0; k < solvers.size(); ++k) {
      const std::string& name = contest.contenders[k].name;
      if (!observer.progress(name, 0)) comparison.status = Status::interrupted;
      if (comparison.status == Status::interrupted) return;
      Trace trace;
      try {
        trace = fastest_trace(solvers[k], step);
      } catch (const std::exception& error) {
        observer.warn(name + " failed: " + error.what());
        comparison.table.add({{"method", name}});
        comparison.status = Status::failed;
        continue;
      }
      comparison.table.add(record_of(name, solvers[k], trace, step));
      Series& series = panel.series.emplace_back(Series{name});
      for (const TracePoint& point : trace.points) {
        traces.add({{"method", name},
                    {"seconds", point.elapsed.wall},
                    {"residual", point.residual},
                    {"cpu_seconds", point.elapsed.cpu}});
        // A residual of zero is one that has sunk into round-off.
        series.points.emplace_back(point.elapsed.cpu, std::max(point.residual, 2e-14));
      }
    }
  });
  if (comparison.status == Status::interrupted) return comparison;

  ResultFolder files(folder, "compare", is_comparison_file, observer.warn);
  clear_comparison(files);
  files.write("compare.csv", comparison.table.csv());
  files.write("convergence.csv", traces.csv());
  Notes notes;
  write_figure(files, "convergence", {panel}, observer.plots, notes);
  std::ranges::for_each(notes, observer.warn);
  return comparison;
}

}  // namespace slipstick
