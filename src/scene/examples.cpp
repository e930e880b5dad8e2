#include "src/scene/examples.h"

#include <slipstick/errors.h>

#include <algorithm>

#include "src/scene/value.h"

namespace slipstick {

const std::vector<Example>& examples() {
  static const std::vector<Example> all{
#include "examples.inc"
  };
  return all;
}

std::vector<std::string> example_names() {
  std::vector<std::string> names;
  for (const Example& example : examples()) names.emplace_back(example.name);
  return names;
}

const Example& example(const std::string& name) {
  const auto found = std::ranges::find(examples(), name, &Example::name);
  if (found == examples().end())
    throw InputError(name, "there is no such built-in scene", suggest(name, example_names()));
  return *found;
}

}  // namespace slipstick
