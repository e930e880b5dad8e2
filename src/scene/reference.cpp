// The reference page, written from the schema so that it cannot fall behind.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/scene/schema.h"

namespace slipstick {
namespace {

using Type = Key::Type;

std::string describe_type(const Key& key) {
  std::string type;
  switch (key.type) {
    case Type::flag:
      return "true or false";
    case Type::condition:
      return "condition";
    case Type::formula:
    case Type::law:
      return "expression";
    case Type::file:
      return "file name";
    case Type::number:
    case Type::signal:
    case Type::field:
      type = "number";
      break;
    case Type::count:
      type = "count";
      break;
    case Type::text:
      type = "name";
      break;
    default:
      type = "table";
  }
  if (key.length != 0) type = (key.length > 0 ? std::to_string(key.length) : "list of") + " " + type + "s";
  if (key.takes_one) type += ", or one for all";
  if (key.type == Type::text && !key.choices.empty())
    type = fmt::format("{}`{}`", key.length != 0 ? "list from " : "", fmt::join(key.choices, "`, `"));
  if (key.read_list != nullptr) type += ", or a CSV file";
  if (key.type == Type::signal) type += " of `t`";
  if (key.type == Type::field) type += " of `x`, `y`, `z`";
  if (const std::string range = key.range.describe(); !range.empty()) type += ", " + range;
  if (key.type != Type::text && !key.choices.empty())
    type += fmt::format(", or `{}`", fmt::join(key.choices, "`, `"));
  return type;
}

std::string describe_default(const Key& key) {
  if (key.required) return "required";
  if (key.alternative) return "one of";
  return key.fallback.empty() || key.fallback == "{}" ? "" : "`" + key.fallback + "`";
}

void add_rows(const std::vector<Key>& keys, const std::string& prefix, std::string& page) {
  for (const Key& key : keys) {
    page += fmt::format("| `{}{}` | {} | {} | {} | {} |\n", prefix, key.name, describe_type(key), key.unit,
                        describe_default(key), key.help);
    if (key.is_described_elsewhere) continue;
    add_rows(key.children, prefix + key.name + (key.type == Type::named_tables ? ".NAME." : "."), page);
  }
}

}  // namespace

std::string scene_reference() {
  std::string page =
      "# Scene keys\n\n"
      "`slipstick keys` prints this page. [Scenes](scenes.md) explains how the keys work together.\n"
      "A table takes exactly one of its keys that are marked \"one of\".\n";
  const std::string header = "\n| Key | Value | Unit | Default | Meaning |\n|---|---|---|---|---|\n";
  for (const Key& section : scene_schema().children) {
    if (section.type == Type::count) {
      page += header;
      add_rows({section}, "", page);
      continue;
    }
    page += fmt::format("\n## `[{}{}]`\n", section.name, section.type == Type::named_tables ? ".NAME" : "");
    if (!section.help.empty()) page += "\n" + section.help + "\n";
    if (!section.children.empty()) page += header;
    add_rows(section.children, "", page);
  }
  return page;
}

}  // namespace slipstick
