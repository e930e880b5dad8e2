#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "src/scene/value.h"

namespace slipstick {

struct Range {
  static constexpr double unbounded = std::numeric_limits<double>::infinity();

  double low = -unbounded;
  double high = unbounded;
  bool open = false;  ///< The bounds themselves are not allowed.

  bool contains(double x) const { return open ? low < x && x < high : low <= x && x <= high; }

  /// "above 0", "from 0 to 1", or nothing if any number will do.
  std::string describe() const;
};

/// The one declaration of a scene key. It drives validation, defaults, `--set` and the reference page.
struct Key {
  enum class Type {
    flag,
    number,
    count,
    signal,     ///< A number that may depend on t.
    field,      ///< A number that may depend on x, y and z.
    condition,  ///< On x, y and z.
    formula,    ///< A number or an expression that need not be finite.
    law,        ///< An expression whose reader knows its variables.
    text,
    file,
    table,
    named_tables,  ///< Tables like `children`, under names that the user chooses.
    parameters,
  };
  static constexpr int any_length = -1;

  std::string name;
  Type type = Type::number;
  int length = 0;          ///< Above 0, or `any_length`, the value is a list.
  bool takes_one = false;  ///< A single value may stand for all of that list.
  std::string fallback;    ///< The default, as TOML. Without one, the key is optional unless `required`.
  bool required = false;
  bool alternative = false;             ///< A table needs exactly one of its alternatives.
  bool is_described_elsewhere = false;  ///< The reference page leaves its children out.

  /// If set, a single value may stand for this table, and this names the children that get it.
  std::vector<std::string> (*shorthand)(const Value&,
                                        const std::map<std::string, double>& parameters) = nullptr;

  /// If set, a file name may stand for this list, and this reads it.
  Value (*read_list)(const Value& file) = nullptr;
  Range range;
  std::vector<std::string> choices;  ///< Of a text. For a number, the words that may stand in its place.
  std::string unit;
  std::string help;
  std::vector<Key> children;

  /// One letter for each variable that its formulas may use.
  const char* variables() const { return type == Type::signal ? "t" : type == Type::field ? "xyz" : ""; }

  bool is_choice(const std::string& word) const { return std::ranges::count(choices, word) > 0; }
  const Key* child(std::string_view child_name) const;
  std::vector<std::string> child_names() const;
};

}  // namespace slipstick
