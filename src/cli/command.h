#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace slipstick::cli {

enum class Exit { done = 0, failed = 1, bad_input = 2, interrupted = 130 };

struct Option {
  std::string name;
  std::string value;  ///< What the help calls its value. Empty for a switch.
  std::string help;
  char letter = '\0';
  bool repeats = false;
};

/// A command line that has been checked against its command.
struct Arguments {
  std::string operand;
  std::map<std::string, std::vector<std::string>> options;

  bool has(const std::string& option) const { return options.contains(option); }
  std::vector<std::string> all(const std::string& option) const;

  std::optional<std::string> text(const std::string& option) const {
    return has(option) ? std::optional(options.at(option).front()) : std::nullopt;
  }

  /// Throws InputError unless the value is a whole number of at least 1.
  int count(const std::string& option, int otherwise) const;

  /// Throws InputError unless the value is a number of at least 0.
  std::optional<double> seconds(const std::string& option) const;

  /// Throws InputError unless the value is a number above 0.
  std::optional<double> positive(const std::string& option) const;

  /// `--output`, or else results/NAME.
  std::filesystem::path output(const std::string& name) const;
};

struct Command {
  std::string name;
  std::string operand;  ///< As in the help: "SCENE", "[NAME]" if it is optional, or nothing.
  std::string help;
  std::vector<Option> options;  ///< Beside those that every command has.
  Exit (*run)(const Arguments&);
  bool takes_scene = true;  ///< And with it --output, --set and --threads.
};

// Each is defined in the file of its name.
Command demo_command();
Command run_command();
Command check_command();
Command modes_command();
Command mesh_command();
Command compare_command();
Command scoreboard_command();
Command solve_command();
Command sweep_command();
Command threshold_command();
Command converge_command();
Command gradient_command();
Command fit_command();
Command examples_command();
Command keys_command();
Command devices_command();
Command prepare_command();

// In viewer_commands.cpp. They have no `run` here: the viewer is a program of its own, since VTK's rendering
// aborts without a display.
Command view_command();
Command render_command();
[[noreturn]] void hand_over_to_viewer(const std::vector<std::string>& words);

/// Runs the one that the arguments name, and reports any failure. Returns the exit status.
int run_commands(const std::vector<Command>& commands, int argc, const char* const* argv);

}  // namespace slipstick::cli
