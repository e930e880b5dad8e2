#pragma once

#include "src/step/state.h"

// Contacts between hard things, at which the rigid model leaves the answer open.
namespace slipstick {

/// Null for another kind of body.
const RigidSpec* rigid_spec(const Model& model, const State& state, int body);

/// A rigid body whose flat face twists on a hard one while it slides, or `nobody`.
int find_twisting_body(const Model& model, const State& state);

/// One that meets a law of pressure at a hard contact without an area, or `nobody`.
int find_pointed_body(const Model& model, const State& state);

}  // namespace slipstick
