#include "src/cli/command_line.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <boost/program_options.hpp>
#include <charconv>
#include <sstream>

#include "src/scene/value.h"
#include "src/studies/grid.h"

namespace slipstick::cli {
namespace {

namespace po = boost::program_options;

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options = command.options;
  if (command.takes_scene) {
    options.insert(options.end(),
                   {{"output", "DIR", "Where results go. By default results/NAME.", 'o'},
                    {"set", "KEY=VALUE",
                     "Changes a parameter, or a scene key by its dotted path. May be repeated.", '\0', true},
                    {"threads", "N", "By default all cores. Results do not depend on it."}});
  }
  options.insert(options.end(), {{"json", "", "Prints one JSON object."},
                                 {"quiet", "", "Prints only warnings, errors and what --json asks for.", 'q'},
                                 {"help", "", "Prints this.", 'h'},
                                 {"version", "", "Prints the release."}});
  return options;
}

po::options_description describe_options(const std::vector<Option>& options) {
  po::options_description description("Options", 100);
  for (const Option& option : options) {
    const std::string name = option.letter == '\0' ? option.name : option.name + ',' + option.letter;
    if (option.value.empty()) {
      description.add_options()(name.c_str(), option.help.c_str());
    } else {
      description.add_options()(name.c_str(), po::value<std::string>()->value_name(option.value),
                                option.help.c_str());
    }
  }
  return description;
}

std::string usage(const Command& command) {
  return fmt::format("slipstick {}{}{} [OPTIONS]", command.name, command.operand.empty() ? "" : " ",
                     command.operand);
}

std::vector<po::option> split(const Command& command, const std::vector<Option>& options,
                              const std::vector<std::string>& words) {
  // An abbreviation that works today would become ambiguous when an option is added.
  constexpr int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
  try {
    const po::options_description description = describe_options(options);
    return po::command_line_parser(words).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    names.reserve(options.size());
    for (const Option& option : options) names.push_back("--" + option.name);
    const std::string given = error.get_option_name();
    throw InputError(command.name, error.what(), suggest(given.substr(0, given.find('=')), names));
  } catch (const po::error& error) {
    throw InputError(command.name, error.what(),
                     fmt::format("`slipstick {} --help` lists the options.", command.name));
  }
}

}  // namespace

std::vector<std::string> Arguments::all(const std::string& option) const {
  return has(option) ? options.at(option) : std::vector<std::string>();
}

int Arguments::count(const std::string& option, int otherwise) const {
  if (!has(option)) return otherwise;
  const std::string& text = options.at(option).front();
  int value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ptr != text.data() + text.size() ||
      value < 1) {
    throw InputError("--" + option, fmt::format("'{}' is not a count", text),
                     "Give a whole number of at least 1.");
  }
  return value;
}

std::optional<double> Arguments::seconds(const std::string& option) const {
  if (!has(option)) return std::nullopt;
  if (const auto value = as_number(*text(option)); value >= 0) return value;
  throw InputError("--" + option, fmt::format("'{}' is not a time", *text(option)),
                   "Give seconds as a plain number, such as 0.25.");
}

std::optional<double> Arguments::positive(const std::string& option) const {
  if (!has(option)) return std::nullopt;
  if (const auto value = as_number(*text(option)); value > 0) return value;
  throw InputError("--" + option, fmt::format("'{}' is not a number above 0", *text(option)),
                   "Give a plain number, such as 0.01.");
}

std::filesystem::path Arguments::output(const std::string& name) const {
  if (!has("output")) return std::filesystem::path("results") / name;
  if (options.at("output").front().empty())
    throw InputError("--output", "the name is empty", "Name a folder.");
  return options.at("output").front();
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  const std::vector<Option> options = options_of(command);
  Arguments arguments;
  for (const po::option& given : split(command, options, words)) {
    if (given.position_key >= (command.operand.empty() ? 0 : 1)) {
      throw InputError(
          command.name, fmt::format("'{}' is one word too many", given.value.front()),
          "Usage: " + usage(command) + ". Each KEY=VALUE needs its own --set, and quotes if it has spaces.");
    }
    if (given.position_key == 0) {
      arguments.operand = given.value.front();
      continue;
    }
    const Option& option = *std::ranges::find(options, given.string_key, &Option::name);
    if (arguments.has(option.name) && !option.repeats && !option.value.empty()) {
      throw InputError("--" + option.name, "it is given twice", "Keep one.");
    }
    std::ranges::copy(given.value, std::back_inserter(arguments.options[option.name]));
  }
  const bool needs_operand = !command.operand.empty() && !command.operand.starts_with('[');
  if (needs_operand && arguments.operand.empty() && !arguments.has("help") && !arguments.has("version")) {
    throw InputError(command.name, command.operand + " is missing", "Usage: " + usage(command));
  }
  return arguments;
}

std::string command_help(const Command& command) {
  std::ostringstream text;
  text << "Usage: " << usage(command) << "\n\n"
       << command.help << "\n\n"
       << describe_options(options_of(command));
  return text.str();
}

std::string program_help(std::span<const Command> commands) {
  std::string text =
      "Slipstick simulates soft bodies with dry friction.\n\nUsage: slipstick COMMAND [OPTIONS]\n\n";
  for (const Command& command : commands) {
    text += fmt::format("  {:<20}{}\n", command.name + " " + command.operand, command.help);
  }
  return text +
         "\nSCENE is a TOML file or a built-in scene's name. `slipstick COMMAND --help` lists the options.\n";
}

}  // namespace slipstick::cli
