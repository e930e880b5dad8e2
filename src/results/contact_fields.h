#pragma once

#include "src/results/grid.h"
#include "src/step/state.h"

namespace slipstick {

/// The forces, stresses and regimes of contact at some points.
struct ContactFields {
  explicit ContactFields(Index count);

  void add_to(Grid& grid) const;

  Matrix force;
  Matrix traction;
  Matrix pressure;
  Matrix shear;
  Matrix regime;
};

/// A node in several contacts sums their forces. It shows the greatest stresses among its sides, as at the
/// edge of a block in a corner or in a sheet between two jaws.
ContactFields fields_by_node(const State& state, std::span<const ActiveContact> contacts);

ContactFields fields_by_contact(const State& state, std::span<const ActiveContact> contacts);

}  // namespace slipstick
