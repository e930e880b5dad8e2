#pragma once

#include <span>

#include "src/cli/command.h"

namespace slipstick::cli {

/// Throws InputError for an unknown option, or a missing or extra operand.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);

std::string command_help(const Command& command);
std::string program_help(std::span<const Command> commands);

}  // namespace slipstick::cli
