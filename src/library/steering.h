#pragma once

#include "src/run/running_scene.h"

// A running scene as a C++ program steers it. See `Simulation` for their meaning.
namespace slipstick {

std::vector<int> pin_vertices(const RunningScene& running, const std::string& pin);
void set_body_forces(RunningScene& running, const std::string& body, const Points& forces);
void set_pin_targets(RunningScene& running, const std::string& pin, const Points& positions);
void set_body_state(RunningScene& running, const std::string& body, const Points& positions,
                    const Points& velocities);

}  // namespace slipstick
