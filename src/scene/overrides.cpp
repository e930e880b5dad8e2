#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <charconv>

#include "geometry/io/scanner.h"
#include "src/scene/resolve.h"
#include "src/scene/toml.h"

namespace slipstick {
namespace {

std::vector<std::string> path_of(const std::string& key, const Key& schema, const Value& root,
                                 const std::string& origin) {
  if (key.find('.') == std::string::npos) {
    std::vector<std::string> parameters;
    if (const Value* table = root.find("parameters")) {
      for (const Value& parameter : table->items) parameters.push_back(parameter.key);
    }
    if (std::ranges::count(parameters, key) > 0) return {"parameters", key};
    if (schema.child(key) == nullptr) {
      throw InputError(origin, fmt::format("'{}' is not one of the scene's parameters", key),
                       suggest(key, parameters) + " Other keys take a dotted path, such as time.step.");
    }
  }
  std::vector<std::string> parts(1);
  for (const char c : key) {
    if (c == '.') {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  if (parts.size() > 16) throw InputError(origin, "the key has too many parts", "See `slipstick keys`.");
  return parts;
}

/// A place in the scene and its declaration. Keys that the schema lacks pass, for `resolve` to report.
struct Cursor {
  Value* value;
  Key key;

  void enter_item(const std::string& part, const std::string& origin) {
    std::size_t index = 0;
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), index);
    if (error != std::errc() || end != part.data() + part.size() || index >= value->items.size()) {
      throw InputError(origin, fmt::format("'{}' is no position in a list of {}", part, value->items.size()),
                       "Positions count from 0. Or set the whole list.");
    }
    value = &value->items[index];
    key.length = 0;
  }

  void enter(const std::string& part, const std::string& origin) {
    if (value->kind == Value::Kind::list) return enter_item(part, origin);
    expand_shorthand(key, *value);
    if (value->kind != Value::Kind::table) {
      throw InputError(origin, fmt::format("'{}' is a single value, with no '{}' inside", value->key, part),
                       "Shorten the key.");
    }
    Key inner{.type = Key::Type::table};
    if (key.type == Key::Type::named_tables) {
      inner.children = key.children;
    } else if (const Key* declared = key.child(part)) {
      inner = *declared;
    }
    if (inner.alternative) {
      // A sphere given here takes the place of the file's box.
      std::erase_if(value->items, [&](const Value& item) {
        return item.key != part && key.child(item.key) != nullptr && key.child(item.key)->alternative;
      });
    }
    if (value->find(part) == nullptr) {
      value->items.push_back(inner.fallback.empty() ? Value{.origin = origin} : default_value(inner, origin));
      value->items.back().key = part;
    }
    value = value->find(part);
    key = std::move(inner);
  }
};

}  // namespace

void apply_override(const std::string& assignment, const Key& schema, Value& root) {
  // Each part of the value keeps a copy of its origin, so a long one is cut short.
  const std::string shown = assignment.size() > 200
                                ? assignment.substr(0, assignment.find('=') + 1).substr(0, 200) + "..."
                                : assignment;
  const std::string origin = fmt::format("{} (--set {})", root.origin, shown);
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) throw InputError(origin, "there is no '='", "Write --set KEY=VALUE.");
  const std::string key(trimmed(assignment.substr(0, equals)));
  const std::string text(trimmed(assignment.substr(equals + 1)));

  Cursor cursor{&root, schema};
  for (const std::string& part : path_of(key, schema, root, origin)) {
    cursor.enter(part, origin);
  }
  Value value = parse_toml_value(text, origin)
                    .value_or(Value{.kind = Value::Kind::text, .text = text, .origin = origin});
  value.key = cursor.value->key;
  *cursor.value = std::move(value);
}

}  // namespace slipstick
