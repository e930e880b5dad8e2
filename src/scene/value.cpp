#include "src/scene/value.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "geometry/io/scanner.h"

namespace slipstick {
namespace {

/// Levenshtein's distance, except that letters merely out of order count as one edit.
std::size_t edits_between(std::string_view a, std::string_view b) {
  if (a != b && std::ranges::is_permutation(a, b)) return 1;
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, replaced}));
    }
  }
  return row.back();
}

}  // namespace

const Value* Value::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Value::key);
  return found == items.end() ? nullptr : &*found;
}

Value* Value::find(std::string_view name) { return const_cast<Value*>(std::as_const(*this).find(name)); }

const Value* Value::find_path(std::initializer_list<std::string_view> names) const {
  const Value* value = this;
  for (const std::string_view name : names) value = value != nullptr ? value->find(name) : nullptr;
  return value;
}

const Value& Value::operator[](std::string_view name) const {
  const Value* found = find(name);
  if (found == nullptr) throw std::logic_error(fmt::format("{} has no key {}", path, name));
  return *found;
}

void Value::reject(const std::string& cause, const std::string& remedy) const {
  throw InputError(origin, (path.empty() ? "the scene" : path) + " " + cause, remedy);
}

std::string suggest(std::string_view word, const std::vector<std::string>& known) {
  if (known.empty()) return "The scene defines none.";
  const auto edits = [&](const std::string& other) {
    return edits_between(lower_case(word), lower_case(other));
  };
  const std::string nearest = std::ranges::min(known, {}, edits);
  const std::string all = fmt::format("Choose from: {}.", fmt::join(known, ", "));
  return 2 * edits(nearest) <= std::max(word.size(), nearest.size())
             ? fmt::format("Did you mean '{}'? {}", nearest, all)
             : all;
}

}  // namespace slipstick
