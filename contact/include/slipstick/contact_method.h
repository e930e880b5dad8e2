#pragma once

#include <slipstick/contact_problem.h>

#include <limits>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace slipstick {

/// One object serves one run. It may keep work between the passes of a step; anything that it needs in a
/// later step belongs in the solution's `memory`.
class ContactMethod {
 public:
  virtual ~ContactMethod() = default;
  virtual ContactSolution solve(const ContactProblem& problem) = 0;
};

/// The inner solver of most methods. It solves the contact law for a body whose response is linear, so that u
/// changes by W times the change of r.
class ImpulseSolver {
 public:
  virtual ~ImpulseSolver() = default;

  /// Called before the first `correct`, and again whenever Â, and so W, has changed.
  virtual void linearise(const ContactProblem& problem) = 0;

  /// Replaces `impulses`, which give the contacts `relative_velocity`, by ones that obey the law, or obey it
  /// better. Returns the iterations that it took.
  virtual int correct(const ContactProblem& problem, const Vector& relative_velocity, Vector& impulses) = 0;

  /// The law by which the outer iteration judges convergence.
  virtual Vector3 project(const Vector3& impulse, double friction) const {
    return project_on_cone(impulse, friction);
  }
};

/// Solves a step by outer iterations. Each replaces g by its linear model with Â, and lets `solver` find the
/// impulses for that. Anderson acceleration makes up for Â's error, and Â is refreshed when that is the
/// cheaper way. The choices rest on counts and never on clocks, so a run repeats exactly.
ContactSolution iterate_linearisation(const ContactProblem& problem, ImpulseSolver& solver);

using SettingValue = std::variant<bool, double, std::string>;
using Settings = std::map<std::string, SettingValue>;

/// Declares the scene key `contact.METHOD.NAME`. Its type is that of its default.
struct Setting {
  std::string name;
  SettingValue default_value;
  std::string help;
  std::vector<std::string> choices;  ///< For text.
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  bool whole = false;
};

/// What a method may want to know to judge a scene before the run.
struct SceneFacts {
  struct Body {
    std::string name;
    double mass;          ///< kg
    double base_mass;     ///< kg, of the nodes that it stands or lands on
    double element_size;  ///< m
    Index base_nodes;
    Index surface_nodes;
    double crossing_time;     ///< s, of a pressure wave through it
    double speed;             ///< m/s, at the start
    bool is_driven;           ///< By a pin, a load or a moving obstacle.
    double carried_mass = 0;  ///< kg, of the bodies that start above it.
  };
  double step;     ///< s
  double gravity;  ///< m/s², the strongest in the run
  std::vector<Body> bodies;
  bool chooses_substeps =
      false;  ///< `time.substeps` is "auto", and `step` is the substep that it will choose.
  bool is_static = false;
  bool has_two_frictions = false;  ///< Some static coefficient differs from its kinetic one.
};

/// A row of the table that `contact.method` chooses from.
struct ContactMethodEntry {
  std::string name;
  std::string description;
  std::function<std::unique_ptr<ContactMethod>(const Settings&)> create;
  std::vector<Setting> settings;
  int max_iterations = 200;  ///< Unless the scene gives a limit.

  /// If true, a step has converged only when the shared residual is within the tolerance. A method that
  /// solves another law sets this to false, and is taken at its word.
  bool solves_exact_cone = true;

  /// The default of `time.halving`: whether a step that has not converged is tried again in halves.
  bool retries_in_halves = false;

  /// Warnings for the user. It throws InputError for a scene that the method cannot take. Optional.
  std::function<std::vector<std::string>(const SceneFacts&, const Settings&)> advise;

  /// The longest step at which it is accurate, s. `compare` keeps below it. Optional.
  std::function<double(const SceneFacts&)> longest_step;

  /// Lets `slipstick solve` use the method on FCLIB problems. Optional.
  std::function<LocalSolution(const LocalProblem&, const Settings&)> solve_local;

  /// For the built-in methods that can solve FCLIB's global form without forming W.
  bool solves_sparse_form = false;

  /// Cloth between obstacles gives way through its thickness. A method that answers each contact alone cannot
  /// find that force, and sets this to false. The run then stops where cloth has no room.
  bool compresses_cloth = true;

  /// True if its law lets an open contact push. Pairs then become contacts from farther apart: within a skin,
  /// plus μ times their move in the step.
  bool pushes_across_gaps = false;

  /// Why it cannot take a static scene, as a phrase that follows its name. Empty if it can.
  std::string refusal_of_statics;

  /// True if it moves nodes after its solve, and so strains their elements with energy that no force
  /// supplied.
  bool corrects_positions = false;

  /// True if it obeys `Contacts::laws`. Otherwise a scene with a friction law is refused.
  bool takes_friction_laws = false;

  /// Why it cannot take rigid bodies, as a phrase that follows its name. Empty if it can.
  std::string refusal_of_rigid_bodies;
};

/// The settings that a scene gets if it gives none.
Settings default_settings(const ContactMethodEntry& method);

/// The default method comes first.
const std::vector<ContactMethodEntry>& contact_methods();

/// Adds a method before any scene is read. Throws std::invalid_argument if the name is taken.
void register_contact_method(ContactMethodEntry entry);

/// Throws std::invalid_argument for an unknown name.
const ContactMethodEntry& contact_method(const std::string& name);

}  // namespace slipstick
