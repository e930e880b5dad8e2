#pragma once

#include <slipstick/errors.h>
#include <slipstick/scene.h>
#include <slipstick/types.h>

// Slipstick makes these structures and programs only read them, so later releases may add members.
namespace slipstick {

struct StepResult {
  bool converged;  ///< If not, the step was still taken, and its numbers are in doubt.
  double residual;
  int iterations;
};

/// A place where two things pressed on each other in the latest step.
struct ContactPoint {
  std::string body;
  std::string other;  ///< An obstacle or a body; the same one in self-contact.
  Vector3 position;
  Vector3 normal;     ///< From `other` towards `body`.
  Vector3 force;      ///< On `body`, N.
  double slip_speed;  ///< m/s
  bool sliding;

  /// The point on each side, as that body's vertices with weights that sum to 1. An obstacle has none.
  std::vector<std::pair<int, double>> vertices;
  std::vector<std::pair<int, double>> other_vertices;
};

/// A scene as it runs, in memory. Use each from one thread at a time. A name that it does not know is an
/// InputError.
class Simulation {
 public:
  /// Builds the meshes. Throws InputError for any fault in the scene.
  explicit Simulation(const Scene& scene);
  ~Simulation();
  Simulation(Simulation&& other) noexcept;
  Simulation& operator=(Simulation&& other) noexcept;

  /// Takes one step, even past the scene's duration. Throws SimulationError if it diverges, and then keeps
  /// the state before it.
  StepResult step();

  double time() const;

  /// Whether it has reached the scene's duration.
  bool is_finished() const;

  /// The name of the contact method that finished the latest step. Empty before the first.
  std::string solver() const;

  /// The solids, then the rigid bodies, and then the cloths.
  std::vector<std::string> bodies() const;

  /// A column for each of the body's vertices. A rigid body's first four are points inside it that have its
  /// mass and inertia, and a shape has no others.
  Points positions(const std::string& body) const;
  Points velocities(const std::string& body) const;

  /// A column of vertices for each element: four in a solid and three in a cloth. A rigid body has none.
  Eigen::MatrixXi elements(const std::string& body) const;

  std::vector<ContactPoint> contacts() const;

  /// The columns of history.csv, and their values now.
  std::vector<std::string> columns() const;
  double value(const std::string& column) const;

  /// Repairs, doubtful settings, and what makes the steps so far doubtful.
  std::vector<std::string> warnings() const;

  /// As numbered in the pin's body.
  std::vector<int> pin_vertices(const std::string& pin) const;

  // These take a column for each vertex, and change nothing if they throw InputError. A cloth whose mesh can
  // change takes no forces and no targets.

  /// N, beside the scene's loads. They stay until they are set again.
  void set_forces(const std::string& body, const Points& forces);

  /// Where the pin's vertices are at the end of the next step. They stay there, and its `motion` ends.
  void set_pin_targets(const std::string& pin, const Points& positions);

  /// Moves a body at once, and keeps its rest shape. A state with crossings is refused.
  void set_state(const std::string& body, const Points& positions, const Points& velocities);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace slipstick
