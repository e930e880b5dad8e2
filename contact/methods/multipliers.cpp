// The exact Coulomb cone by the method of multipliers.

#include "contact/methods/methods.h"
#include "contact/solvers/multiplier_solver.h"

namespace slipstick {
namespace {

class Multipliers final : public ContactMethod {
 public:
  ContactSolution solve(const ContactProblem& problem) override {
    return solve_by_multipliers(problem, factor_);
  }

 private:
  Cholesky factor_;  ///< Reused for its ordering.
};

}  // namespace

ContactMethodEntry multipliers_entry() {
  return {
      .name = "multipliers",
      .description = "the exact Coulomb cone, by an augmented Lagrangian; suits cloth and redundant contacts",
      .create = [](const Settings& /*settings*/) { return std::make_unique<Multipliers>(); },
      .retries_in_halves = true,
      .takes_friction_laws = true};
}

}  // namespace slipstick
