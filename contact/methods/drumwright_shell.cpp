// The convex model of Drumwright and Shell (2010), which has no complementarity. The frictionless problem
// gives a total normal impulse κ. The impulses then minimise the kinetic energy, subject to the cones, to
// uₙ ≥ 0 and to Σ rₙ ≤ κ. The paper treats rigid bodies. Here W includes the elasticity, and each island has
// its own κ.
//
// Under that κ friction can never raise the load on a support, so nothing tips and a tall block does not
// stick. By default κ therefore also covers what the normal problem needs under the friction that was found.

#include "contact/methods/methods.h"
#include "contact/methods/size_limit.h"
#include "contact/problem/islands.h"
#include "contact/problem/residual.h"
#include "contact/solvers/active_set.h"
#include "contact/solvers/cone_program.h"
#include "contact/solvers/island_solver.h"

namespace slipstick {
namespace {

/// The programs are solved to this part of the step's tolerance.
constexpr double program_tolerance_share = 1e-2;

/// Redundant contacts make W singular. This shift penalises only the change of the frictionless impulses.
constexpr double frictionless_shift = 1e-12;

/// On a flat support the cap itself would leave one feasible point and no multipliers. So it is raised by
/// this part, which lets a sliding body lift by as much of g h².
constexpr double cap_margin = 1e-4;

// The cap falls to its fixed point in at most this many solves, and to within the second number of the
// programs' tolerances.
constexpr int most_caps = 50;
constexpr double cap_slack = 10;

/// Both phases work on the impulses times the root of Wₙₙ.
class TwoPhases final : public IslandSolver {
 public:
  TwoPhases(const Matrix& compliance, const Vector& friction, double tolerance, bool raises_cap)
      : normals_(Eigen::seqN(0, friction.size(), 3)),
        scale_(own_compliances(compliance).cwiseSqrt().cwiseInverse()),
        hessian_(scale_.asDiagonal() * compliance * scale_.asDiagonal()),
        total_(scale_(normals_).normalized()),
        program_(hessian_, friction, constraints()),
        tolerance_(tolerance),
        raises_cap_(raises_cap) {}

  int solve(const Vector& free_velocity, Vector& impulses) override {
    const Vector linear = scale_.cwiseProduct(free_velocity);
    Vector x = impulses.cwiseQuotient(scale_);
    if (frictionless_.size() == 0) frictionless_ = loaded_ = x(normals_).cwiseMax(0);
    const double least_cap = solve_normals(linear(normals_), frictionless_);
    Vector bounds(total_.size() + 1);
    bounds.head(total_.size()) = -linear(normals_);
    // The cap has many fixed points. The greatest is the one that lets contacts stick where they can.
    double cap = raises_cap_ ? INFINITY : least_cap;
    int steps = 0;
    for (int round = 0; round < most_caps; ++round) {
      bounds[total_.size()] = -cap;
      steps += program_.solve(linear, bounds, tolerance_, x);
      if (cap == least_cap) break;
      Vector friction = x;
      friction(normals_).setZero();
      cap = std::max(least_cap, solve_normals((hessian_ * friction + linear)(normals_), loaded_));
      if (total_.dot(x(normals_)) - cap <= cap_slack * tolerance_ * x.norm()) break;
    }
    impulses = scale_.cwiseProduct(x);
    return steps;
  }

 private:
  /// Solves the normal problem for these free velocities, starting from `normal`. Returns the cap that it
  /// gives.
  double solve_normals(const Vector& free_velocity, Vector& normal) const {
    Matrix hessian = hessian_(normals_, normals_);
    const Vector gradient = hessian * normal + free_velocity;
    hessian.diagonal().array() += frictionless_shift;
    minimise_quadratic(hessian, gradient, {Matrix::Constant(1, 1, -1), 0}, normal);
    normal = normal.cwiseMax(0);
    return (1 + cap_margin) * total_.dot(normal);
  }

  /// The rows of uₙ, and then that of −Σ rₙ.
  Matrix constraints() const {
    Matrix rows = Matrix::Zero(total_.size() + 1, hessian_.cols());
    rows.topRows(total_.size()) = hessian_(normals_, Eigen::indexing::all);
    rows(total_.size(), normals_) = -total_.transpose();
    return rows;
  }

  Eigen::ArithmeticSequence<Index, Index, Index> normals_;
  Vector scale_;
  Matrix hessian_;
  Vector total_;
  ConeProgram program_;
  double tolerance_;
  bool raises_cap_;
  Vector frictionless_;  ///< The normal impulses without friction.
  Vector loaded_;        ///< Those under the latest friction.
};

class DrumwrightShell final : public ContactMethod, ByIslands {
 public:
  explicit DrumwrightShell(const Settings& settings)
      : limit_("drumwright-shell", settings), raises_cap_(std::get<bool>(settings.at("raises_cap"))) {}

  ContactSolution solve(const ContactProblem& problem) override {
    // Without complementarity the answer depends on W, which must therefore be this step's.
    if (problem.pass == 0 && problem.contacts.size() > 0 &&
        problem.balance.imbalance(problem.velocity).allFinite())
      problem.inverse.refresh(problem.velocity);
    solved_ = {Vector::Zero(problem.impulses.size()), problem.impulses};
    ContactProblem own = problem;
    own.residual_under = [&](const Vector& velocity, const Vector& impulses, const Projection& /*law*/) {
      return residual_given(problem, velocity, impulses, errors(problem.contacts, velocity, impulses));
    };
    return iterate_linearisation(own, *this);
  }

 private:
  /// How far an iterate is from the latest solution of the programs, and how far that penetrates.
  Vector errors(const Contacts& contacts, const Vector& velocity, const Vector& impulses) const {
    const Vector relative = contacts.relative_velocity(velocity);
    Vector errors = (relative - solved_.relative).cwiseAbs();
    for (Index i = 0; i < contacts.size(); ++i) {
      errors.segment<3>(3 * i) +=
          (impulses - solved_.impulses).segment<3>(3 * i).cwiseAbs() / contacts.weight[i];
      errors[3 * i] += std::max(0.0, -relative[3 * i]);
    }
    return errors;
  }

  int correct(const ContactProblem& problem, const Vector& relative_velocity, Vector& impulses) override {
    const SparseRows& jacobian = problem.contacts.jacobian;
    const Vector before = impulses;
    const int steps = ByIslands::correct(problem, relative_velocity, impulses);
    solved_ = {
        relative_velocity + jacobian * problem.inverse.solve(jacobian.transpose() * (impulses - before)),
        impulses};
    return steps;
  }

  std::unique_ptr<IslandSolver> make_solver(const ContactProblem& problem, const Matrix& compliance,
                                            const Frictions& friction) override {
    return std::make_unique<TwoPhases>(compliance, friction.coefficients,
                                       program_tolerance_share * problem.tolerance, raises_cap_);
  }

  void require_size(Index contacts) const override { limit_.require(contacts); }

  struct Solved {
    Vector relative;
    Vector impulses;
  };

  SizeLimit limit_;
  bool raises_cap_;
  Solved solved_;
};

}  // namespace

ContactMethodEntry drumwright_shell_entry() {
  return {
      .name = "drumwright-shell",
      .description = "the least kinetic energy without complementarity, under a cap on the normal impulse",
      .create = [](const Settings& settings) { return std::make_unique<DrumwrightShell>(settings); },
      .settings = {{.name = "raises_cap",
                    .default_value = true,
                    .help = "Lets friction raise the cap on the total normal impulse. `false` keeps it at "
                            "the frictionless total, as published."},
                   SizeLimit::setting(300)},
      .max_iterations = 50,
      .solves_exact_cone = false,
      .advise =
          [](const SceneFacts& scene, const Settings& settings) {
            return SizeLimit("drumwright-shell", settings).advise(scene);
          },
      .refusal_of_statics = "minimises the kinetic energy"};
}

}  // namespace slipstick
