// The friction pyramid as a linear complementarity problem (Stewart and Trinkle 1996; Anitescu and Potra
// 1997), solved by Lemke's pivoting. Those papers treat rigid bodies. Here the Delassus matrix W includes the
// elasticity, and each island has an LCP in each outer iteration of the nonlinear step.

#include "contact/methods/methods.h"
#include "contact/methods/size_limit.h"
#include "contact/solvers/island_solver.h"
#include "contact/solvers/pyramid_lcp.h"

namespace slipstick {
namespace {

class Lcp final : public ContactMethod, ByIslands {
 public:
  explicit Lcp(const Settings& settings) : pyramid_(Pyramid::from(settings)), limit_("lcp", settings) {}

  ContactSolution solve(const ContactProblem& problem) override {
    return iterate_linearisation(problem, *this);
  }

 private:
  std::unique_ptr<IslandSolver> make_solver(const ContactProblem& /*problem*/, const Matrix& compliance,
                                            const Frictions& friction) override {
    return std::make_unique<PyramidLcp>(compliance, friction.coefficients, pyramid_);
  }

  void require_size(Index contacts) const override { limit_.require(contacts); }

  Vector3 project(const Vector3& impulse, double friction) const override {
    return pyramid_.project(impulse, friction);
  }

  Pyramid pyramid_;
  SizeLimit limit_;
};

LocalSolution solve_local_by_lcp(const LocalProblem& problem, const Settings& settings) {
  SizeLimit("lcp", settings).require(problem.friction.size());
  LocalSolution solution{Vector::Zero(problem.free_velocity.size())};
  const Matrix compliance = problem.compliance;
  const Pyramid pyramid = Pyramid::from(settings);
  solution.iterations =
      PyramidLcp(compliance, problem.friction, pyramid).solve(problem.free_velocity, solution.impulses);
  return solution;
}

}  // namespace

ContactMethodEntry lcp_entry() {
  return {.name = "lcp",
          .description = "a friction pyramid as a linear complementarity problem, by Lemke's pivoting",
          .create = [](const Settings& settings) { return std::make_unique<Lcp>(settings); },
          .settings = {Pyramid::setting(), SizeLimit::setting(300)},
          .max_iterations = 50,
          .solves_exact_cone = false,
          .advise = [](const SceneFacts& scene,
                       const Settings& settings) { return SizeLimit("lcp", settings).advise(scene); },
          .solve_local = solve_local_by_lcp};
}

}  // namespace slipstick
