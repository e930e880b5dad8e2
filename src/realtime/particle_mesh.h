#pragma once

#include "src/dynamics/state.h"
#include "src/realtime/layout.h"

namespace slipstick::particles {

/// The constant part of the solver's memory, as layout.cl describes it.
struct ParticleMesh {
  ParticleMesh(const Model& model, const Discretisation& mesh);

  Parameters parameters{};
  std::vector<SpringSlot> slots;
  std::vector<int> lists;
  std::vector<int> holders;
  std::vector<int> tethered_to;  ///< By particle: a pinned one, or −1.
  Vector tether_lengths;
  double typical_width = 0;  ///< The median of the faces' least heights, m.

 private:
  void list_springs(const Discretisation& mesh);
  void list_features(const Discretisation& mesh);
  void tie_tethers(const Model& model, const Discretisation& mesh);
};

}  // namespace slipstick::particles
