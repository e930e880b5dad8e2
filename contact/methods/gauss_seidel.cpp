// Non-smooth Gauss–Seidel (Jean 1999): each contact in turn is solved on the exact cone, while the impulses
// of the others stay fixed. Beyond the published method, the sweeps are under-relaxed when they stall, and
// in a time step Anderson acceleration mixes their results when they converge slowly.

#include <algorithm>

#include "contact/methods/methods.h"
#include "contact/methods/size_limit.h"
#include "contact/solvers/anderson.h"
#include "contact/solvers/island_solver.h"
#include "contact/solvers/outer_iteration.h"
#include "contact/solvers/sweeper.h"

namespace slipstick {
namespace {

template <class Compliance>
auto diagonal_blocks(const Compliance& compliance) {
  return [&compliance](Index i) -> Matrix3 { return compliance.block(3 * i, 3 * i, 3, 3); };
}

auto triples_of(const Vector& velocity) {
  return [&velocity](Index i) -> Vector3 { return velocity.segment<3>(3 * i); };
}

/// The next outer iteration changes the linearised problem. So the sweeps end once their change has fallen by
/// this factor, or to this part of the tolerance.
constexpr double sweep_reduction = 1e-4;

// Mixing starts after the first number of sweeps, which finish an easy problem. It costs about a sweep, and
// so follows each second one. A stack has six slow modes for each body, and its history must hold them all.
constexpr int unmixed_sweeps = 10;
constexpr int sweeps_between_mixes = 2;
constexpr std::size_t mixed_sweeps = 60;

struct SweepSettings {
  int max_sweeps;
  bool accelerated;
};

class IslandSweeps final : public IslandSolver {
 public:
  /// `relaxation` is carried from one outer iteration of a step to the next.
  IslandSweeps(const Matrix& compliance, const Frictions& friction, double tolerance, SweepSettings settings,
               double& relaxation)
      : compliance_(compliance),
        friction_(friction),
        tolerance_(tolerance),
        settings_(settings),
        relaxation_(relaxation) {}

  int solve(const Vector& free_velocity, Vector& impulses) override {
    Sweeper sweeper(diagonal_blocks(compliance_), friction_, relaxation_);
    Vector velocity = compliance_ * impulses + free_velocity;
    const auto push = [&](Index i, const Vector3& change) {
      velocity += change[0] * compliance_.col(3 * i) + change[1] * compliance_.col(3 * i + 1) +
                  change[2] * compliance_.col(3 * i + 2);
    };
    const double first = sweeper.sweep(push, triples_of(velocity), impulses);
    const double enough = sweep_reduction * std::max(first, tolerance_ * impulses.norm() * compliance_(0, 0));
    GuardedAnderson anderson(mixed_sweeps);
    Vector mixed;
    int sweeps = 1;
    for (double change = first; change > enough && sweeps < settings_.max_sweeps; ++sweeps) {
      if (settings_.accelerated && sweeps >= unmixed_sweeps && sweeps % sweeps_between_mixes == 0) {
        if (mixed.size() > 0) mix(anderson, impulses - mixed, impulses, velocity);
        mixed = impulses;
      }
      change = sweeper.sweep(push, triples_of(velocity), impulses);
    }
    relaxation_ = sweeper.relaxation();
    return sweeps;
  }

 private:
  /// The velocities are linear in the impulses, so they mix along with them.
  void mix(GuardedAnderson& anderson, const Vector& change, Vector& impulses, Vector& velocity) const {
    const Vector both = anderson.mix((Vector(2 * impulses.size()) << impulses, velocity).finished(), change,
                                     compliance_.diagonal().cwiseProduct(change));
    impulses = both.head(impulses.size());
    velocity = both.tail(velocity.size());
  }

  const Matrix& compliance_;
  const Frictions& friction_;
  double tolerance_;
  SweepSettings settings_;
  double& relaxation_;
};

class GaussSeidel final : public ContactMethod, ByIslands {
 public:
  explicit GaussSeidel(const Settings& settings)
      : settings_{static_cast<int>(std::get<double>(settings.at("max_sweeps"))),
                  std::get<bool>(settings.at("accelerated"))},
        limit_("gauss-seidel", settings) {}

  ContactSolution solve(const ContactProblem& problem) override {
    relaxation_ = 1;
    return iterate_until_outdated(problem, *this);
  }

 private:
  std::unique_ptr<IslandSolver> make_solver(const ContactProblem& problem, const Matrix& compliance,
                                            const Frictions& friction) override {
    return std::make_unique<IslandSweeps>(compliance, friction, problem.tolerance, settings_, relaxation_);
  }

  void require_size(Index contacts) const override { limit_.require(contacts); }

  SweepSettings settings_;
  SizeLimit limit_;
  double relaxation_ = 1;
};

LocalSolution solve_local_by_gauss_seidel(const LocalProblem& problem, const Settings& /*settings*/) {
  const Eigen::SparseMatrix<double> columns = problem.compliance;
  Sweeper sweeper(diagonal_blocks(columns), problem.friction);
  Vector velocity = problem.free_velocity;
  const auto push = [&](Index i, const Vector3& change) {
    for (Index k = 0; k < 3; ++k) velocity += change[k] * columns.col(3 * i + k);
  };

  LocalSolution solution{Vector::Zero(velocity.size())};
  while (solution.iterations < problem.max_iterations.value_or(100'000)) {
    sweeper.sweep(push, triples_of(velocity), solution.impulses);
    ++solution.iterations;
    // The stopping test costs as much as a sweep, so after the first ten sweeps it runs only on every tenth.
    if (solution.iterations > 10 && solution.iterations % 10 != 0) continue;
    if (problem.error(solution.impulses) <= problem.allowed_error) break;
    if (solution.iterations % 100 == 0)
      velocity = problem.compliance * solution.impulses + problem.free_velocity;
  }
  return solution;
}

}  // namespace

ContactMethodEntry gauss_seidel_entry() {
  return {
      .name = "gauss-seidel",
      .description = "the exact Coulomb cone, one contact at a time",
      .create = [](const Settings& settings) { return std::make_unique<GaussSeidel>(settings); },
      .settings = {{.name = "max_sweeps",
                    .default_value = 2000.0,
                    .help = "In each outer iteration.",
                    .least = 1,
                    .whole = true},
                   {.name = "accelerated",
                    .default_value = true,
                    .help = "Adds Anderson acceleration to slow sweeps. `false` is the published method."},
                   SizeLimit::setting(2000)},
      .max_iterations = 50,
      .advise = [](const SceneFacts& scene,
                   const Settings& settings) { return SizeLimit("gauss-seidel", settings).advise(scene); },
      .solve_local = solve_local_by_gauss_seidel,
      .takes_friction_laws = true};
}

}  // namespace slipstick
