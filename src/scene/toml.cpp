#include "src/scene/toml.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slipstick/errors.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace slipstick {
namespace {

using OriginOf = std::function<std::string(const toml::source_position&)>;

Value convert(const toml::node& node, const OriginOf& origin_of, const std::filesystem::path& folder) {
  Value value{.origin = origin_of(node.source().begin), .folder = folder};
  if (const toml::table* table = node.as_table()) {
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [key, child] : *table) entries.emplace_back(&key, &child);
    std::ranges::stable_sort(entries, [](const auto& a, const auto& b) {
      return a.first->source().begin < b.first->source().begin;
    });
    for (const auto& [key, child] : entries) {
      value.items.push_back(convert(*child, origin_of, folder));
      value.items.back().key = key->str();
    }
  } else if (const toml::array* array = node.as_array()) {
    value.kind = Value::Kind::list;
    for (const toml::node& child : *array) value.items.push_back(convert(child, origin_of, folder));
  } else if (const auto* flag = node.as_boolean()) {
    value.kind = Value::Kind::flag;
    value.flag = flag->get();
  } else if (const auto* text = node.as_string()) {
    value.kind = Value::Kind::text;
    value.text = text->get();
  } else if (node.is_number()) {
    value.kind = Value::Kind::number;
    value.number =
        node.is_integer() ? static_cast<double>(node.as_integer()->get()) : node.as_floating_point()->get();
  } else {
    throw InputError(value.origin, "dates and times have no use in a scene",
                     "Write a number, or text in quotes.");
  }
  return value;
}

/// toml++ recurses once for each part of a dotted key, and overflows the stack on a very long one.
void require_shallow_keys(std::string_view text, const std::string& name) {
  int line = 1;
  int dots = 0;
  for (const char c : text) {
    if (c == '\n') ++line;
    if (c == '\n' || c == ',' || c == '=') dots = 0;
    if (c == '.' && ++dots > 1000) {
      throw InputError(fmt::format("{}:{}", name, line), "a key has more than 1000 parts", "Shorten it.");
    }
  }
}

std::string quoted(const std::string& text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    const auto code = static_cast<unsigned char>(c);
    result += code < 0x20 || code == 0x7F ? fmt::format("\\u{:04X}", code) : std::string(1, c);
  }
  return result + '"';
}

std::string key_text(const std::string& key) {
  const auto is_bare = [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '_' || c == '-');
  };
  return !key.empty() && std::ranges::all_of(key, is_bare) ? key : quoted(key);
}

bool is_table(const Value& value) { return value.kind == Value::Kind::table; }

void write_section(const std::string& header, const Value& table, std::string& out) {
  out += fmt::format("\n[{}]\n", header);
  for (const Value& item : table.items)
    out += fmt::format("{} = {}\n", key_text(item.key), inline_toml(item));
}

}  // namespace

Value parse_toml(std::string_view text, const std::string& name, const std::filesystem::path& folder) {
  require_shallow_keys(text, name);
  const OriginOf origin_of = [&](const toml::source_position& at) {
    return fmt::format("{}:{}", name, at.line);
  };
  try {
    Value root = convert(toml::parse(text), origin_of, folder);
    root.origin = name;
    return root;
  } catch (const toml::parse_error& error) {
    throw InputError(origin_of(error.source().begin), std::string(error.description()),
                     "A scene is TOML in UTF-8. Text and expressions need quotes, and decimals a point.");
  }
}

std::optional<Value> parse_toml_value(const std::string& text, const std::string& origin) {
  require_shallow_keys(text, origin);
  try {
    const toml::table table = toml::parse("value = " + text);
    if (table.size() != 1) return std::nullopt;
    return convert(*table.get("value"), [&](const toml::source_position&) { return origin; }, {});
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
}

std::string inline_toml(const Value& value) {
  std::vector<std::string> parts;
  parts.reserve(value.items.size());
  for (const Value& item : value.items) {
    parts.push_back((is_table(value) ? key_text(item.key) + " = " : "") + inline_toml(item));
  }
  switch (value.kind) {
    case Value::Kind::flag:
      return value.flag ? "true" : "false";
    case Value::Kind::number:
      return value.number == 0 && std::signbit(value.number) ? "-0.0" : fmt::format("{}", value.number);
    case Value::Kind::text:
      return quoted(value.text);
    case Value::Kind::list:
      return fmt::format("[{}]", fmt::join(parts, ", "));
    case Value::Kind::table:
      break;
  }
  return parts.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(parts, ", "));
}

std::string write_toml(const Value& root) {
  std::string out;
  for (const Value& item : root.items) {
    if (!is_table(item)) out += fmt::format("{} = {}\n", key_text(item.key), inline_toml(item));
  }
  for (const Value& section : root.items) {
    if (!is_table(section)) continue;
    if (!std::ranges::all_of(section.items, is_table)) {
      write_section(key_text(section.key), section, out);
      continue;
    }
    for (const Value& item : section.items)
      write_section(key_text(section.key) + "." + key_text(item.key), item, out);
  }
  return out;
}

}  // namespace slipstick
