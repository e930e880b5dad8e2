#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace slipstick {

/// A scene from src/scene/examples, compiled into the program. Its first line is a comment that describes it.
struct Example {
  std::string_view name;
  std::string_view text;

  std::string_view description() const { return text.substr(2, text.find('\n') - 2); }
};

const std::vector<Example>& examples();
std::vector<std::string> example_names();

/// Throws InputError for an unknown name.
const Example& example(const std::string& name);

}  // namespace slipstick
