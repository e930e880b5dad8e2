#pragma once

#include "src/scene/scene_spec.h"
#include "src/scene/signals.h"

// The tables that select vertices of a body. `root` is the whole scene.
namespace slipstick {

PinSpec read_pin(const Value& pin, const Value& root, const SignalReader& signals);

LoadSpec read_load(const Value& load, const Value& root, const SignalReader& signals);

ProbeSpec read_probe(const Value& probe, const Value& root, const SignalReader& signals);

}  // namespace slipstick
