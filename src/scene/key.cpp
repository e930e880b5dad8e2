#include "src/scene/key.h"

#include <fmt/format.h>

#include <algorithm>

namespace slipstick {

std::string Range::describe() const {
  if (low == -unbounded)
    return high == unbounded ? "" : fmt::format("{} {}", open ? "below" : "at most", high);
  if (high == unbounded) return fmt::format("{} {}", open ? "above" : "at least", low);
  return open ? fmt::format("above {} and below {}", low, high) : fmt::format("from {} to {}", low, high);
}

const Key* Key::child(std::string_view child_name) const {
  const auto found = std::ranges::find(children, child_name, &Key::name);
  return found == children.end() ? nullptr : &*found;
}

std::vector<std::string> Key::child_names() const {
  std::vector<std::string> names;
  names.reserve(children.size());
  for (const Key& key : children) names.push_back(key.name);
  return names;
}

}  // namespace slipstick
