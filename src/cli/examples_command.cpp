#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/scene/examples.h"

namespace slipstick::cli {
namespace {

Exit show_examples(const Arguments& arguments) {
  if (!arguments.operand.empty()) {
    const Example& one = example(arguments.operand);
    print_result(arguments, {{"name", one.name}, {"scene", one.text}}, std::string(one.text));
    return Exit::done;
  }
  Json descriptions;
  std::string text;
  for (const Example& one : examples()) {
    descriptions[std::string(one.name)] = one.description();
    text += fmt::format("{:<12}{}\n", one.name, one.description());
  }
  print_result(arguments, {{"examples", descriptions}}, text);
  return Exit::done;
}

}  // namespace

Command examples_command() {
  return {.name = "examples",
          .operand = "[NAME]",
          .help = "Lists the built-in scenes, or prints one.",
          .run = show_examples,
          .takes_scene = false};
}

}  // namespace slipstick::cli
