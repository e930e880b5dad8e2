#include "contact/solvers/rigid_sweeps.h"

#include <map>
#include <numeric>

#include "contact/problem/jacobian_rows.h"
#include "contact/solvers/rigid_patch.h"
#include "contact/solvers/two_stage.h"
#include "geometry/mesh/disjoint_sets.h"

namespace slipstick {
namespace {

// A round has the first number of sweeps over all contacts, and one more at its end. Its patches may cost as
// much as the second number of them. The residual, which each round takes once, costs about ten. With
// fewer whole sweeps, Anderson's method has too short a run to mend a jammed heap.
constexpr Index whole_sweeps = 20;
constexpr Index sweeps_for_patches = 16;

/// A contact is in a patch if one of its bodies has a contact with this part of the greatest error.
constexpr double patched_error_share = 0.05;

/// A body's errors are relative to its impulses, plus this part of the mean over all bodies.
constexpr double least_load_share = 0.1;

// A patch is swept until its change has fallen to this part, which is below the errors around it, or else so
// often.
constexpr double patch_gain = 0.03;
constexpr Index most_patch_sweeps = 200;

// Wedged bodies can take thousands of sweeps. A patch of at most so many contacts gets so many, and then
// Newton's method brings its error down to this part.
constexpr Index largest_dense_patch = 50;
constexpr Index sweeps_before_dense = 60;
constexpr double dense_gain = 0.01;

/// The sweeps end once the residual has not halved in this many rounds. The error is then spread over a
/// jammed heap, and Newton's method on all of it is faster.
constexpr int idle_rounds = 30;

std::vector<Index> all_of(const Contacts& contacts) {
  std::vector<Index> all(contacts.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

class RigidSweeps {
 public:
  RigidSweeps(const ContactProblem& problem, const Vector& mobilities, PrimalDual start)
      : problem_(problem),
        contacts_(problem.contacts),
        bodies_(contacts_, mobilities, start.velocity),
        whole_(bodies_, contacts_, all_of(contacts_)),
        now_(std::move(start)) {}

  /// Returns the residual.
  double round() {
    bodies_.push_unknowns(contacts_.jacobian.transpose() * now_.impulses -
                          problem_.balance.imbalance(now_.velocity));
    whole_.sweep(whole_sweeps, 0, now_.impulses);
    solve_patches();
    whole_.sweep(1, 0, now_.impulses);
    now_.velocity = bodies_.velocity();
    return problem_.residual(now_.velocity, now_.impulses);
  }

  const PrimalDual& iterate() const { return now_; }

 private:
  std::span<const int> unknowns_of(Index i) const { return JacobianRows(contacts_.jacobian, i).unknowns; }

  /// By contact. Like the shared residual, it is relative to the load of the lighter-laden body.
  Vector errors() const {
    Vector loads = Vector::Zero(now_.velocity.size());
    for (Index i = 0; i < contacts_.size(); ++i) {
      for (const int unknown : unknowns_of(i))
        loads[unknown] += now_.impulses.segment<3>(3 * i).squaredNorm();
    }
    loads = loads.cwiseSqrt();
    loads.array() += least_load_share * loads.mean() + std::numeric_limits<double>::min();
    Vector errors(contacts_.size());
    for (Index i = 0; i < contacts_.size(); ++i) {
      const Vector3 impulse = now_.impulses.segment<3>(3 * i);
      const double weight = contacts_.weight[i];
      errors[i] =
          (impulse - contacts_.project(i, impulse - weight * bodies_.relative_velocity(i), weight)).norm() /
          std::min(loads[unknowns_of(i).front()], loads[unknowns_of(i).back()]);
    }
    return errors;
  }

  /// The contacts of the bodies that have the greatest errors.
  std::vector<Index> find_troubled() const {
    const Vector error = errors();
    const double least = patched_error_share * error.maxCoeff();
    std::vector<bool> is_troubled(now_.velocity.size(), false);
    for (Index i = 0; i < contacts_.size(); ++i) {
      if (!(error[i] > least)) continue;
      for (const int unknown : unknowns_of(i)) is_troubled[unknown] = true;
    }
    std::vector<Index> troubled = all_of(contacts_);
    std::erase_if(troubled, [&](Index i) {
      return !is_troubled[unknowns_of(i).front()] && !is_troubled[unknowns_of(i).back()];
    });
    return troubled;
  }

  /// Patches that share no body converge at their own rates, so each is solved alone.
  void solve_patches() {
    const std::vector<Index> troubled = find_troubled();
    if (troubled.empty()) return;
    DisjointSets joined(now_.velocity.size());
    for (const Index i : troubled) {
      for (const int unknown : unknowns_of(i)) joined.join(unknown, unknowns_of(i).front());
    }
    std::map<Index, std::vector<Index>> patches;
    for (const Index i : troubled) patches[joined.root(unknowns_of(i).front())].push_back(i);

    const Index sweeps =
        std::min(most_patch_sweeps, sweeps_for_patches * contacts_.size() / std::ssize(troubled));
    for (auto& [root, members] : patches) {
      RigidPatch patch(bodies_, contacts_, std::move(members));
      const bool may_be_dense = patch.size() <= largest_dense_patch && sweeps >= sweeps_before_dense;
      const bool has_gained =
          patch.sweep(may_be_dense ? sweeps_before_dense : sweeps, patch_gain, now_.impulses);
      if (may_be_dense && !has_gained) patch.solve_densely(dense_gain, now_.impulses);
    }
  }

  const ContactProblem& problem_;
  const Contacts& contacts_;
  PushedBodies bodies_;
  RigidPatch whole_;
  PrimalDual now_;
};

}  // namespace

NewtonSolver::Begun sweep_rigid_bodies(const ContactProblem& problem, ContactSolution start) {
  ContactSolution best = std::move(start);
  const Vector diagonal = problem.balance.tangent(best.velocity).diagonal();
  // In statics a body has no inertia to sweep with.
  if ((2 * diagonal.array() < problem.balance.mass().array()).any() || !PushedBodies::suit(problem.contacts))
    return {std::move(best), false};

  RigidSweeps sweeps(problem, diagonal.cwiseInverse(), {best.velocity, best.impulses});
  double least = problem.residual(best.velocity, best.impulses);
  double mark = INFINITY;
  bool is_checked = !problem.is_outdated;
  bool is_outdated = false;
  for (int idle = 0; least > problem.tolerance && !is_outdated && idle < idle_rounds;) {
    const double residual = sweeps.round();
    ++best.iterations;
    best.inner_iterations += whole_sweeps + 1;
    idle = residual < mark / 2 ? 0 : idle + 1;
    if (idle == 0) mark = residual;
    if (!(residual < least)) continue;
    least = residual;
    best.velocity = sweeps.iterate().velocity;
    best.impulses = sweeps.iterate().impulses;
    if (is_checked || least >= settled_residual || least <= problem.tolerance) continue;
    is_checked = true;
    is_outdated = problem.is_outdated(best.velocity, best.impulses, true);
  }
  best.converged = least <= problem.tolerance;
  const bool is_final = best.converged || is_outdated;
  return {std::move(best), is_final};
}

}  // namespace slipstick
