#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>

#include <nlohmann/json.hpp>

#include "contact/problem/local_problem.h"
#include "contact/solvers/proximal_newton.h"
#include "contact/solvers/sparse_newton.h"
#include "src/cli/console.h"
#include "src/diagnostics/merge_notes.h"
#include "src/fclib/fclib.h"
#include "src/scene/scene_spec.h"
#include "src/step/stopwatch.h"

namespace slipstick::cli {
namespace {

void require_local_solver(const ContactMethodEntry& method) {
  if (method.solve_local) return;
  std::vector<std::string> able;
  for (const ContactMethodEntry& other : contact_methods()) {
    if (other.solve_local) able.push_back(other.name);
  }
  throw InputError(method.name, "this method needs a scene's bodies, and an FCLIB problem has matrices only",
                   fmt::format("Choose from: {}.", fmt::join(able, ", ")));
}

/// Up to the first count of contacts, the dense form is the faster. Up to the second, W fits in memory, so
/// the dense form may try what the sparse one has left.
constexpr Index most_dense_contacts = 150;
constexpr Index most_retried_contacts = 2000;

/// A solution with its errors, over the norm of q.
struct Answer {
  LocalSolution solution;
  Vector velocities;
  double natural_map;
  double error;
  double cpu_seconds;
  double wall_seconds;
};

Answer solve_local_form(const std::string& path, const SolverSpec& contact, Notes& notes) {
  LocalProblem problem = read_fclib(path, notes);
  const double scale = problem.free_velocity.norm();
  problem.allowed_error = contact.tolerance * scale;
  problem.max_iterations = contact.max_iterations;

  Stopwatch stopwatch;
  const LocalSolution solution = solve_by_islands(contact.method, contact.settings, problem);
  const double cpu = stopwatch.cpu_seconds();
  const double wall = stopwatch.seconds().front();
  return {solution,
          problem.compliance * solution.impulses + problem.free_velocity,
          scale > 0 ? problem.natural_map(solution.impulses) / scale : 0,
          scale > 0 ? problem.error(solution.impulses) / scale : 0,
          cpu,
          wall};
}

/// Nothing if the method or the file has no sparse form, or if the problem is small.
std::optional<Answer> solve_sparse_form(const std::string& path, const SolverSpec& contact, Notes& notes) {
  if (!contact.method.solves_sparse_form) return std::nullopt;
  const std::optional<GlobalProblem> global = read_global_fclib(path, notes);
  if (!global || global->friction.size() <= most_dense_contacts) return std::nullopt;
  const std::optional<FactoredProblem> problem = FactoredProblem::of(*global);
  if (!problem || problem->free_speed() == 0) return std::nullopt;

  Stopwatch stopwatch;
  LocalSolution solution = solve_by_sparse_newton(
      *problem, contact.tolerance, contact.max_iterations.value_or(default_local_iterations / 4));
  solution.solver = "newton";
  const double cpu = stopwatch.cpu_seconds();
  const double wall = stopwatch.seconds().front();
  return Answer{solution,
                problem->relative_velocity(solution.impulses),
                problem->natural_map(solution.impulses) / problem->free_speed(),
                problem->error(solution.impulses) / problem->free_speed(),
                cpu,
                wall};
}

Answer solve_either_form(const std::string& path, const SolverSpec& contact, Notes& notes) {
  const std::optional<Answer> sparse = solve_sparse_form(path, contact, notes);
  if (!sparse) return solve_local_form(path, contact, notes);
  if (sparse->error <= contact.tolerance || contact.max_iterations ||
      sparse->velocities.size() > 3 * most_retried_contacts)
    return *sparse;
  const Answer local = solve_local_form(path, contact, notes);
  Answer best = local.error < sparse->error ? local : *sparse;
  best.solution.iterations = local.solution.iterations + sparse->solution.iterations;
  best.cpu_seconds = local.cpu_seconds + sparse->cpu_seconds;
  best.wall_seconds = local.wall_seconds + sparse->wall_seconds;
  return best;
}

Exit solve_problem(const Arguments& arguments) {
  std::vector<std::string> overrides = arguments.all("set");
  for (const std::string key : {"method", "tolerance"}) {
    if (arguments.has(key)) overrides.push_back("contact." + key + "=" + arguments.all(key).front());
  }
  const SolverSpec contact = parse_contact(arguments.operand, overrides).solver;
  require_local_solver(contact.method);
  Notes notes;
  const auto [solution, velocities, natural_map, error, cpu, wall] =
      solve_either_form(arguments.operand, contact, notes);
  std::ranges::for_each(merge_similar(notes), print_warning);
  const Index contacts = velocities.size() / 3;
  const bool converged = error <= contact.tolerance;
  if (!converged) {
    print_warning(
        fmt::format("{} did not converge: its error is {:.2g}, and {:g} was asked for{}", contact.method.name,
                    error, contact.tolerance,
                    contact.method.solves_exact_cone ? "" : ". It solves another law than the exact cone's"));
  }
  print_result(arguments,
               {{"converged", converged},
                {"natural_map_error", natural_map},
                {"scaled_error", error},
                {"iterations", solution.iterations},
                {"method", contact.method.name},
                {"solvers", solution.solver},
                {"used_fallback", solution.used_fallback},
                {"contacts", contacts},
                {"seconds", {{"cpu", cpu}, {"wall", wall}}},
                {"reactions", std::vector(solution.impulses.begin(), solution.impulses.end())},
                {"velocities", std::vector(velocities.begin(), velocities.end())}},
               fmt::format("{} contacts by {}{}: {}, error {:.2g}, {} iterations, {:.3g} s\n", contacts,
                           contact.method.name,
                           solution.solver.empty() || solution.solver == contact.method.name
                               ? ""
                               : " (" + solution.solver + ")",
                           converged ? "converged" : "not converged", error, solution.iterations, cpu));
  return Exit::done;
}

}  // namespace

Command solve_command() {
  return {"solve",
          "PROBLEM.hdf5",
          "Solves one FCLIB friction problem. --json gives the reactions.",
          {{"method", "M", "By default auto."},
           {"tolerance", "T", "On the natural-map residual over the norm of q. By default 1e-8."}},
          solve_problem};
}

}  // namespace slipstick::cli
