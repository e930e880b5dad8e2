#pragma once

#include "src/realtime/bookkeeping.h"
#include "src/realtime/device.h"

namespace slipstick::particles {

/// Spring cloth in single precision. A step is as many substeps as the scene has iterations, each of one
/// Jacobi pass. The particles stay on the device between steps.
class Solver {
 public:
  /// Throws InputError if the scene's device is missing.
  Solver(const Model& model, const State& state);

  /// Takes up a motion that was set from outside.
  void upload(const State& state);

  /// Throws SimulationError if it diverges or the cloth is pinched, and then keeps the state.
  StepReport step(State& state);

  /// The part of `step` that moves the particles, up to the return of their positions and velocities.
  void simulate(const State& state);

  std::string device_name() const { return device_->name(); }

 private:
  template <class Values>
  void write_planes(Buffer buffer, int plane, const Values& by_particle);
  void write_vectors(int plane, const Points& by_node);
  void set_constants(const State& state);
  void set_hand(const Controls& controls);
  void set_tethers(const State& state);
  void start_step(const State& state);
  void meet_pairs();
  void search_pairs();
  int counter(Counter which);
  StepSums read_sums();

  const Model& model_;
  std::shared_ptr<const Discretisation> mesh_;
  int substeps_;
  ParticleMesh particles_;
  Parameters parameters_;
  std::unique_ptr<Device> device_;
  Eigen::MatrixXf motion_;  ///< The planes of position, velocity and carry, as last read or written.
  std::vector<int> in_hand_;
  std::optional<decltype(State::pin_holds)> tied_to_;
  int pairs_ = 0;
};

}  // namespace slipstick::particles
