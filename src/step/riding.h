#pragma once

#include "src/step/part.h"

// Static attempts for bodies that a prescribed motion carries along.
namespace slipstick {

bool prescribes_motion(const Model& model);

/// Whether some body is neither guided nor touched.
bool has_loose_body(const Model& model, const State& state);

/// In the `first` attempt inertia drags at such bodies, and any slip from that would stay. So this measures
/// inertia from the carried motion, over spans up to `longest_span`. It returns an attempt that ends at rest,
/// unless that goes farther than the motion and the first one's slip explain. Others count as `discarded`.
std::optional<Trial> ride_on_supports(const Stepper& stepper, const State& state, const Attempt& first,
                                      double longest_span, StepReport& discarded);

}  // namespace slipstick
