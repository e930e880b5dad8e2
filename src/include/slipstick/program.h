#pragma once

namespace slipstick {

/// The `slipstick` program, with any methods and materials that have been registered. Returns its exit
/// status.
int run_program(int argc, const char* const* argv);

}  // namespace slipstick
