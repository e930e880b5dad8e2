#pragma once

#include "fem/assembly/free_coordinates.h"
#include "fem/linear/aggregates.h"
#include "src/step/rigid_unknowns.h"

namespace slipstick {

/// The velocities that a step solves for: all but those of pinned, dragged and `anchored` nodes.
struct Unknowns {
  Unknowns(const Model& model, const State& state, const std::vector<int>& anchored = {});

  /// A body's free nodes, whose unknowns are consecutive triples.
  struct Run {
    Index first = 0;
    Index nodes = 0;
    bool can_turn = true;  ///< False if its tangent does not turn with it.
  };

  // The state's, when these unknowns were made.
  std::vector<bool> pin_holds;
  std::vector<int> dragged_nodes;

  std::vector<RigidUnknowns> rigids;  ///< Theirs come last.
  FreeCoordinates coordinates;        ///< It holds all that rigid bodies carry.
  Vector mass;                        ///< By unknown, kg.
  std::vector<int> body;              ///< By unknown.

  // By body.
  std::vector<Run> runs;
  Vector body_mass;       ///< kg, that its unknowns move.
  Vector body_mass_norm;  ///< kg: the norm of its entries in `mass`.
};

/// For a coarse space. A node that a pin holds along any axis counts as held.
Aggregates aggregate_free_nodes(const Discretisation& mesh, const FreeCoordinates& coordinates);

}  // namespace slipstick
