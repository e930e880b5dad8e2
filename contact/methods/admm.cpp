// The exact Coulomb cone by the alternating direction method of multipliers (ADMM; Boyd et al. 2011), on
// sparse matrices only. The iteration itself is in solvers/splitting.h.

#include "contact/methods/methods.h"
#include "contact/solvers/outer_iteration.h"
#include "contact/solvers/splitting.h"

namespace slipstick {
namespace {

class Admm final : public ContactMethod {
 public:
  ContactSolution solve(const ContactProblem& problem) override {
    return iterate_until_outdated(problem, solver_);
  }

 private:
  SparseSplittingSolver solver_;
};

}  // namespace

ContactMethodEntry admm_entry() {
  return {
      .name = "admm",
      .description = "the exact Coulomb cone, by ADMM with Anderson acceleration; scales to many contacts",
      .create = [](const Settings& /*settings*/) { return std::make_unique<Admm>(); },
      .max_iterations = 50,
      .solve_local = [](const LocalProblem& problem,
                        const Settings& /*settings*/) { return solve_by_splitting(problem); },
      .takes_friction_laws = true};
}

}  // namespace slipstick
