// The exact Coulomb cone by semismooth Newton (Alart and Curnier 1991).

#include "contact/methods/methods.h"
#include "contact/solvers/newton_solver.h"
#include "contact/solvers/proximal_newton.h"

namespace slipstick {
namespace {

class Newton final : public ContactMethod {
 public:
  explicit Newton(const Settings& settings)
      : solver_(static_cast<Index>(std::get<double>(settings.at("dense_limit")))) {}

  ContactSolution solve(const ContactProblem& problem) override {
    ContactSolution solution = solver_.solve(problem);
    solution.used_fallback = false;
    return solution;
  }

 private:
  NewtonSolver solver_;
};

bool asks_for_auto(const Settings& settings) { return std::get<bool>(settings.at("fallback")); }

std::unique_ptr<ContactMethod> create_newton(const Settings& settings) {
  return asks_for_auto(settings) ? auto_entry().create(settings) : std::make_unique<Newton>(settings);
}

LocalSolution solve_local_by_newton(const LocalProblem& problem, const Settings& settings) {
  return asks_for_auto(settings) ? auto_entry().solve_local(problem, settings)
                                 : finish_by_dense_newton(problem, solve_by_proximal_newton(problem, false));
}

}  // namespace

ContactMethodEntry newton_entry() {
  return {.name = "newton",
          .description = "the exact Coulomb cone, by semismooth Newton",
          .create = create_newton,
          .settings = {{.name = "fallback",
                        .default_value = false,
                        .help = "If true, `newton` means `auto`. Scenes stored by the first release say so."},
                       {.name = "dense_limit",
                        .default_value = static_cast<double>(default_dense_limit),
                        .help = "`newton` and `auto` take the sparse form where it needs fewer operations, "
                                "and always for more "
                                "than five times this many candidate contacts.",
                        .least = 0,
                        .whole = true}},
          .retries_in_halves = true,
          .solve_local = solve_local_by_newton,
          .solves_sparse_form = true,
          .takes_friction_laws = true};
}

}  // namespace slipstick
