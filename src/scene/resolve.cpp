#include "src/scene/resolve.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "src/scene/toml.h"

namespace slipstick {
namespace {

using Kind = Value::Kind;
using Type = Key::Type;

/// Sets the path of each entry, for messages.
void label_items(Value& parent) {
  for (std::size_t i = 0; i < parent.items.size(); ++i) {
    Value& item = parent.items[i];
    item.path = (parent.path.empty() ? "" : parent.path + ".") +
                (parent.kind == Kind::list ? std::to_string(i) : item.key);
  }
}

void require_kind(const Value& value, Kind kind, const std::string& wanted) {
  if (value.kind != kind) value.reject("is " + inline_toml(value), "It must be " + wanted + ".");
}

/// Names become CSV columns and parts of dotted paths.
void require_plain_name(const Value& value) {
  const auto is_plain = [](unsigned char c) {
    return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  if (value.key.empty() || !std::ranges::all_of(value.key, is_plain)) {
    value.reject("is not a usable name", "Use letters, digits, _ and -.");
  }
}

void resolve_file(Value& value) {
  require_kind(value, Kind::text, "a file name in quotes");
  std::error_code error;
  std::filesystem::path file = std::filesystem::absolute(value.folder / "." / value.text, error);
  if (!exists(file, error)) {
    // As Windows writes it.
    std::ranges::replace(value.text, '\\', '/');
    file = std::filesystem::absolute(value.folder / "." / value.text, error);
  }
  if (!exists(file, error) || value.text.find('\0') != std::string::npos) {
    value.reject(
        "names a file that does not exist: " + file.lexically_normal().string(),
        "Paths in a scene start from its folder, and those on the command line from the working folder.");
  }
  value.text = (std::filesystem::canonical(file.parent_path()) / file.filename()).string();
}

class Resolver {
 public:
  explicit Resolver(const Parameters& parameters) : parameters_(parameters) {}

  void resolve(const Key& key, Value& value) const {
    if (key.length == 0 || (key.takes_one && value.kind != Kind::list)) return resolve_one(key, value);
    if (key.read_list != nullptr && value.kind == Kind::text) {
      resolve_file(value);
      value.items = key.read_list(value).items;
      value.kind = Kind::list;
    }
    const std::string wanted =
        key.length > 0 ? fmt::format("a list of {} values in [ ]", key.length) : "a list in [ ]";
    require_kind(value, Kind::list, wanted);
    if (key.length > 0 && std::ssize(value.items) != key.length) {
      value.reject(fmt::format("has {} values", value.items.size()), "It must be " + wanted + ".");
    }
    label_items(value);
    for (Value& item : value.items) resolve_one(key, item);
  }

 private:
  void resolve_one(const Key& key, Value& value) const {
    switch (key.type) {
      case Type::flag:
        return require_kind(value, Kind::flag, "true or false");
      case Type::number:
      case Type::count:
      case Type::signal:
      case Type::field:
        return resolve_number(key, value);
      case Type::condition:
        return require_kind(value, Kind::text, "a condition in quotes, such as \"y < 0.01\"");
      case Type::law:
        return require_kind(value, Kind::text, "an expression in quotes");
      case Type::formula:
        if (value.kind != Kind::number)
          require_kind(value, Kind::text, "a number, or an expression in quotes");
        return;
      case Type::text:
        require_kind(value, Kind::text, "text in quotes");
        if (key.choices.empty() || key.is_choice(value.text)) return;
        value.reject(fmt::format("cannot be '{}'", value.text), suggest(value.text, key.choices));
      case Type::file:
        return resolve_file(value);
      case Type::table:
        return resolve_table(key, value);
      case Type::named_tables:
        require_kind(value, Kind::table, fmt::format("made of named tables, such as [{}.first]", key.name));
        label_items(value);
        for (Value& item : value.items) {
          require_plain_name(item);
          require_kind(item, Kind::table,
                       fmt::format("a table. Give the section a name, as in [{}.first]", key.name));
          resolve_table(key, item);
        }
        return;
      case Type::parameters:
        return;
    }
  }

  void resolve_number(const Key& key, Value& value) const {
    std::string source;
    if (value.kind == Kind::text) {
      if (key.is_choice(value.text)) return;
      const Expression expression(value, parameters_, key.variables());
      if (!expression.is_constant()) return;
      value.number = expression();
      source = fmt::format(" (from \"{}\")", value.text);
    } else {
      require_kind(value, Kind::number, "a number, or an expression in quotes");
    }
    const std::string found = fmt::format("is {}{}", value.number, source);
    // Past these sizes, products of a few values overflow.
    if (!(std::abs(value.number) < 1e30)) value.reject(found, "It must be a finite number below 1e30.");
    if (key.type == Type::count) {
      if (std::abs(value.number - std::round(value.number)) > 1e-9 || std::abs(value.number) > 1e9) {
        value.reject(found, "It must be a whole number up to 1e9.");
      }
      value.number = std::round(value.number);
    }
    if (!key.range.contains(value.number)) value.reject(found, "It must be " + key.range.describe() + ".");
    if (key.range.open && key.range.low == 0 && value.number < 1e-30)
      value.reject(found, "It must be at least 1e-30.");
  }

  void resolve_table(const Key& key, Value& value) const {
    // Under its own path, an error names what the user wrote.
    if (key.shorthand != nullptr && value.kind != Kind::table) {
      const Key& child = *key.child(key.shorthand(value, parameters_).front());
      if (child.type == Type::number) resolve_number(child, value);
    }
    expand_shorthand(key, value, parameters_);
    require_kind(value, Kind::table,
                 fmt::format("a table with keys from: {}", fmt::join(key.child_names(), ", ")));
    label_items(value);
    for (const Value& item : value.items) {
      if (key.child(item.key) == nullptr)
        item.reject("is not a known key", suggest(item.key, key.child_names()));
    }
    require_one_alternative(key, value);

    std::vector<Value> complete;
    for (const Key& child : key.children) {
      if (Value* given = value.find(child.name)) {
        complete.push_back(*given);
      } else if (!child.fallback.empty()) {
        complete.push_back(default_value(child, value.origin));
      } else if (child.required) {
        value.reject(fmt::format("lacks '{}'", child.name),
                     fmt::format("Add it{}. {}", child.unit.empty() ? "" : ", in " + child.unit, child.help));
      }
    }
    value.items = std::move(complete);
    label_items(value);
    for (Value& item : value.items) resolve(*key.child(item.key), item);
  }

  static void require_one_alternative(const Key& key, const Value& value) {
    std::vector<std::string> offered;
    std::vector<std::string> given;
    for (const Key& child : key.children) {
      if (!child.alternative) continue;
      offered.push_back(child.name);
      if (value.find(child.name) != nullptr) given.push_back(child.name);
    }
    if (offered.empty() || given.size() == 1) return;
    if (given.empty()) {
      value.reject(fmt::format("needs one of: {}", fmt::join(offered, ", ")),
                   fmt::format("Add one, or check that '{}' is the name that you meant.", value.key));
    }
    value.reject(fmt::format("has {} at once", fmt::join(given, " and ")), "Keep one of them.");
  }

  const Parameters& parameters_;
};

}  // namespace

void expand_shorthand(const Key& key, Value& value, const Parameters& parameters) {
  if (key.shorthand == nullptr || value.kind == Kind::table) return;
  Value table{.key = value.key, .path = value.path, .origin = value.origin};
  for (const std::string& name : key.shorthand(value, parameters)) {
    table.items.push_back(value);
    table.items.back().key = name;
  }
  value = std::move(table);
}

Value default_value(const Key& key, const std::string& origin) {
  std::optional<Value> value = parse_toml_value(key.fallback, origin);
  if (!value) throw std::logic_error("the default of " + key.name + " is not TOML");
  value->key = key.name;
  return *value;
}

Parameters resolve(const Key& schema, Value& root) {
  label_items(root);
  // A later format's keys would otherwise be reported as misspelt.
  if (const Value* format = root.find("format"); format != nullptr && format->number > scene_format) {
    format->reject(fmt::format("is {}, but this release reads up to {}", format->number, scene_format),
                   "Use a newer Slipstick.");
  }
  Parameters parameters;
  if (Value* table = root.find("parameters")) {
    require_kind(*table, Kind::table, "a table of numbers");
    label_items(*table);
    parameters = evaluate_parameters(*table);
  }
  Resolver(parameters).resolve(schema, root);
  return parameters;
}

}  // namespace slipstick
