#pragma once

#include "src/cli/command.h"

namespace slipstick::viewer {

cli::Exit view(const cli::Arguments& arguments);
cli::Exit render(const cli::Arguments& arguments);

// In display.cpp.

/// Starts Xvfb, unless there is a display. Throws InputError if there is neither.
void require_any_display();

/// Runs a program, and returns whether it succeeded. Nothing if it is not installed.
std::optional<bool> run_tool(std::vector<std::string> command);

}  // namespace slipstick::viewer
