#include "src/scene/model_keys.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "src/scene/declare.h"

namespace slipstick {
namespace {

std::vector<double> read_constant(const ModelParameter& parameter, const Value& given) {
  const bool is_list = given.kind == Value::Kind::list;
  if (is_list && (!parameter.is_list || given.items.empty()))
    given.reject(fmt::format("is a list of {}", given.items.size()), "Give it a number.");
  std::vector<double> values;
  const Range range{parameter.above, parameter.below, true};
  for (const Value& item : is_list ? std::span(given.items) : std::span(&given, 1)) {
    if (!range.contains(item.number))
      item.reject(fmt::format("is {}", item.number),
                  fmt::format("This model needs it {}.", range.describe()));
    values.push_back(item.number);
  }
  return values;
}

}  // namespace

void declare_parameter(const std::string& model, const ModelParameter& parameter, std::vector<Key>& keys) {
  const Range range{parameter.above, parameter.below, true};
  const auto known = std::ranges::find(keys, parameter.name, &Key::name);
  Key& key = known != keys.end()
                 ? *known
                 : keys.emplace_back(keys::number(parameter.name.c_str(), parameter.help.c_str())
                                         .in(parameter.unit)
                                         .within(range));
  key.range = {std::min(key.range.low, range.low), std::max(key.range.high, range.high), true};
  if (parameter.is_list) std::tie(key.length, key.takes_one) = std::pair(Key::any_length, true);
  if (parameter.help.empty()) return;
  const std::string default_value =
      parameter.default_value ? fmt::format(", by default {}", *parameter.default_value) : "";
  key.help += fmt::format(" For `{}`{}.", model, default_value);
}

void require_keys(const Value& table, const std::string& kind, const std::vector<std::string>& needed,
                  std::vector<std::string> allowed) {
  allowed.insert(allowed.begin(), needed.begin(), needed.end());
  for (const Value& item : table.items) {
    if (item.key == "model" || std::ranges::count(allowed, item.key) > 0) continue;
    item.reject("does not apply to " + kind,
                fmt::format("Remove it. That takes: {}.", fmt::join(allowed, ", ")));
  }
  for (const std::string& key : needed) {
    if (table.find(key) == nullptr)
      table.reject(fmt::format("lacks '{}'", key),
                   fmt::format("Add it: {} needs {}.", kind, fmt::join(needed, ", ")));
  }
}

ModelConstants read_constants(const Value& table, const std::string& kind,
                              const std::vector<ModelParameter>& parameters,
                              std::vector<std::string> others) {
  std::vector<std::string> needed;
  for (const ModelParameter& parameter : parameters)
    (parameter.is_optional || parameter.default_value ? others : needed).push_back(parameter.name);
  require_keys(table, kind, needed, std::move(others));
  ModelConstants constants;
  for (const ModelParameter& parameter : parameters) {
    if (const Value* given = table.find(parameter.name)) {
      constants[parameter.name] = read_constant(parameter, *given);
    } else if (parameter.default_value) {
      constants[parameter.name] = {*parameter.default_value};
    }
  }
  return constants;
}

}  // namespace slipstick
