#pragma once

#include "src/dynamics/discretisation.h"

// The nodes that pins, loads and probes act on. `mesh` needs its bodies only. Each throws InputError.
namespace slipstick {

std::vector<PinNodes> select_pins(const Scene& scene, const Discretisation& mesh);
LoadNodes select_load(const LoadSpec& load, const Discretisation& mesh);
NodeMean select_probe(const ProbeSpec& probe, const Discretisation& mesh);

}  // namespace slipstick
