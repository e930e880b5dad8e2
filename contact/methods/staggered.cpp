// Staggered projections (Kaufman, Sueda, James and Pai 2008): a quadratic program for the normal impulses at
// fixed friction, then one for friction within the pyramid that they allow, and so on in turn. Both programs
// are posed in the impulses, on the dense Delassus matrix W, and are solved by an active-set method. They run
// again in each outer iteration of the nonlinear step, and there Anderson acceleration may mix their results.

#include <algorithm>

#include "contact/methods/methods.h"
#include "contact/methods/size_limit.h"
#include "contact/problem/pyramid.h"
#include "contact/solvers/active_set.h"
#include "contact/solvers/anderson.h"
#include "contact/solvers/island_solver.h"

namespace slipstick {
namespace {

// In an outer iteration, the projections end once their change has fallen by the first factor, or to that
// part of the tolerance, or after the second number of them.
constexpr double projection_reduction = 1e-4;
constexpr int most_projections = 100;

// Mixing starts after the first number of projections, which finish an easy problem. The second is its depth.
constexpr int unmixed_projections = 3;
constexpr std::size_t mixed_projections = 30;

class Projections final : public IslandSolver {
 public:
  Projections(const Matrix& compliance, const Vector& friction, const Pyramid& pyramid, double tolerance,
              bool accelerated)
      : compliance_(compliance),
        hessian_((compliance_ + compliance_.transpose()) / 2),
        friction_(friction),
        pyramid_(pyramid),
        tolerance_(tolerance),
        accelerated_(accelerated) {
    // Redundant contacts make W singular. This shift penalises only the change of the impulses, so it does
    // not move a fixed point.
    for (Index row = 0; row < hessian_.rows(); ++row)
      hessian_(row, row) += 1e-10 * compliance_(row - row % 3, row - row % 3);
  }

  int solve(const Vector& free_velocity, Vector& impulses) override {
    return iterate(free_velocity, projection_reduction, most_projections, impulses);
  }

  /// Stops when the impulses change by less than `reduction` times their first change, or the tolerance times
  /// their size. Both are measured in the kinetic norm √(rᵀWr). The projections can cycle, so the result is
  /// the iterate that changed least. Returns the number of iterations.
  int iterate(const Vector& free_velocity, double reduction, int max_iterations, Vector& impulses) const {
    Vector now = impulses;
    Vector shares = shares_of(now);
    double enough = 0;
    double least = INFINITY;
    GuardedAnderson anderson(mixed_projections);
    Vector before;
    int iterations = 0;
    while (iterations < max_iterations && !(least <= enough)) {
      if (accelerated_ && iterations >= unmixed_projections) {
        now = anderson.mix(now, now - before, hessian_ * (now - before));
        shares = shares_of(now);
      }
      before = now;
      project_normals(free_velocity, now);
      project_friction(free_velocity, shares, now);
      const double change = kinetic_norm(now - before);
      if (iterations++ == 0) enough = std::max(reduction * change, tolerance_ * kinetic_norm(now));
      if (!(change < least)) continue;
      least = change;
      impulses = now;
    }
    return iterations;
  }

 private:
  double kinetic_norm(const Vector& impulses) const {
    return std::sqrt(std::abs(impulses.dot(hessian_ * impulses)));
  }

  /// Each friction impulse divided by its limit μ rₙ. These warm-start the next projection, whose limits
  /// differ.
  Vector shares_of(const Vector& impulses) const {
    Vector shares = Vector::Zero(2 * friction_.size());
    for (Index i = 0; i < friction_.size(); ++i) {
      const double limit = friction_[i] * impulses[3 * i];
      if (limit > 0)
        shares.segment<2>(2 * i) =
            pyramid_.project(impulses.segment<3>(3 * i), friction_[i]).tail<2>() / limit;
    }
    return shares;
  }

  void project_normals(const Vector& free_velocity, Vector& impulses) const {
    const auto rows = Eigen::seqN(0, friction_.size(), 3);
    impulses(rows) = impulses(rows).cwiseMax(0);
    const Vector velocity = compliance_ * impulses + free_velocity;
    Vector normals = impulses(rows);
    minimise_quadratic(hessian_(rows, rows), velocity(rows), {Matrix::Constant(1, 1, -1), 0}, normals);
    impulses(rows) = normals.cwiseMax(0);
  }

  void project_friction(const Vector& free_velocity, Vector& shares, Vector& impulses) const {
    const double negligible = 1e-14 * impulses.lpNorm<Eigen::Infinity>();
    std::vector<Index> rows;
    std::vector<Index> places;
    std::vector<double> limits;
    for (Index i = 0; i < friction_.size(); ++i) {
      const double limit = friction_[i] * impulses[3 * i];
      impulses.segment<2>(3 * i + 1) = limit * shares.segment<2>(2 * i);
      if (limit <= negligible) continue;
      rows.insert(rows.end(), {3 * i + 1, 3 * i + 2});
      places.insert(places.end(), {2 * i, 2 * i + 1});
      limits.insert(limits.end(), 2, limit);
    }
    const auto scale = Vector::Map(limits.data(), std::ssize(limits)).asDiagonal();
    const Vector velocity = compliance_ * impulses + free_velocity;
    Vector pressed = shares(places);
    minimise_quadratic(scale * hessian_(rows, rows) * scale, scale * velocity(rows), {pyramid_.sides(), 1},
                       pressed);
    shares(places) = pressed;
    impulses(rows) = scale * pressed;
  }

  const Matrix& compliance_;
  Matrix hessian_;
  const Vector& friction_;
  const Pyramid& pyramid_;
  double tolerance_;
  bool accelerated_;
};

class Staggered final : public ContactMethod, ByIslands {
 public:
  explicit Staggered(const Settings& settings)
      : pyramid_(Pyramid::from(settings)),
        limit_("staggered", settings),
        accelerated_(std::get<bool>(settings.at("accelerated"))) {}

  ContactSolution solve(const ContactProblem& problem) override {
    return iterate_linearisation(problem, *this);
  }

 private:
  std::unique_ptr<IslandSolver> make_solver(const ContactProblem& problem, const Matrix& compliance,
                                            const Frictions& friction) override {
    return std::make_unique<Projections>(compliance, friction.coefficients, pyramid_,
                                         projection_reduction * problem.tolerance, accelerated_);
  }

  void require_size(Index contacts) const override { limit_.require(contacts); }

  Vector3 project(const Vector3& impulse, double friction) const override {
    return pyramid_.project(impulse, friction);
  }

  Pyramid pyramid_;
  SizeLimit limit_;
  bool accelerated_;
};

LocalSolution solve_local_by_staggered(const LocalProblem& problem, const Settings& settings) {
  SizeLimit("staggered", settings).require(problem.friction.size());
  const Pyramid pyramid = Pyramid::from(settings);
  LocalSolution solution{Vector::Zero(problem.free_velocity.size())};
  const Matrix compliance = problem.compliance;
  solution.iterations =
      Projections(compliance, problem.friction, pyramid, 1e-12, false)
          .iterate(problem.free_velocity, 0, problem.max_iterations.value_or(1000), solution.impulses);
  return solution;
}

}  // namespace

ContactMethodEntry staggered_entry() {
  return {
      .name = "staggered",
      .description = "a friction pyramid, by alternate projections of the normal and the friction impulses",
      .create = [](const Settings& settings) { return std::make_unique<Staggered>(settings); },
      .settings = {Pyramid::setting(),
                   {.name = "accelerated",
                    .default_value = true,
                    .help =
                        "Adds Anderson acceleration to slow projections. `false` is the published method."},
                   SizeLimit::setting(500)},
      .max_iterations = 50,
      .solves_exact_cone = false,
      .advise = [](const SceneFacts& scene,
                   const Settings& settings) { return SizeLimit("staggered", settings).advise(scene); },
      .solve_local = solve_local_by_staggered};
}

}  // namespace slipstick
