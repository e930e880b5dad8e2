#pragma once

#include "src/step/frozen_step.h"
#include "src/step/lagged_force.h"
#include "src/step/step_contacts.h"
#include "src/step/warped_inverse.h"

namespace slipstick {

/// A residual below this is near a solution. Further contacts or strain-limit updates can help such a solve,
/// but not one that is far off.
inline constexpr double near_solution = 0.1;

/// Whether detection would change the candidates after a solution with this displacement and residual. See
/// `ContactProblem::is_outdated`.
using ChangeTest = std::function<bool(const Points& displacement, const Residual& residual, bool is_settled)>;

/// The equations of one step and their latest solution. It poses them to the contact method, and judges
/// what comes back by the shared residual. It knows nothing of how candidates are found.
class StepProblem {
 public:
  StepProblem(const Model& model, const State& state, Workspace& workspace, Scheme scheme, bool may_halve);

  const Scheme& scheme() const { return balance_.scheme(); }

  bool may_halve() const { return may_halve_; }

  /// The latest solution. Before any solve, it has only its `first_guess`.
  const Attempt& latest() const { return attempt_; }

  bool can_compress_cloth() const { return contacts_.compression().is_possible(); }

  /// Gives the candidates the forces of the last step.
  void warm_start(std::span<Candidate> candidates) const { contacts_.warm_start(candidates); }

  /// Solves the step with these candidates, starting from the latest solution, and sets their forces.
  void solve(std::span<Candidate> candidates, int pass, const ChangeTest& would_change);

  /// Has the next solve replace the latest one, and the rest of the step aim further below the tolerance.
  /// False if it has done so often enough.
  bool tighten();

  /// Replaces the solution's displacement. The residual then tells how far that is from a solution.
  void impose(Points displacement);

  /// Returns the latest solution with its velocities and forces by node, and with rigid bodies in their true
  /// poses. Call it once.
  Attempt finish();

  /// After `finish`: shows the problem with these candidates to `visit`, as it stood before any solve.
  void freeze(std::span<Candidate> candidates, const std::function<void(const FrozenStep&)>& visit);

 private:
  const Compliance& compliance() const { return contacts_.compression().compliance(); }
  Vector first_guess() const;
  Residual judge(const Vector& velocity, const Vector& impulses, const Projection& law);
  ContactProblem pose(WarpedInverse& inverse, const Vector& velocity, const Vector& impulses,
                      const Vector& memory, int pass);
  void call_method_once(int pass, const ChangeTest& would_change, double tolerance);
  void call_method_tightly(int pass, const ChangeTest& would_change, double tolerance);
  void call_method(int pass, const ChangeTest& would_change, double tolerance);
  void settle_lagged_force(int pass);
  void end_rigid_step(const RigidStep& rigid);

  const Model& model_;
  const State& state_;
  Workspace& workspace_;
  bool may_halve_;
  int tightenings_ = 0;
  StepBalance balance_;
  StepContacts contacts_;
  Attempt attempt_;
  WarpedInverse inverse_;
  Contacts assembled_;
  ContactSolution solution_;
  std::optional<LaggedForce> lagged_;
};

}  // namespace slipstick
