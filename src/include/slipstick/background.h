#pragma once

#include <slipstick/errors.h>
#include <slipstick/scene.h>
#include <slipstick/types.h>

namespace slipstick {

/// The end of one step. It never changes, and any thread may keep and read it. A name that it does not know
/// is an InputError.
class Frame {
 public:
  long step() const;
  double time() const;

  /// As Simulation gives them.
  std::vector<std::string> bodies() const;
  Points positions(const std::string& body) const;
  Points velocities(const std::string& body) const;
  Eigen::MatrixXi elements(const std::string& body) const;
  std::vector<std::string> warnings() const;

  /// Why the run has stopped after this step, or empty.
  std::string failure() const;

  /// How many steps so far ended more than one period after they were due.
  long late_steps() const;

 private:
  friend class BackgroundSimulation;
  struct Parts;
  explicit Frame(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

  std::shared_ptr<const Parts> parts_;
};

/// A scene that runs on a thread of its own at a fixed rate, also past its duration, until this goes. Call it
/// from one thread at a time. Only the destructor waits for a step.
class BackgroundSimulation {
 public:
  /// `rate` is in steps a second; 0 keeps to real time. Throws InputError for any fault in the scene.
  explicit BackgroundSimulation(const Scene& scene, double rate = 0);
  ~BackgroundSimulation();
  BackgroundSimulation(BackgroundSimulation&& other) noexcept;
  BackgroundSimulation& operator=(BackgroundSimulation&& other) noexcept;

  Frame newest();

  /// Holds a vertex of this frame where it is in it. If a pin holds that one, it takes the nearest that is
  /// free.
  void grab(const Frame& frame, const std::string& body, Index vertex);

  /// The grabbed vertex follows within some hundredths of a second. Throws InputError if there is none.
  void drag_to(const Vector3& target);
  void release();

  void set_paused(bool is_paused);

  /// While it is paused.
  void step_once();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace slipstick
