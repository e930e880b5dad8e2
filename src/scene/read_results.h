#pragma once

#include "src/scene/scene_spec.h"
#include "src/scene/signals.h"

// The tables that say what to compute from a run, and what to write.
namespace slipstick {

MeasureSpec read_measure(const Value& measure);

std::vector<CurveSpec> read_curves(const Value& root, const Parameters& parameters);

LossSpec read_loss(const Value& loss);

OutputSpec read_output(const Value& output);

std::map<std::string, LabelSpec> read_labels(const Value& root, const Parameters& parameters);

}  // namespace slipstick
