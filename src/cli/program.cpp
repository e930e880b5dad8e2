#include <fmt/format.h>
#include <slipstick/errors.h>
#include <slipstick/program.h>
#include <tbb/global_control.h>
#include <tbb/info.h>

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "fem/linear/serial_blas.h"
#include "src/cli/command_line.h"
#include "src/cli/console.h"
#include "src/scene/value.h"
#include "src/scene/version.h"
#include "src/system/linux.h"

namespace slipstick {
namespace cli {
namespace {

Exit dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words) {
  if (words.empty()) {
    std::fputs(program_help(commands).c_str(), stderr);
    return Exit::bad_input;
  }
  const std::string& name = words.front();
  const std::string release = "slipstick " + version() + "\n";
  if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
    print(name == "--version" ? release : program_help(commands));
    return Exit::done;
  }
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names;
    std::ranges::transform(commands, std::back_inserter(names), &Command::name);
    throw InputError(name, "this is not a command", "The command comes first. " + suggest(name, names));
  }

  const Arguments arguments = parse_arguments(*command, {words.begin() + 1, words.end()});
  if (arguments.has("help") || arguments.has("version")) {
    print(arguments.has("help") ? command_help(*command) : release);
    return Exit::done;
  }
  if (command->run == nullptr) hand_over_to_viewer(words);
  const int cores = tbb::info::default_concurrency();
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                    std::min(cores, arguments.count("threads", cores)));
  return command->run(arguments);
}

Exit dispatch_and_report(const std::vector<Command>& commands, const std::vector<std::string>& words) {
  const auto report = [&](Exit status, const std::string& message) {
    print_error(message);
    if (std::ranges::count(words, "--json") > 0) {
      std::fputs(json_text({{"status", "failed"}, {"reason", message}}).c_str(), stdout);
    }
    return status;
  };
  try {
    return dispatch(commands, words);
  } catch (const InputError& error) {
    return report(Exit::bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return report(Exit::failed, "out of memory\n  Use a coarser mesh.");
  } catch (const std::exception& error) {
    return report(Exit::failed, error.what());
  }
}

}  // namespace

int run_commands(const std::vector<Command>& commands, int argc, const char* const* argv) {
  dismiss_blas_threads();
  keep_freed_memory();
  // A file that outgrows its limit is then a failed write like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(dispatch_and_report(commands, {argv + 1, argv + argc}));
}

}  // namespace cli

int run_program(int argc, const char* const* argv) {
  using namespace cli;
  return run_commands(
      {demo_command(), run_command(), check_command(), modes_command(), mesh_command(), compare_command(),
       scoreboard_command(), solve_command(), sweep_command(), threshold_command(), converge_command(),
       gradient_command(), fit_command(), view_command(), render_command(), examples_command(),
       keys_command(), devices_command(), prepare_command()},
      argc, argv);
}

}  // namespace slipstick
