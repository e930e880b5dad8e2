#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/scene/schema.h"

namespace slipstick::cli {
namespace {

Exit show_keys(const Arguments& arguments) {
  const std::string page = scene_reference();
  print_result(arguments, {{"markdown", page}}, page);
  return Exit::done;
}

}  // namespace

Command keys_command() {
  return {.name = "keys",
          .help = "Lists every scene key, with its unit and default.",
          .run = show_keys,
          .takes_scene = false};
}

}  // namespace slipstick::cli
