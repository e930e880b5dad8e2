#include "src/scene/names.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <map>

namespace slipstick {

std::span<const Value> entries(const Value& root, std::string_view section) {
  const Value* table = root.find(section);
  return table != nullptr ? std::span(table->items) : std::span<const Value>();
}

std::vector<std::string> names_of(const Value& root, std::string_view section) {
  std::vector<std::string> names;
  for (const Value& entry : entries(root, section)) names.push_back(entry.key);
  return names;
}

int position_of(const std::string& name, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

std::vector<std::string> body_names(const Value& root) {
  std::vector<std::string> names = names_of(root, "solids");
  for (const char* section : {"rigids", "cloths"})
    std::ranges::copy(names_of(root, section), std::back_inserter(names));
  return names;
}

bool is_rigid(const std::string& name, const Value& root) {
  return root.find_path({"rigids", name}) != nullptr;
}

int body_of(const Value& owner, const Value& root) {
  const std::vector<std::string> bodies = body_names(root);
  const Value& body = owner["body"];
  const int index = position_of(body.text, bodies);
  if (index < 0) body.reject(fmt::format("is '{}', which is no body", body.text), suggest(body.text, bodies));
  return index;
}

int deformable_body_of(const Value& owner, const Value& root, const std::string& remedy) {
  const Value& body = owner["body"];
  if (is_rigid(body.text, root))
    body.reject(fmt::format("is the rigid body '{}', which has no vertices to select", body.text), remedy);
  return body_of(owner, root);
}

void require_unique_names(const Value& root) {
  std::map<std::string, std::string> owners;
  for (const char* section : {"solids", "rigids", "cloths", "obstacles", "pins", "probes"}) {
    for (const Value& entry : entries(root, section)) {
      if (const auto [first, is_new] = owners.emplace(entry.key, entry.path); !is_new) {
        entry.reject("has the same name as " + first->second,
                     "Rename one: names head the history's columns.");
      }
    }
  }
}

}  // namespace slipstick
